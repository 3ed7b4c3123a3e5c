"""Installed as users install it, Hark runs with no checkout in sight."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hark.common.names import VERSION
from tests.cast import exhaustive
from tests.journeys.harness import OWNER, Instance, eventually, new_token
from tests.machine import Machine
from tests.server.transfer.imports.samples import adr

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[2]


def install(project, source, folder):
    """Return the folder of its programs."""
    if source == "git":
        source = f"git+{ROOT.as_uri()}" + (f"#subdirectory={project}" if project else "")
    else:  # by way of the sdist, which must therefore hold everything
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", folder, ROOT / project], check=True
        )
        [source] = folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", "-q"]
    compiling = "--compile" if project else "--no-compile"
    subprocess.run([*pip, compiling, "-c", ROOT / "constraints.txt", source], check=True)
    return folder / "venv/bin"


@pytest.fixture(params=["wheel", *exhaustive(["git"])])
def programs(request, tmp_path):
    return install("", request.param, tmp_path)


@pytest.mark.parametrize("source", ["git", *exhaustive(["wheel"])])
def test_the_light_client(source, tmp_path, checkout):
    programs = install("client", source, tmp_path)
    installed = [each for each in (tmp_path / "venv/lib").rglob("*") if each.is_file()]
    assert sum(each.stat().st_size for each in installed) < 30_000_000
    assert list((tmp_path / "venv/lib").rglob(f"hark_record_client-{VERSION}.dist-info"))
    machine = Machine(tmp_path / "home", checkout.path, programs)
    assert VERSION in machine.hark("--version")
    for command in (["serve"], ["verify"], ["backup", "file"]):
        assert "install hark-record," in machine.hark(*command, exits=1)

    hark = Instance(tmp_path, **OWNER)
    with hark.serving("--demo"), hark.signed_in() as owner:
        machine.hark("login", hark.url, "--with-token", stdin=new_token(owner))
        machine.hark("init", "--project=V-001", "--harness=opencode", "--yes")
        talk = machine.conversation()
        talk.start()
        assert "D-3" in talk.before_tool(
            "Write", {"file_path": "invoices/a.py", "content": "float"}
        )
        checkout.write({"invoices/a.py": "float\n", "adr/1.md": adr("Use cents")})
        assert "Broken at invoices/a.py:1" in talk.stop()
        assert "Broken at invoices/a.py:1" in machine.hark("check", "--fail", exits=1)
        assert "Use cents" in machine.hark("import", "adr", "--dry-run")


def test_serve_init_and_a_hook(programs, tmp_path, checkout):
    hark = Instance(tmp_path, program=programs / "hark", **OWNER)
    machine = Machine(tmp_path / "home", checkout.path, programs)
    machine.environment["HARK_DATA_DIR"] = str(hark.data)
    with hark.serving("--demo"), hark.signed_in() as owner:
        assert "Tallybird" in owner.get("/projects/V-001/").text
        assert owner.get("/static/js/inbox.js").status_code == 200
        token = owner.post("/api/v1/tokens/", json={"name": "CLI", "scopes": ["write"]}).json()
        machine.hark("login", hark.url, "--with-token", stdin=token["token"])
        machine.hark("init", "--project=V-001", "--harness=opencode", "--launch", "--yes")
        assert str(programs) in (machine.home / ".config/opencode/plugins/hark.js").read_text()
        assert "Keep the current payment provider" in machine.conversation().start()

    assert "being started now" in machine.conversation(name="two").start()
    try:
        eventually(lambda: machine.run("hark", "status").returncode == 0)
    finally:
        log = (machine.state / "server.log").read_text()
        os.kill(int(re.search(r"process (\d+)", log)[1]), signal.SIGTERM)
