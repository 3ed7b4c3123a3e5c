import pytest
from django.db import IntegrityError

from hark.server.records.models import Record
from tests.cast import titles


def test_a_pending_edit_never_displaces_accepted_text(owner, agent):
    rule = owner.write("decision", "Retry twice", rationale="Banks throttle.")
    edit = agent.write("decision", "Retry five times", revises=rule["ref"])
    assert (edit["title"], edit["revision"], edit["pending_revision"]) == ("Retry twice", 1, 2)
    assert agent.search("retry") == ["Retry twice"]

    accepted = owner.accept(edit)
    assert (accepted["title"], accepted["rationale"]) == ("Retry five times", "Banks throttle.")
    assert agent.search("retry") == ["Retry five times"]
    assert titles(owner.read(rule)["history"]) == ["Retry five times", "Retry twice"]


def test_a_rejected_edit_leaves_the_record_as_it_was(owner, agent):
    rule = owner.write("decision", "Retry twice")
    rejected = owner.reject(agent.write("decision", "Never retry", revises=rule["ref"]))
    assert (rejected["title"], rejected["status"]) == ("Retry twice", "accepted")


def test_a_verdict_on_a_revision_that_has_been_replaced_is_refused(owner, agent):
    seen = agent.write("decision", "Retry twice")
    agent.write("decision", "Retry for ever", revises=seen["ref"])
    assert owner.verdict("accept", seen).status_code == 409
    assert owner.read(seen)["status"] == "candidate"


@pytest.mark.parametrize("first", ["accept", "reject"])
@pytest.mark.parametrize("second", ["accept", "reject"])
def test_a_second_verdict_is_refused(team, owner, agent, first, second):
    candidate = agent.write("decision", "Retry twice")
    assert owner.verdict(first, candidate).status_code == 200
    refusal = team.person("reviewer").verdict(second, candidate)
    assert refusal.status_code == 409
    assert f"Test Owner has already {first}ed" in refusal.json()["detail"]


def test_an_agent_cannot_edit_text_that_changed_since_it_was_briefed(owner, agent):
    owner.write("decision", "Retry twice")
    agent.brief()
    owner.write("decision", "Retry three times", revises="D-1")
    edit = {"kind": "decision", "title": "Retry twice, slowly", "revises": "D-1"}
    assert "has changed since revision 1" in agent.refused("add_journal_entry", **edit)
    agent.call("context_read", id="D-1")
    assert agent.call("add_journal_entry", **edit)["pending_revision"] == 3


def test_a_proposal_outlives_a_reviewers_edit_but_can_no_longer_be_accepted(owner, agent):
    owner.write("decision", "Retry twice")
    proposal = agent.write("decision", "Retry five times", revises="D-1")
    owner.write("decision", "Retry three times", revises="D-1", base_revision=1)
    assert "can only be rejected" in owner.page("review/")
    assert owner.verdict("accept", proposal).status_code == 409
    assert owner.reject(proposal)["title"] == "Retry three times"


def test_an_agent_does_not_replace_someone_elses_proposal_unseen(team, agent):
    team.person("member").write("decision", "Retry twice")
    team.owner.accept(team.owner.read(agent.call("context_read", id="D-1")))
    team.person("member").write("decision", "Retry three times", revises="D-1")
    edit = {"kind": "decision", "title": "Never retry", "revises": "D-1"}
    assert "base_revision=2" in agent.refused("add_journal_entry", **edit)
    assert agent.call("add_journal_entry", **edit, base_revision=2)["pending_revision"] == 3


def test_a_key_names_one_record_for_good(agent):
    first = agent.write("note", "Retries are off", key="billing/retries")
    second = agent.write("note", "Retries are on", key="billing/retries")
    assert (second["id"], second["revision"]) == (first["id"], 2)
    assert agent.call("context_read", id="billing/retries")["title"] == "Retries are on"
    assert "has the kind note" in agent.refused(
        "add_journal_entry", kind="decision", title="Retry", key="billing/retries"
    )


