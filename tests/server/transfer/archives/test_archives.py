import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.formats.importable import read_file
from hark.server.projects.models import Project
from hark.server.records.models import Record
from tests.cast import titles
from tests.server.transfer.imports.history import comparable, lines_of, make_history

COMMON = {
    "schemaVersion": 1,
    "id": "billing/retry-idempotency",
    "scope": "workspace",
    "project": "billing",
    "owner": "payments-team",
    "kind": "constraint",
    "body": "Retries reuse the idempotency key.\nOtherwise a customer pays twice.",
    "source": {"type": "pull-request", "ref": "41"},
    "reviewedAt": "2025-02-03T10:00:00Z",
    "status": "active",
}


def records(archive):
    return [line for line in lines_of(archive) if line["type"] == "record"]


def restored(team, archive):
    assert "will be V-" in team.owner.restore(archive).text
    team.code = Project.objects.last().code


@pytest.mark.slow
def test_a_restore_has_the_same_records_history_and_briefs(team, owner, agent, repo):
    make_history(owner, agent, repo.commit("Charge once"))
    archive = agent.archive()
    before = agent.brief(task="retry payments", depth="full")
    agent.call("close_session", session_id=before["session_id"])
    restored(team, archive)
    assert comparable(agent.archive()) == comparable(archive)
    after = agent.brief(task="retry payments", depth="full")
    assert comparable({**after, "observed": []}) == comparable({**before, "observed": []})
    assert agent.search("charge") == ["Charge once"]
    assert not {line["id"] for line in records(archive) if "key" not in line} & {
        line["id"] for line in records(agent.archive())
    }


@pytest.mark.slow
def test_a_restored_project_goes_on_working_under_its_restorers_name(team, owner, agent, repo):
    make_history(owner, agent, repo.commit("Charge once"))
    archive = agent.archive()
    team.owner = team.person("owner")
    team.owner.submit("/account/", name="Test Restorer")
    restored(team, archive)
    provenance = agent.read("D-2")["provenance"]
    assert (provenance["accepted_by"], provenance["first_decided_by"]) == (
        "Test Restorer",
        "Test Owner",
    )
    assert provenance["author"] == "Test Owner"
    assert agent.write("decision", "Refund within a day")["repeat"]
    assert "erased" in agent.refused(
        "add_journal_entry", kind="note", title="The door code is 4711"
    )
    owner.accept(agent.read("D-3"))
    assert "Refund within a day" in titles(agent.brief()["recent_decisions"][:2])
    assert "first accepted by Test Owner" in agent.api("get", f"projects/{team.code}/files/").text
    for session in re.findall(r"sessions/[\w-]{36}/", owner.page("activity/?only=sessions")):
        owner.page(session)


def test_a_restore_resumes_where_it_stopped(team, owner, agent, monkeypatch):
    make_history(owner, agent, "abc1234")
    monkeypatch.setattr("hark.server.transfer.archives.restoring.AT_A_TIME", 2)
    monkeypatch.setattr("hark.server.core.jobs.steps.SECONDS_A_RUN", 0)
    archive = agent.archive()
    restored(team, archive)
    assert comparable(agent.archive()) == comparable(archive)


def without(archive, index):
    lines = archive.splitlines(keepends=True)
    del lines[index]
    return b"".join(lines)


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda archive: archive[:-30], "cut short"),
        (lambda archive: without(archive, -1), "incomplete"),
        (lambda archive: without(archive, 2), "incomplete"),
        (lambda archive: without(archive, 0), "not an archive"),
        (lambda archive: json.dumps(COMMON).encode(), "Import the file"),
        (lambda archive: archive.replace(b'"schemaVersion": 1', b'"schemaVersion": 2'), "Upgrade"),
        (lambda archive: archive.replace(b'"accepted"', b'"auto_approved"'), "no person accepted"),
        (lambda archive: archive.replace(b'"ref": "D-2"', b'"ref": "D-1"'), "D-1 twice"),
        (lambda archive: archive.replace(b'"ref": "D-2"', b'"ref": "D-9"'), "refers to D-2"),
        (lambda archive: archive.replace(b"Use MySQL", b"\\u0000"), "NUL"),
    ],
)
def test_a_damaged_archive_is_refused_whole(owner, agent, spoil, cause):
    owner.write("decision", "Use MySQL")
    owner.accept(agent.call("supersede_decision", id="D-1", title="Use SQLite", rationale="Small"))
    response = owner.restore(spoil(agent.archive()))
    assert (response.status_code, Project.objects.count()) == (400, 1)
    assert cause in response.text


