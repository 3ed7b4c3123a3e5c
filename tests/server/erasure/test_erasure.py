import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from hark.server.core.database import _empty_log
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import is_queued
from hark.server.core.ledger.models import Event
from tests.cast import exported, later, ok, run_jobs, run_task
from tests.server.erasure.traces import MARKER, traces
from tests.server.transfer.imports.history import make_history
from tests.server.transfer.imports.samples import adr


def test_erased_text_is_in_no_table_no_byte_and_no_exported_file(owner, agent, repo):
    texts = ("body", "rationale", "key", "owner", "source", "scope_area")
    fields = {name: f"{MARKER} {name} " + "filler " * 30 for name in texts}
    fields |= {
        name: [MARKER] for name in ("keywords", "rejected_alternatives", "scope_paths", "evidence")
    }
    session = agent.brief()["session_id"]
    record = owner.accept(agent.write("decision", f"Call {MARKER}", session_id=session, **fields))
    owner.submit("records/D-1/pin/", revision=1)
    owner.reject(agent.write("decision", f"{MARKER} two", revises="D-1"), f"Not {MARKER}")
    agent.write("decision", f"{MARKER} three", revises="D-1", body=f"{MARKER} " * 9000)
    agent.search(MARKER, session_id=session)
    agent.call("session_stopped", session_id=session)
    for number in range(30):
        owner.write("note", f"Another note {number}")
    assert MARKER in exported(repo)
    assert traces()

    assert owner.erase(record)["applicability"] == "erased"
    assert traces() == []
    assert MARKER not in exported(repo) + agent.archive().decode()
    assert not agent.brief().says("D-1 (erased)")
    assert Event.objects.filter(action="record.erased").count() == 1
    page = owner.page("records/D-1/")
    assert all(words in page for words in ("Leaked", "Git history and backups keep their copies"))


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's vacuum waits for no reader")
@pytest.mark.parametrize("reader_comes", ["before the vacuum", "after the vacuum"])
def test_traces_that_a_reader_holds_are_cleared_once_it_has_gone(owner, monkeypatch, reader_comes):
    moments = iter(["before the vacuum", "after the vacuum"])

    def empty_log(*, seconds):
        if next(moments, None) == reader_comes:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM django_migrations").fetchall()
        return _empty_log(seconds=0)

    record = owner.write("decision", f"Call {MARKER}")
    monkeypatch.setattr("hark.server.core.database._empty_log", empty_log)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        owner.erase(record)
        assert is_queued(Task.CLEAR_TRACES)
    with later(minutes=1):
        run_jobs()
    assert not is_queued(Task.CLEAR_TRACES)
    assert traces() == []


@pytest.mark.parametrize(
    "files",
    [
        {f"adr/0001-{MARKER}.md": adr("Use keys", more=f"## Notes\n\n{MARKER}")},
        {"AGENTS.md": f"## About {MARKER}\n\nAsk {MARKER}.\n\n## Style\n\nUse tabs.\n"},
        {"a.jsonl": f'{{"id": "{MARKER}", "body": "Ask {MARKER}", "status": "active"}}'},
    ],
)
def test_an_import_does_not_bring_erased_text_back(owner, agent, files):
    batch = agent.import_files(files)
    owner.accept_batch(batch)
    agent.import_files(
        dict.fromkeys(files.keys() - {"AGENTS.md"}, b"\0\1")
    )  # which names it as skipped
    owner.erase(batch["items"][0])
    assert traces() == []
    for again in (files, {f"moved/{path}": text for path, text in files.items()}):
        batch = agent.import_files(again)
        assert [each["reason"] for each in batch["skipped"]] == ["a person erased this text"]
    assert MARKER not in agent.archive().decode()


def test_an_erased_record_takes_no_change_and_no_repeat(owner, agent, repo):
    ship = agent.write("ship", "Shipped it", evidence=[repo.commit("Add it")])
    summary = owner.write("summary", "A private remark")
    for record in (ship, summary):
        owner.erase(record)
        assert agent.read(record["ref"])["title"] == "(erased)"
    assert owner.api("post", f"records/{ship['id']}/erase/", {}).status_code == 409
    assert "erased" in agent.refused("add_journal_entry", kind="ship", title="X", revises="S-1")
    assert "erased" in agent.refused("add_journal_entry", kind="summary", title="A private remark")
    assert owner.write("summary", "A billing service")["ref"] == "SUM-2"


def test_the_page_asks_first_and_offers_to_erase_what_derives_from_it(owner, agent):
    agent.hand_off("Worked", whats_next=f"Ring {MARKER}")
    owner.submit("records/H-1/accept/", revision=1, next_steps=[0])
    page = owner.page("records/H-1/erase/")
    assert all(words in page for words in ('value="NX-1"', "Git history and backups keep"))
    assert agent.read("H-1")["applicability"] == "current"
    owner.submit("records/H-1/erase/", also=["NX-1"])
    run_jobs()
    assert traces() == []


def test_an_archived_project_is_read_only_until_it_is_reopened(team, owner, agent):
    secret = owner.write("decision", "Use cents")
    agent.write("note", "Half done", session_id=agent.brief()["session_id"])
    owner.submit("settings/archive/")
    assert agent.brief().says("Use cents")
    assert agent.call("list_ventures")["ventures"] == []
    assert "is read-only" in agent.refused("add_journal_entry", kind="note", title="More")
    assert owner.verdict("accept", agent.read("N-1")).status_code == 409
    with later(hours=1):
        run_task("work.sweep")
    owner.erase(secret)
    owner.submit("settings/archive/", allow="")
    assert agent.write("note", "More")["ref"] == "N-2"


def test_deleting_a_project_asks_for_its_code_and_leaves_none_of_its_text(team, owner, agent, repo):
    make_history(owner, agent, repo.commit(f"Fix {MARKER}"))
    owner.write("decision", f"About {MARKER}")
    limited = owner.agent(project=team.code)
    limited.write("preference", "Mine, and tied to it")
    other = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    agent.write("note", "Still here", venture=other)
    assert owner.submit("settings/delete/", code=other).status_code == 400
    owner.submit("settings/delete/", code=team.code)
    assert "no such project" in agent.refused("get_agent_brief")
    run_jobs()
    assert traces() == []
    assert limited.rpc("tools/list").status_code == 401
    assert agent.call("context_read", venture=other, id="N-1")["title"] == "Still here"
    assert "tied to it" in owner.page("/memory/")


def test_a_key_that_was_used_again_can_be_erased_again(owner, agent):
    for title in ("First", "Second"):
        record = agent.write("note", title, key="on-call")
        assert owner.erase(record)["applicability"] == "erased"


def test_a_deleted_projects_waiting_export_leaves_the_repository_alone(team, owner, repo):
    owner.write("decision", "Store cents")
    before = exported(repo)
    owner.write("decision", "Round half up")
    owner.submit("settings/delete/", code=team.code)
    assert exported(repo) == before
