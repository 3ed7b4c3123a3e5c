"""PostgreSQL, Redis, two web processes and a real `hark worker`."""

import pytest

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
