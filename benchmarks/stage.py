"""A real server on a scratch database, with its owner and one agent."""

import base64
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import httpx2

from tests.journeys.harness import OWNER, Instance, eventually, new_database, new_token
from tests.journeys.load import PROJECT
from tests.releases.programs import COMMITS, unpack


@contextmanager
def installed(**variables):
    server = os.environ.get("DATABASE_URL")
    with (
        tempfile.TemporaryDirectory() as folder,
        new_database(server) if server else nullcontext("") as url,
    ):
        yield Instance(Path(folder), **OWNER, DATABASE_URL=url, HARK_RATE_LIMIT="0", **variables)


def filled(folder, size, **variables):
    """An installation with a project of so many entries. One that is there already is reused."""
    hark = Instance(folder, **OWNER, HARK_RATE_LIMIT="0", **variables)
    if not folder.exists():
        folder.mkdir(parents=True)
        with hark.serving(), hark.signed_in() as owner:
            owner.post("/api/v1/projects/", json={"name": "Bench"})
            owner.patch(PROJECT, json={"trust_level": "relaxed"})
        command = [sys.executable, "-m", "benchmarks.fill", "0", str(size)]
        subprocess.run(command, env=hark.environment, cwd=variables.get("PYTHONPATH"), check=True)
    return hark


@contextmanager
def last_release():
    """Yield the arguments with which an `Instance` runs the last release."""
    with tempfile.TemporaryDirectory() as folder:
        programs = unpack(list(COMMITS)[-1], Path(folder))
        yield {"program": programs / "hark", "PYTHONPATH": folder}


def settle(owner):
    """Wait for the jobs that a start sets off, of which verifying the ledger takes longest."""
    eventually(lambda: "Verified" in owner.get("/projects/V-001/ledger/").text, seconds=3600)


def ratio(name, value, target, *, at_least=False):
    is_met = value >= target if at_least else value <= target
    print(
        f"RATIO {name}: {value:.3g} (target {target}, {'met' if is_met else 'MISSED'})", flush=True
    )


def peak(process):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return found and f"{int(found[1]) * 1024 / 1e6:.0f} MB"


@contextmanager
def staged():
    with installed() as hark, hark.serving(), hark.signed_in() as owner:
        yield Stage(hark, owner)


class Stage:
    def __init__(self, hark, owner):
        self.hark = hark
        self.owner = owner
        headers = {
            "Authorization": f"Bearer {new_token(owner)}",
            "Accept": "application/json, text/event-stream",
        }
        self.agent = httpx2.Client(base_url=hark.url, headers=headers, trust_env=False, timeout=60)

    def post(self, path, **body):
        return self.owner.post(f"/api/v1/{path}", json=body).raise_for_status().json()

    def call(self, tool, **arguments):
        return self.result(tool, **arguments)["structuredContent"]

    def result(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = self.agent.post("/mcp", json=message).json()["result"]
        assert not result.get("isError"), result
        return result

    def project_from(self, files):
        """Import and accept the files, at autopilot. Return the code, and each path's ref."""
        code = self.post("projects/", name="Bench")["code"]
        self.owner.patch(f"/api/v1/projects/{code}/", json={"trust_level": "autopilot"})
        batch = self.post(f"projects/{code}/imports/", more=True)["batch"]
        for path, data in files.items():
            file = {"path": path, "content": base64.b64encode(data).decode()}
            self.post(f"imports/{batch}/files/", files=[file], more=True)
        self.post(f"imports/{batch}/files/")
        self._wait_for(batch, "ready")
        self.post(f"imports/{batch}/accept/", include_unknown=True)
        return code, {item["path"]: item["ref"] for item in self._wait_for(batch, "done")["items"]}

    def _wait_for(self, batch, state):
        def reached():
            now = self.owner.get(f"/api/v1/imports/{batch}/").json()
            return now["state"] == state and now

        return eventually(reached, seconds=3600)
