"""The rules that keep the review queue short."""

import pytest

from hark.server.projects.models import Project
from hark.server.records.fields import Content
from tests.bulk import fill
from tests.cast import later, run_task


@pytest.mark.parametrize("accepted", [False, True])
def test_a_repeat_returns_the_record_that_says_it(owner, agent, accepted):
    first = agent.write("decision", "Retry twice", scope_paths=["a/**", "b/**"])
    if accepted:
        owner.accept(first)
    again = agent.write("decision", "  retry   TWICE. ", scope_paths=["b/**", "a/**"])
    assert (again["id"], again["repeat"]) == (first["id"], True)
    assert agent.brief()["open_candidates"] == (0 if accepted else 1)


def test_another_kind_scope_or_sign_is_no_repeat(agent):
    records = [
        agent.write("decision", "Keep retries < 3"),
        agent.write("decision", "Keep retries > 3"),
        agent.write("note", "Keep retries < 3"),
        agent.write("decision", "Keep retries < 3", scope_area="billing"),
    ]
    assert len({record["id"] for record in records}) == 4


def test_a_repeat_of_a_rejected_proposal_returns_the_reason(owner, agent):
    owner.reject(agent.write("decision", "Rewrite it in Go"), "Nobody here knows Go")
    again = agent.write("decision", "Rewrite it in Go")
    assert again["status"] == "rejected"
    assert again.says("Nobody here knows Go")
    assert agent.brief()["open_candidates"] == 0


def test_a_reviewer_who_writes_what_is_pending_settles_it(owner, agent):
    pending = agent.write("decision", "Retry twice")
    written = owner.write("decision", "Retry twice")
    assert (written["id"], written["status"]) == (pending["id"], "accepted")


def test_an_idempotency_key_returns_the_first_result(agent):
    first = agent.write("note", "One wording", idempotency_key="k")
    again = agent.write("note", "Another wording", idempotency_key="k")
    assert (again["id"], again["title"]) == (first["id"], "One wording")
    assert "nothing new was stored" in again.text


def test_handoffs_are_candidates_outside_the_count(owner, agent):
    assert agent.hand_off("Added previews")["status"] == "candidate"
    assert agent.brief()["open_candidates"] == 0
    assert "Added previews" not in owner.page("review/")
    assert "Added previews" in owner.page("activity/?only=handoffs")


def test_accepting_a_handoff_puts_only_the_ticked_steps_on_the_plan(owner, agent):
    agent.hand_off("Added previews", whats_next="- Validate on staging\n- Rewrite everything")
    owner.submit("records/H-1/accept/", revision=1, next_steps=[0])
    brief = agent.brief()
    assert brief["build_state"]["next_up"] == [
        {"ref": "NX-1", "title": "Validate on staging", "acceptance": "accepted"}
    ]
    assert brief["suggested_next"] == []


def test_unreviewed_reports_lapse_after_thirty_days_and_rules_never(owner, agent):
    step = agent.write("next_up", "Try caching")
    rule = agent.write("decision", "Retry twice")
    with later(days=29):
        run_task("records.lapse")
    assert agent.brief().says("Try caching")
    with later(days=31):
        run_task("records.lapse")
    assert not agent.brief().says("Try caching")
    assert owner.read(step)["applicability"] == "lapsed"
    assert owner.read(rule)["pending_revision"] == 1
    assert agent.write("next_up", "Try caching")["id"] != step["id"]


def test_a_brief_does_not_count_a_long_queue(team, owner, agent):
    notes = (("note", Content(title=f"Note {number}"), "proposed") for number in range(101))
    fill(Project.objects.get(code=team.code), owner.user, notes)
    brief = agent.brief()
    assert (brief["open_candidates"], "not shown: over 99." in brief.text) == (100, True)
    assert "99+ proposals" in owner.page("brief/")
