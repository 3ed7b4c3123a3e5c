"""What of Windows can be tried on another system."""

import json
import os
import shutil
import subprocess

import pytest

from hark.client.cli.setup.harness_settings import windows_command
from hark.client.harnesses import cursor
from hark.common.files import read_text, write_bytes


@pytest.mark.parametrize(
    ("harness", "shell"), [("claude-code", "bash"), ("claude-code", "pwsh"), ("codex", "pwsh")]
)
def test_a_program_in_a_folder_with_a_space_is_run(tmp_path, harness, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    program = tmp_path / "Program Files/hark-hook"
    program.parent.mkdir()
    program.symlink_to(shutil.which("echo"))
    command = windows_command(str(program), harness)
    assert subprocess.check_output([shell, "-c", command], text=True) == f"{harness}\n"


def test_a_powershell_command_is_checked(team, owner, machine):
    machine.hark("init", "--harness=claude-code", "--yes")
    hooks = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]
    assert "PowerShell" in hooks["PreToolUse"][0]["matcher"].split("|")
    owner.write("decision", "Use pnpm", checks=[{"forbid_command": "npm install"}])
    talk = machine.conversation()
    talk.start()
    assert "Use pnpm" in talk.before_tool("PowerShell", {"command": "npm install"})


def test_cursors_root_loses_its_slash():
    payload = {"hook_event_name": "sessionStart", "session_id": "1"}
    assert cursor.parse(payload | {"workspace_roots": ["/c:/work"]}).cwd == "c:/work"


def test_a_brief_is_printed_whatever_the_code_page(owner, machine):
    owner.write("decision", "Prices → 円")
    assert "Prices → 円" in machine.hark("brief", PYTHONIOENCODING="cp1252")


def test_a_file_that_someone_holds_open_is_replaced_a_moment_later(tmp_path, monkeypatch):
    replace, refusals = os.replace, [PermissionError(), PermissionError()]

    def held(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", held)
    write_bytes(str(tmp_path / "state"), b"new")
    assert read_text(str(tmp_path / "state")) == "new"
