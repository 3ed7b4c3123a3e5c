import pytest
from django.db import connection

from hark.server.core.jobs.names import Task
from hark.server.records import fulltext
from tests.cast import run_task

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="FTS5 is SQLite's")


def segments():
    count = "SELECT count(DISTINCT segid) FROM records_fts_idx"
    return connection.cursor().execute(count).fetchone()[0]


def test_merging_leaves_fewer_segments_and_the_same_results(owner, agent):
    fulltext.forget_deleted()
    for number in range(3):
        owner.write("note", f"Invoice {number}")
    before = segments()
    found = agent.search("invoice")
    run_task(Task.MERGE_INDEX)
    assert segments() < before
    assert agent.search("invoice") == found != []


def test_the_index_outlasts_the_clearing_of_thousands_of_erasures(owner, agent):
    owner.write("note", "Invoices")
    cursor = connection.cursor()
    for number in range(2100):
        cursor.execute("INSERT INTO records_fts(rowid, title) VALUES (%s, %s)", [number, number])
        fulltext.forget_deleted()
    owner.write("note", "More invoices")
    assert sorted(agent.search("invoice")) == ["Invoices", "More invoices"]
