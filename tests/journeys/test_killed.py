"""`kill -9` at random moments under load. `KILLS=100` in the environment makes it a long run."""

import os
import random
import time
from contextlib import ExitStack, suppress

import httpx2
import pytest

from tests.cast import exhaustive
from tests.journeys.harness import OWNER, Instance, eventually, free_port, redis
from tests.journeys.load import PROJECT, Load

pytestmark = pytest.mark.services
KILLS = int(os.environ.get("KILLS", 3))


@pytest.fixture(params=["SQLite", *exhaustive(["PostgreSQL and a worker"])])
def hark(request, tmp_path):
    variables = {**OWNER, "HARK_RATE_LIMIT": "0"}
    if request.param == "SQLite":
        yield Instance(tmp_path, **variables)
        return
    with redis(port := free_port(), tmp_path):
        variables["DATABASE_URL"] = request.getfixturevalue("database_url")
        yield Instance(tmp_path, REDIS_URL=f"redis://127.0.0.1:{port}", **variables)


def test_no_acknowledged_write_is_lost_and_the_exports_catch_up(hark, checkout):
    def decide(title):
        with suppress(httpx2.TransportError):
            owner.post(f"{PROJECT}records/", json={"kind": "decision", "title": title})
            decided.append(title)

    def is_exported():
        with suppress(FileNotFoundError):
            return all(title in checkout.read(".hark/DECISIONS.md") for title in decided)

    def start_worker():
        begun = hark.log.read_text().count("worker is running")
        worker = processes.enter_context(hark.running("worker"))
        eventually(lambda: hark.log.read_text().count("worker is running") > begun)
        return worker

    chance = random.Random(KILLS)
    decided = []
    with ExitStack() as processes:
        starters = [lambda: processes.enter_context(hark.serving())]
        starters += [start_worker] * ("REDIS_URL" in hark.environment)
        running = [start() for start in starters]
        owner = processes.enter_context(hark.signed_in())
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.patch(PROJECT, json={"trust_level": "relaxed"})
        owner.put(f"{PROJECT}repo/", json={"location": str(checkout.path)})
        with Load(hark, owner, agents=2).running() as load:
            for number in range(KILLS):
                decide(f"Rule {number} holds")
                time.sleep(chance.uniform(0, 2.5))  # an export starts within this time
                victim = number % len(running)
                running[victim].kill()
                running[victim].wait()
                running[victim] = starters[victim]()
        assert load.errors
        assert decided
        assert load.lost_or_doubled() == []
        eventually(is_exported, 180)
    assert hark.run("verify", "--checkout", checkout.path).returncode == 0
    print(f"{KILLS} kills, {len(load.acknowledged)} writes, {len(load.errors)} calls resent")
