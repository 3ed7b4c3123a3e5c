"""How often a call goes to the database. On PostgreSQL, each time is a round trip."""

import pytest
from django.db import connection
from django.db.backends.utils import CursorWrapper

from hark.server.projects.models import Project
from tests.cast import run_jobs


@pytest.fixture
def statements(monkeypatch):
    """Of every thread. Beginning and committing a transaction come on top."""
    seen = []
    run = CursorWrapper._execute_with_wrappers

    def recording(cursor, sql, *arguments, **options):
        seen.extend([sql] if not sql.startswith("BEGIN") else [])
        return run(cursor, sql, *arguments, **options)

    monkeypatch.setattr(CursorWrapper, "_execute_with_wrappers", recording)
    return seen


def test_each_call_makes_a_known_number(owner, agent, statements):
    owner.trust("relaxed")
    owner.write("decision", "Keep amounts in cents")
    agent.hand_off("Counted cents")
    run_jobs()
    counts = {}
    for title in ("Warm caches", "Invoices are one page"):
        calls = {
            "close_session": {"session_id": "none"},
            "context_search": {"query": "cents"},
            "add_journal_entry": {"kind": "note", "title": f"{title}, with amounts"},
            "get_agent_brief": {"task": "Round the amounts"},
        }
        for tool, arguments in calls.items():
            statements.clear()
            answer = agent.call(tool, **arguments)
            counts[tool] = len(statements)
        agent.call("close_session", session_id=answer["session_id"])
    assert counts == {
        "close_session": 1,
        "context_search": 10,
        "add_journal_entry": 26,
        "get_agent_brief": 25,
    }


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite prepares by itself")
def test_postgresql_keeps_the_plans_of_repeated_statements(owner):
    for _ in range(3):
        owner.page()
        assert Project.objects.exists()
    [(kept,)] = connection.cursor().execute("SELECT count(*) FROM pg_prepared_statements")
    assert kept > 0
