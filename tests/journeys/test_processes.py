"""Several web processes on SQLite, without Redis."""

import re

import httpx2
import pytest

from tests.cast import at_once
from tests.journeys.harness import OWNER, Instance, eventually, new_token
from tests.journeys.load import PROJECT, Load

pytestmark = pytest.mark.services


def test_they_share_limits_metrics_rules_and_jobs(tmp_path, checkout):
    hark = Instance(tmp_path, **OWNER, HARK_RATE_LIMIT="60", HARK_METRICS_TOKEN="made-up")

    def get(path, token):  # each on a new connection, so that either process may answer
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.get(hark.url + path, headers=headers, trust_env=False)

    with hark.serving("--processes=2"), hark.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.put(f"{PROJECT}repo/", json={"location": str(checkout.path)})
        with Load(hark, owner, agents=8).running() as load:
            eventually(lambda: len(load.acknowledged) > 50)
        assert (load.errors, load.lost_or_doubled()) == ([], [])

        token = new_token(owner)
        rule = owner.post(f"{PROJECT}records/", json={"kind": "decision", "title": "Feed zebras"})
        decisions = checkout.path / ".hark/DECISIONS.md"
        eventually(lambda: decisions.exists() and "zebras" in decisions.read_text())
        for expected in (1, 0):
            for _ in range(4):
                found, _ = hark.call(token, "context_search", venture="V-001", query="zebras")
                assert len(found["entries"]) == expected
            owner.post(f"/api/v1/records/{rule.json()['id']}/erase/", json={"reason": "Leaked"})

        token = new_token(owner)
        statuses = at_once(lambda _: get("/api/v1/caller/", token).status_code, range(70))
        assert statuses.count(200) == 60
        counted = re.search(
            r'hark_calls_total.*caller/",outcome="ok"} (\d+)', get("/metrics", "made-up").text
        )
        assert counted[1] == "60"
    assert hark.run("verify").returncode == 0
