"""`hark init`, `uninstall` and `doctor`."""

import json
import shutil
import subprocess
import tomllib

import pytest

from hark.client.cli import repo_info
from hark.common.formats import jsonc
from hark.server.projects.models import Project
from tests.repo import Repo

THEIRS = {
    ".claude/settings.json": json.dumps(
        {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}, indent=4
    ),
    ".claude.json": '{"numStartups": 3}',
    ".codex/config.toml": '# mine\nmodel = "a"\n\n[mcp_servers.other]\nurl = "x" # why\n',
    ".cursor/mcp.json": '{\r\n  "mcpServers": {\r\n    "other": {"url": "x"}\r\n  }\r\n}\r\n',
    ".gemini/settings.json": '{\n  // my theme\n  "theme": "dark", /* for now */\n}\n',
    ".config/opencode/opencode.jsonc": '{\n\t"model": "a" // cheap\n}\n',
}


def files(*folders):
    every = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    theirs = (path for path in every if ".git" not in path.parts and path.parent.name != "hark")
    return {path: path.read_bytes() for path in theirs}


@pytest.fixture
def fresh(machine):
    """A machine with five harnesses and their settings, in a repository that is new to Hark."""
    shutil.rmtree(machine.folder / ".hark")
    for name, text in THEIRS.items():
        machine.write(name, text)
    machine.write(machine.folder / "CLAUDE.md", "Our rules\n")
    return machine


def test_init_keeps_everything_else_runs_twice_and_is_undone(team, fresh, checkout, server):
    before = files(fresh.home, fresh.folder)
    shown = fresh.hark("init", f"--project={team.code.lower()}", "--yes")
    after = files(fresh.home, fresh.folder)
    assert "hark_pat_" not in shown
    assert all(str(path) in shown for path in after if after[path] != before.get(path))

    in_repository = {
        path.name: text for path, text in after.items() if fresh.folder in path.parents
    }
    del in_repository["app.py"]
    assert in_repository == {
        "project": f"{team.code}\n".encode(),
        "CLAUDE.md": b"Our rules\n@AGENTS.md\n",
        "GEMINI.md": b"@./AGENTS.md\n",
    }
    gemini = fresh.home / ".gemini/settings.json"
    assert "// my theme" in gemini.read_text()
    assert gemini.stat().st_mode & 0o777 == 0o600  # it holds the token now
    codex = tomllib.loads((fresh.home / ".codex/config.toml").read_text())["mcp_servers"]
    assert (codex["hark"]["url"], codex["other"]) == (f"{server.url}/mcp", {"url": "x"})

    fresh.hark("init", "--yes")
    assert files(fresh.home, fresh.folder) == after
    fresh.hark("uninstall", "--yes")
    assert files(fresh.home, fresh.folder) == before


