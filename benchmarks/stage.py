"""A real server on a scratch database, with its owner and one agent."""

import base64
import os
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import httpx2

from tests.journeys.harness import OWNER, Instance, eventually, new_database, new_token


@contextmanager
def installed(**variables):
    server = os.environ.get("DATABASE_URL")
    with (
        tempfile.TemporaryDirectory() as folder,
        new_database(server) if server else nullcontext("") as url,
    ):
        yield Instance(Path(folder), **OWNER, DATABASE_URL=url, HARK_RATE_LIMIT="0", **variables)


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