class TestSuperseding:
    @pytest.fixture
    def old(self, owner):
        rule = owner.write("decision", "Render during the request", scope_paths=["pdf/**"])
        owner.submit("records/D-1/pin/", revision=1)
        return rule

    def propose(self, agent, title):
        return agent.call("supersede_decision", id="D-1", title=title, rationale="Timeouts.")

    def test_the_old_rule_holds_until_a_person_accepts_the_new(self, owner, agent, old):
        new = self.propose(agent, "Render in the background")
        assert agent.search("render") == [old["title"]]
        accepted = owner.accept(new)
        assert agent.search("render") == [new["title"]]
        assert (accepted["scope_paths"], accepted["pinned"]) == (["pdf/**"], True)
        was = owner.read(old)
        assert (was["applicability"], was["superseded_by"]) == ("superseded", new["id"])

    def test_only_one_of_two_successors_can_be_accepted(self, owner, agent, old):
        first = self.propose(agent, "Use a queue")
        second = self.propose(agent, "Use a cron job")
        owner.accept(first)
        assert owner.verdict("accept", second).status_code == 409
        assert "superseded by D-2" in agent.refused(
            "add_journal_entry", kind="decision", title="Back", revises="D-1"
        )

    def test_a_successor_is_stale_once_the_old_rule_has_been_edited(self, owner, agent, old):
        new = self.propose(agent, "Use a queue")
        owner.write("decision", "Render during the request, by law", revises="D-1")
        assert "has been edited since" in owner.verdict("accept", new).json()["detail"]

    def test_an_edited_successor_still_supersedes(self, owner, agent, old):
        self.propose(agent, "Use a queue")
        owner.submit("records/D-2/edit/?pending", title="Use the job queue", base_revision=1)
        assert owner.read(old)["superseded_by_ref"] == "D-2"


def test_a_retired_record_leaves_force_and_can_be_brought_back(owner, agent):
    rule = owner.write("convention", "Squash commits")
    owner.submit("records/C-1/retire/", revision=1, reason="We rebase now.")
    assert (owner.read(rule)["applicability"], agent.search("squash")) == ("retired", [])
    owner.submit("records/C-1/edit/", title="Squash commits", base_revision=1)
    assert agent.search("squash") == ["Squash commits"]


def test_taking_back_an_auto_approved_edit_restores_the_text_before_it(owner, agent):
    owner.trust("relaxed")
    first = agent.write("note", "Builds are fast")
    owner.reject(agent.write("note", "Builds are slow", revises="N-1"))
    assert agent.search("builds") == ["Builds are fast"]
    assert owner.reject(first)["status"] == "rejected"
    assert agent.search("builds") == []


@pytest.mark.parametrize("acceptance", ["accepted", "auto_approved", "observed"])
def test_the_database_refuses_a_rule_in_force_that_no_person_accepted(agent, acceptance):
    agent.write("decision", "Retry twice")
    with pytest.raises(IntegrityError, match="only_a_person"):
        Record.objects.update(acceptance=acceptance)


def test_an_edit_of_nothing_but_the_filing_is_an_edit(owner, agent):
    agent.write("note", "Retries are off", key="retries", owner="Payments")
    assert agent.write("note", "Retries are off", key="retries", owner="Core")["owner"] == "Core"
    owner.write("decision", "Use cents")
    owner.reject(agent.write("decision", "Use cents", revises="D-1", owner="Core"))
    assert "proposal" not in agent.write("decision", "Use cents")


def test_a_declared_conflict_is_inherited_with_the_text(owner, agent):
    owner.trust("relaxed")
    owner.write("decision", "Keep the provider")
    agent.write("note", "Findings", body="Acme is cheaper", conflicts_with="D-1")
    assert agent.write("note", "More findings", revises="N-1")["status"] == "candidate"


def test_a_proposal_survives_the_taking_back_of_its_base(owner, agent):
    owner.trust("relaxed")
    owner.write("decision", "Keep the provider")
    base = agent.write("note", "Builds are fast")
    edit = agent.write("note", "Builds are slow", revises="N-1", conflicts_with="D-1")
    owner.reject(base)
    assert owner.accept(edit)["title"] == "Builds are slow"


def test_taking_back_an_item_closes_the_proposal_to_retire_it(owner, agent):
    owner.trust("autopilot")
    step = agent.write("next_up", "Validate on staging")
    owner.trust("standard")
    agent.call("update_build_state", next_up=[], session_id=agent.brief()["session_id"])
    assert owner.read(step)["pending_revision"] == 2
    assert owner.reject(step)["acceptance"] == "rejected"
    assert "Validate on staging" not in owner.page("review/")
    assert b"Validate on staging" in agent.archive()
