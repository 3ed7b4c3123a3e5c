"""The process that runs jobs is killed in the middle of a push."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from tests.forge import TOKEN
from tests.journeys.harness import OWNER, Instance, eventually, free_port, redis

pytestmark = pytest.mark.services


@pytest.fixture(params=["server", "worker"])
def hark(request, tmp_path):
    if request.param == "server":
        yield Instance(tmp_path, **OWNER)
        return
    port = free_port()
    with redis(port, tmp_path):
        yield Instance(tmp_path, REDIS_URL=f"redis://127.0.0.1:{port}", **OWNER)


def start(hark, processes):
    """Return the process that runs the jobs."""
    server = processes.enter_context(hark.serving())
    if "REDIS_URL" in hark.environment:
        return processes.enter_context(hark.running("worker"))
    return server


@pytest.mark.parametrize(
    "moment",
    [
        pytest.param("before the remote has it", marks=pytest.mark.exhaustive),
        "after the remote has it",
    ],
)
def test_the_remote_stays_whole_and_the_retry_makes_one_commit(hark, forge, moment):
    def kill(query="receive-pack"):
        if "receive-pack" in query:
            runner.kill()

    def sql(statement):
        with closing(sqlite3.connect(hark.data / "hark.sqlite3", isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    setattr(forge, "before_git" if moment.startswith("before") else "after_push", kill)
    with ExitStack() as processes:
        runner = start(hark, processes)
        owner = processes.enter_context(hark.signed_in())
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.post("/api/v1/projects/V-001/records/", json={"kind": "decision", "title": "Cents"})
        owner.put("/api/v1/projects/V-001/repo/", json={"location": forge.url, "token": TOKEN})
        assert runner.wait(60) == -9
    forge.before_git = lambda query: None
    forge.after_push = lambda: None
    assert sql("SELECT 1 FROM jobs_job WHERE task = 'exports.write'")

    # What a minute's wait would do
    sql("UPDATE jobs_job SET due_at = '2000-01-01'")
    sql("UPDATE jobs_lease SET expires_at = '2000-01-01'")
    with ExitStack() as processes:
        start(hark, processes)
        eventually(lambda: not sql("SELECT 1 FROM jobs_job WHERE task = 'exports.write'"))
    forge.git("fsck", "--strict")
    assert forge.git("rev-list", "--count", "main..hark/record") == "1"
    assert "Cents" in forge.git("show", "hark/record:.hark/DECISIONS.md")
