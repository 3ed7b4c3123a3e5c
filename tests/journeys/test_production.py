"""PostgreSQL, Redis, two web processes and a real `hark worker`."""

import re

import pytest

from tests.forge import TOKEN
from tests.journeys.harness import OWNER, Instance, eventually, free_port, new_token, redis

pytestmark = pytest.mark.services


def test_a_decision_reaches_the_repository_through_the_worker(tmp_path, checkout, database_url):
    def is_exported(title):
        file = checkout.path / ".hark/DECISIONS.md"
        return file.exists() and title in file.read_text()

    def decide(title):
        fields = {"venture": "V-001", "kind": "decision", "title": title}
        record, _ = hark.call(token, "add_journal_entry", **fields)
        owner.post(f"/api/v1/records/{record['id']}/accept/", json={"revision": 1})
        assert title in hark.call(token, "get_agent_brief", venture="V-001")[1]

    port = free_port()
    urls = {"DATABASE_URL": database_url, "REDIS_URL": f"redis://127.0.0.1:{port}"}
    hark = Instance(tmp_path, **urls, **OWNER)
    # All three start at once on an empty database, and before Redis is up.
    with hark.running("worker"), hark.serving("--processes=2"), hark.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.put("/api/v1/projects/V-001/repo/", json={"location": str(checkout.path)})
        token = new_token(owner)

        with redis(port, tmp_path):
            decide("Keep the payment provider")
            eventually(lambda: is_exported("Keep the payment provider"), 120)

        decide("Store money as cents")
        eventually(lambda: owner.get("/healthz").json()["oldest_wait_seconds"] >= 8)
        assert owner.get("/healthz").json()["broker"] == "down"
        assert not is_exported("Store money as cents")

        with redis(port, tmp_path):
            eventually(lambda: is_exported("Store money as cents"), 120)
            assert owner.get("/healthz").json()["jobs_failing"] == 0

    assert hark.run("verify").returncode == 0
    assert token not in hark.log.read_text()
    assert "payment provider" not in hark.log.read_text()


@pytest.mark.exhaustive
def test_erasing_and_restoring_with_a_worker_and_a_remote_export(
    tmp_path, checkout, forge, database_url
):
    def on_the_branch():
        checkout.git("fetch", "origin")
        return checkout.git("show", "origin/hark/record:.hark/DECISIONS.md", check=False)

    def link(code):
        location = {"location": forge.url, "token": TOKEN}
        owner.put(f"/api/v1/projects/{code}/repo/", json=location).raise_for_status()

    port = free_port()
    urls = {"DATABASE_URL": database_url, "REDIS_URL": f"redis://127.0.0.1:{port}"}
    hark = Instance(tmp_path, **urls, **OWNER)
    with redis(port, tmp_path), hark.running("worker"), hark.serving(), hark.signed_in() as owner:
        project = owner.post("/api/v1/projects/", json={"name": "Billing"}).json()
        link("V-001")
        for title in ("Keep the provider", "The door code is zebra4711"):
            owner.post("/api/v1/projects/V-001/records/", json={"kind": "decision", "title": title})
        eventually(lambda: "zebra4711" in on_the_branch())

        owner.post("/projects/V-001/records/D-2/erase/", data={"reason": "Leaked"})
        eventually(lambda: "zebra4711" not in on_the_branch())
        found = owner.post("/projects/V-001/find-text/", data={"secret": "zebra4711"})
        assert "It is in none of the places" in found.text
        archive = owner.get("/api/v1/projects/V-001/archive/").content
        assert b"zebra4711" not in archive

        owner.post("/projects/V-001/settings/delete/", data={"code": "V-001"})
        workspace = {"workspace": project["workspace_id"]}
        owner.post("/restore/", data=workspace, files={"archive": archive})
        eventually(lambda: owner.get("/projects/V-002/").status_code == 200)
        eventually(lambda: owner.get("/healthz").json()["jobs_waiting"] == 0)
        link("V-002")
        eventually(lambda: owner.get("/projects/V-002/").text.count("another project, V-001") == 3)
        held = re.findall(
            r'"file" value="(.*?)".*?"checksum" value="(\w+)"',
            owner.get("/projects/V-002/").text,
            re.DOTALL,
        )
        for file, checksum in held:
            owner.post("/projects/V-002/settings/held/", data={"file": file, "checksum": checksum})
        eventually(lambda: "(V-002)" in on_the_branch())
        assert "Keep the provider" in on_the_branch()
    assert hark.run("verify").returncode == 0
    assert "zebra4711" not in hark.log.read_text()
