import pytest

from hark.server.core.ledger.models import Event
from tests.cast import exported, ok, titles


def undo(person, *records, revision=1):
    items = [f"{record['id']}:{revision}" for record in records]
    return person.submit("/inbox/undo/", items=items)


def everything(agent):
    return ok(agent.api("get", f"projects/{agent.team.code}/records/?status=all"))["results"]


VERDICTS = [
    ("accept", {}, 0),
    ("reject", {"reason": "No"}, 0),
    ("amend", {"title": "Other words"}, 1),
]


@pytest.mark.parametrize(("verb", "fields", "revisions_added"), VERDICTS)
@pytest.mark.parametrize("naming", [{}, {"revises": "D-1"}, {"supersedes": "D-1"}])
@pytest.mark.many_cases
def test_undo_leaves_everything_as_it_was(
    owner, agent, repo, verb, fields, revisions_added, naming
):
    owner.write("decision", "Use MySQL")
    owner.submit("records/D-1/pin/", revision=1)
    if "supersedes" in naming:
        record = agent.call("supersede_decision", id="D-1", title="Use SQLite", rationale="Small")
    else:
        record = agent.write("decision", "Use SQLite", **naming)
    exported(repo)
    before = everything(agent)
    seen = record["pending_revision"]
    owner.submit(f"records/{record['ref']}/{verb}/", revision=seen, **fields)
    assert everything(agent) != before
    assert "Undone" in undo(owner, record, revision=seen + revisions_added).text
    assert everything(agent) == before
    assert "SQLite" not in exported(repo)
    assert agent.search("mysql sqlite words") == ["Use MySQL"]
    assert Event.objects.filter(action="verdict.undone").count() == 1
    assert owner.accept(record)["title"] == "Use SQLite"


def test_undoing_a_handoff_takes_its_ticked_steps_off_the_plan(owner, agent):
    owner.write("next_up", "Already planned")
    handoff = agent.hand_off("Worked", whats_next="Already planned\nShip it")
    owner.submit("records/H-1/accept/", revision=1, next_steps=[0, 1])
    undo(owner, handoff)
    assert titles(agent.brief()["build_state"]["next_up"]) == ["Already planned"]
    assert agent.read("H-1")["acceptance"] == "proposed"


@pytest.mark.parametrize("verb", ["accept", "reject"])
def test_what_took_effect_unreviewed_goes_back_to_that(owner, agent, verb):
    owner.trust("relaxed")
    note = agent.write("note", "Staging is slow")
    owner.submit(f"records/N-1/{verb}/", revision=1)
    undo(owner, note)
    assert agent.read("N-1")["acceptance"] == "auto_approved"
    assert agent.search("staging") == ["Staging is slow"]


@pytest.mark.parametrize(("verb", "fields"), [("promote", {}), ("accept", {"replacing": "D-1/1"})])
def test_a_rule_that_a_verdict_made_goes_with_it(owner, agent, verb, fields):
    owner.write("decision", "Use MySQL")
    note = agent.write("note", "Use SQLite")
    owner.submit(f"records/N-1/{verb}/", revision=1, **fields)
    undo(owner, note)
    assert titles(agent.call("context_list")["entries"]) == ["Use MySQL"]
    assert titles(agent.call("list_candidates")["entries"]) == ["Use SQLite"]


@pytest.mark.parametrize(
    "later_work",
    [
        lambda owner, agent: agent.write("decision", "Edited", revises="D-1"),
        lambda owner, agent: agent.call(
            "supersede_decision", id="D-1", title="New", rationale="Why"
        ),
        lambda owner, agent: owner.submit("records/D-1/retire/", revision=1),
        lambda owner, agent: owner.submit("records/D-1/erase/"),
    ],
)
def test_it_is_refused_once_later_work_builds_on_it(owner, agent, later_work):
    record = owner.accept(agent.write("decision", "Use MySQL"))
    later_work(owner, agent)
    before = everything(agent)
    assert "too late" in undo(owner, record).text
    assert everything(agent) == before


def test_verdicts_are_undone_in_reverse_and_once_each(owner, agent):
    first = owner.accept(agent.write("next_up", "Ship it"))
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    undo(owner, first, revision=2)
    assert titles(agent.brief()["build_state"]["next_up"]) == ["Ship it"]
    undo(owner, first)
    assert agent.read("NX-1")["status"] == "candidate"
    assert "no verdict to undo" in undo(owner, first).text
