"""Installed as users install it, Hark runs with no checkout in sight."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.journeys.harness import OWNER, Instance, eventually
from tests.machine import Machine

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["wheel", "git"])
def programs(request, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":  # by way of the sdist, which must therefore hold everything
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        [source] = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install"]
    subprocess.run([*pip, "-q", "--no-compile", "-c", ROOT / "constraints.txt", source], check=True)
    return tmp_path / "venv/bin"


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
