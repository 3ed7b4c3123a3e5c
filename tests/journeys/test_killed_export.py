"""The process that runs jobs is killed in the middle of a push."""

import sqlite3
from contextlib import closing

import pytest

from tests.forge import TOKEN
from tests.journeys.harness import OWNER, Instance, eventually


@pytest.mark.parametrize("moment", ["before the remote has it", "after the remote has it"])
def test_the_remote_stays_whole_and_the_retry_makes_one_commit(tmp_path, forge, moment):
    def kill(query="receive-pack"):
        if "receive-pack" in query:
            server.kill()

    def sql(statement):
        with closing(sqlite3.connect(hark.data / "hark.sqlite3", isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    hark = Instance(tmp_path, **OWNER)
    setattr(forge, "before_git" if moment.startswith("before") else "after_push", kill)
    with hark.serving() as server, hark.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.post("/api/v1/projects/V-001/records/", json={"kind": "decision", "title": "Cents"})
        owner.put("/api/v1/projects/V-001/repo/", json={"location": forge.url, "token": TOKEN})
        assert server.wait(60) == -9
    forge.before_git, forge.after_push = lambda query: None, lambda: None
    assert sql("SELECT 1 FROM jobs_job WHERE task = 'exports.write'")

    # What a minute's wait would do
    sql("UPDATE jobs_job SET due_at = '2000-01-01'")
    sql("UPDATE jobs_lease SET expires_at = '2000-01-01'")
    with hark.serving():
        eventually(lambda: not sql("SELECT 1 FROM jobs_job WHERE task = 'exports.write'"))
    forge.git("fsck", "--strict")
    assert forge.git("rev-list", "--count", "main..hark/record") == "1"
    assert "Cents" in forge.git("show", "hark/record:.hark/DECISIONS.md")