def test_the_installed_command_runs_and_never_blocks_gemini_once_it_is_gone(team, fresh):
    fresh.hark("init", f"--project={team.code}", "--harness=gemini", "--yes")
    hooks = jsonc.loads((fresh.home / ".gemini/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    payload = json.dumps(fresh.conversation("gemini").payload("SessionStart"))
    options = {"shell": True, "env": fresh.environment, "capture_output": True, "text": True}
    assert "Billing" in subprocess.run(command, input=payload, **options).stdout
    assert subprocess.run(command.replace("hark-hook", "gone"), input="", **options).returncode == 0
    assert not (fresh.home / ".codex/hooks.json").exists()


@pytest.mark.parametrize(
    "theirs",
    [
        'mcp_servers.a.command = "x"\nmodel = "m"\n',
        'mcp_servers = {a = {url = "x"}}\nmodel = "m"\n',
    ],
)
def test_other_spellings_of_codexs_servers_keep_their_meaning(team, fresh, theirs):
    config = fresh.home / ".codex/config.toml"
    fresh.write(config, theirs)
    fresh.write(".gemini/settings.json", "// nothing yet\n")
    fresh.hark("init", f"--project={team.code}", "--yes")
    settings = tomllib.loads(config.read_text())
    assert (settings["model"], set(settings["mcp_servers"])) == ("m", {"a", "hark"})
    fresh.hark("uninstall", "--yes")
    assert tomllib.loads(config.read_text()) == tomllib.loads(theirs)


def test_an_old_token_goes_and_committed_files_stay(team, owner, fresh, checkout):
    fresh.hark("init", f"--project={team.code}", "--yes")
    fresh.hark("init", "--yes", HARK_TOKEN=owner.agent().token)
    assert not any(b"hark_pat_" in text for text in files(fresh.home).values())
    checkout.git("add", "--all")
    checkout.git("commit", "--message=Use Hark")
    assert "your teammates use it" in fresh.hark("uninstall", "--yes")
    assert checkout.git("status", "--short") == ""


def test_uninstall_takes_nothing_committed_from_a_file_that_is_being_edited(team, fresh, checkout):
    fresh.hark("init", f"--project={team.code}", "--harness=claude-code", "--yes")
    checkout.commit_all("Use Hark")
    checkout.write({"CLAUDE.md": "Our new rules\n@AGENTS.md\n"})
    fresh.hark("uninstall", "--yes")
    assert checkout.read("CLAUDE.md") == "Our new rules\n@AGENTS.md\n"


def test_init_joins_the_project_of_a_folder_within_its_repository(team, fresh, checkout):
    checkout.commit_all("Use Hark", {"app/.hark/project": team.code})
    fresh.configure(checkouts={})
    fresh.folder = checkout.path / "app"
    fresh.hark("init", "--harness=cursor", "--yes")
    assert (Project.objects.count(), checkout.git("status", "--short")) == (1, "")
    assert "Billing" in fresh.conversation().start()


def test_saying_no_or_a_broken_file_changes_nothing(fresh):
    before = files(fresh.home, fresh.folder)
    assert "Create" in fresh.hark("init", stdin="new\nn\n", exits=1)
    assert (files(fresh.home, fresh.folder), Project.objects.count()) == (before, 1)
    fresh.write(".gemini/settings.json", '{\n"a": oops}')
    assert "settings.json cannot be edited: line 2" in fresh.hark("init", "--yes", exits=5)
    assert not (fresh.folder / ".hark").exists()


def test_a_project_is_proposed_from_what_is_there_and_found_again(agent, fresh, checkout, server):
    fresh.write(
        fresh.folder / "README.md", "# Shop\n[![CI](a)](b)\n\nSells [hats](c) to\nstudios.\n"
    )
    fresh.write(fresh.folder / "package.json", '{"name": "shop", "scripts": {"test": "jest"}}')
    checkout.git("remote", "add", "origin", "https://me:hunter2@git.example.com/acme/shop.git")
    assert "/confirm/" in fresh.hark("init", "--yes")
    draft = Project.objects.get(name="shop", remote="git.example.com/acme/shop")
    candidates = agent.call("list_candidates", venture=draft.code)["entries"]
    assert {each["title"] for each in candidates} == {
        *("Sells hats to studios.", "Run the tests with npm test")
    }
    assert b"hunter2" not in b"".join(server.sent)

    assert checkout.read(".hark/project") == f"{draft.code}\n"

    shutil.rmtree(fresh.folder / ".hark")
    fresh.hark("init", "--yes")
    assert checkout.read(".hark/project") == f"{draft.code}\n"


def faults(machine, **variables):
    checks = json.loads(machine.run("hark", "doctor", "--json", **variables).stdout)["checks"]
    return " ".join(f"{each['finding']} {each['fix']}" for each in checks if not each["ok"])


@pytest.mark.slow
def test_doctor_finds_the_usual_faults_and_says_the_fix(team, owner, fresh):
    assert "hark init --harness claude-code" in faults(fresh)
    fresh.hark("init", f"--project={team.code}", "--yes")
    assert faults(fresh).endswith("type /hooks and trust each of Hark's.")

    hooks = fresh.home / ".codex/hooks.json"
    events = ["session_start", "user_prompt_submit", "pre_tool_use", "post_tool_use", "stop"]
    with (fresh.home / ".codex/config.toml").open("a") as config:
        for event in [*events, "subagent_start", "session_end"]:
            config.write(f'\n[hooks.state."{hooks}:{event}:0:0"]\ntrusted_hash = "sha256:1"\n')
    fresh.hark("pull")
    assert "FAULT" not in fresh.hark("doctor")

    assert "expired or was revoked" in faults(fresh, HARK_TOKEN="hark_pat_old")
    fresh.join(owner.api("post", "projects/", {"name": "Other"}).json()["code"])
    assert f"exported files are {team.code}'s" in faults(fresh)
    fresh.join("V-999999")
    assert "hark init --project CODE" in faults(fresh)


def test_doctor_knows_a_fork_and_a_second_repository(owner, machine, checkout, tmp_path):
    checkout.write({".hark/project": None})
    checkout.git("remote", "add", "origin", "https://git.example.com/acme/api.git")
    machine.hark("init", "--yes")
    code = checkout.read(".hark/project").strip()
    checkout.git("remote", "rename", "origin", "upstream")
    checkout.git("remote", "add", "origin", "https://git.example.com/me/api.git")
    assert "but this is" not in faults(machine)

    web = Repo(tmp_path / "web")
    web.git("remote", "add", "origin", "https://git.example.com/acme/web.git")
    machine.folder = web.path
    machine.join(code)
    assert "but this is git.example.com/acme/web" in faults(machine)
    owner.add_repository("api", checkout, code)
    owner.add_repository("web", web, code)
    assert "but this is" not in faults(machine)


def test_doctor_sees_that_an_agent_still_has_a_token_that_has_ended(owner, machine, server):
    machine.write(".claude.json", '{"mcpServers": {"other": {"token": "hark_pat_another"}}}')
    token = owner.agent().token
    machine.sign_in(server.url, token)
    machine.hark("init", "--harness=claude-code", "--yes")
    assert faults(machine) == ""
    wired = machine.home / ".claude.json"
    wired.write_text(wired.read_text().replace(token, "hark_pat_old"))
    assert "Claude Code's token has expired or was revoked" in faults(machine)


def test_doctor_asks_for_no_wiring_beside_the_plugin(machine):
    machine.write(".claude/settings.json", '{"enabledPlugins": {"hark@hark": true}}')
    assert "Claude Code has Hark's plugin" in machine.hark("doctor")


def test_what_an_agent_writes_while_init_asks_is_kept(team, fresh):
    command = [fresh.programs / "hark", "init", f"--project={team.code}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=fresh.folder, env=fresh.environment, **pipes) as init:
        assert any(".claude.json" in line for line in init.stdout)
        fresh.write(".claude.json", '{"numStartups": 4}')
        init.communicate("y\n")
    settings = json.loads((fresh.home / ".claude.json").read_text())
    assert (settings["numStartups"], [*settings["mcpServers"]]) == (4, ["hark"])


def test_uninstall_leaves_the_file_that_a_link_leads_to(team, fresh):
    fresh.write("dotfiles/claude.json", "")
    link = fresh.home / ".claude.json"
    link.unlink()
    link.symlink_to(fresh.home / "dotfiles/claude.json")
    fresh.hark("init", f"--project={team.code}", "--yes")
    fresh.hark("uninstall", "--yes")
    assert (link.is_symlink(), json.loads(link.read_text())) == (True, {})


def test_the_test_command_follows_the_lock_file_and_repeats_no_instruction(tmp_path):
    (tmp_path / "package.json").write_text('{"scripts": {"test": "bun test"}}')
    (tmp_path / "bun.lock").touch()
    assert repo_info.outline(tmp_path)["conventions"] == ["Run the tests with bun run test"]
    (tmp_path / "AGENTS.md").write_text("Run `bun test` before you commit.")
    assert repo_info.outline(tmp_path)["conventions"] == []


class TestInstructionFiles:
    @pytest.fixture
    def init(self, team, fresh):
        (fresh.folder / "CLAUDE.md").unlink()
        return lambda: fresh.hark("init", f"--project={team.code}", "--harness=claude-code", "-y")

    def test_no_claude_md_is_made(self, init, fresh):
        init()
        assert not list(fresh.folder.rglob("CLAUDE*"))

    @pytest.mark.parametrize(
        ("name", "line"),
        [(".claude/CLAUDE.md", "@../AGENTS.md"), ("CLAUDE.local.md", "@AGENTS.md")],
    )
    def test_whichever_hides_agents_md_imports_it(self, init, fresh, checkout, name, line):
        checkout.write({name: "Ours\n"})
        init()
        assert checkout.read(name) == f"Ours\n{line}\n"
        fresh.hark("uninstall", "--yes")
        assert checkout.read(name) == "Ours\n"


def test_doctor_sees_hooks_that_are_switched_off(team, fresh, checkout):
    fresh.hark("init", f"--project={team.code}", "--harness=claude-code", "--yes")
    checkout.write({".claude/settings.json": '{"disableAllHooks": true}'})
    assert "Remove disableAllHooks from" in fresh.hark("doctor", exits=1)
    checkout.write({".claude/settings.local.json": '{"disableAllHooks": false}'})
    assert "Claude Code is wired" in fresh.hark("doctor", exits=1)  # the others are not


def test_gemini_is_wired_where_its_home_is(team, fresh):
    elsewhere = fresh.home / "elsewhere"
    fresh.environment["GEMINI_CLI_HOME"] = str(elsewhere)
    fresh.hark("init", f"--project={team.code}", "--harness=gemini", "--yes")
    assert "hark-hook" in (elsewhere / ".gemini/settings.json").read_text()
    assert "Gemini CLI is wired" in fresh.hark("doctor", exits=1)