@pytest.mark.parametrize("text", ["Prose", "[]"])
def test_an_archive_is_refused_if_its_project_could_not_be_archived_again(owner, agent, text):
    agent.import_files({"records.json": json.dumps(COMMON)})
    lines = lines_of(agent.archive())
    lines[1]["revisions"][0]["original"]["text"] = text
    response = owner.restore("\n".join(map(json.dumps, lines)).encode())
    assert (response.status_code, "is no JSON object" in response.text) == (400, True)


def test_each_records_line_can_be_read_alone(owner, agent):
    make_history(owner, agent, "abc1234")
    lines = records(agent.archive())
    assert all(line.keys() >= COMMON.keys() and line["body"] for line in lines)
    assert {line["status"] for line in lines} == {
        *("active", "proposed", "rejected", "superseded", "retired", "erased")
    }


def test_through_a_token_an_archive_is_only_candidates(team, owner, agent):
    make_history(owner, agent, "abc1234")
    archive = agent.archive()
    assert {each["outcome"] for each in agent.import_files({"a.jsonl": archive})["items"]} == {
        "unchanged"
    }
    team.code = owner.api("post", "projects/", {"name": "Other"}).json()["code"]
    batch = agent.import_files({"a.jsonl": archive})
    assert len(batch["items"]) == len(records(archive)) - 1  # all but the erased one
    assert agent.call("context_list")["entries"] == []
    owner.accept_batch(batch)
    assert agent.read("D-1")["superseded_by_ref"] == "D-2"


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "wrap",
    [
        json.dumps,
        lambda line: json.dumps([line], indent=2),
        lambda line: json.dumps({"records": [line]}),
    ],
)
def test_the_common_fields_survive_a_round_trip(team, owner, agent, wrap):
    batch = agent.import_files({"records.json": wrap(COMMON)})
    assert records(agent.archive())[0]["status"] == "proposed"
    owner.accept_batch(batch)
    assert agent.read(COMMON["id"])["title"] == "Retries reuse the idempotency key."
    assert records(agent.archive())[0].items() >= COMMON.items()
    restored(team, agent.archive())
    assert records(agent.archive())[0].items() >= COMMON.items()


def test_a_bad_line_is_named_and_a_personal_one_stays_personal(owner, agent):
    lines = [
        COMMON,
        {**COMMON, "id": "tone", "scope": "personal", "kind": "preference", "body": "Terse"},
    ]
    lines += [{"id": "x"}, {**COMMON, "id": "y", "keywords": 5}]
    batch = agent.import_files({"r.jsonl": "\n".join(map(json.dumps, lines)) + "\n{oops"})
    reasons = " ".join(each["reason"] for each in batch["skipped"])
    assert all(part in reasons for part in ("line 3", "line 5", "y: keywords"))
    assert b"Terse" not in agent.archive()
    assert [(line["scope"], line["body"]) for line in records(agent.archive("memory"))] == [
        ("personal", "Terse")
    ]


@given(
    st.dictionaries(
        st.sampled_from([*COMMON, "title", "type"]),
        st.recursive(
            st.none() | st.integers() | st.text() | st.sampled_from(["personal", "active"]),
            st.lists,
            max_leaves=3,
        ),
    )
)
def test_any_json_gives_a_record_or_a_reason(changes):
    found, reasons = read_file("a.json", json.dumps(COMMON | changes).encode())
    assert len(found) + len(reasons) == 1
    assert all(each.title and each.anchor for each in found)


def test_times_in_another_zone_are_the_same_times(owner, agent):
    def in_india(match):
        return datetime.fromisoformat(match[0]).astimezone(ZoneInfo("Asia/Kolkata")).isoformat()

    owner.write("decision", "Store cents")
    owner.restore(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", in_india, agent.archive().decode()).encode())
    assert len(set(Record.objects.values_list("occurred_at", "revision__created_at"))) == 1
    assert Record.objects.count() == 2
