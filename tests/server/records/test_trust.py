"""Every cell of the trust table, through MCP and a real repository."""

import pytest

LEVELS = ["strict", "standard", "relaxed", "autopilot"]
REVIEW = "proposed"
OBSERVED = "observed"
AUTO = "auto_approved"

RULES = ["decision", "non_goal", "convention", "skill"]
REPORTS = ["handoff", "note", "attempt", "next_up", "in_progress", "open_question", "preference"]
PLAN = ["phase", "summary", "blocker"]

TABLE = {
    "a rule": (RULES, None, [REVIEW, REVIEW, REVIEW, REVIEW]),
    "a rule with a real hash": (RULES, "real", [REVIEW, REVIEW, REVIEW, REVIEW]),
    "a ship with evidence": (["ship"], "real", [REVIEW, OBSERVED, OBSERVED, OBSERVED]),
    "a ship with invented evidence": (["ship"], "invented", [REVIEW, REVIEW, REVIEW, REVIEW]),
    "a report": (REPORTS, None, [REVIEW, REVIEW, AUTO, AUTO]),
    "a plan item, or a bare ship": ([*PLAN, "ship"], None, [REVIEW, REVIEW, REVIEW, AUTO]),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("row", TABLE)
@pytest.mark.many_cases
def test_the_table(owner, agent, repo, row, level):
    kinds, evidence, outcomes = TABLE[row]
    owner.trust(level)
    cited = {"real": [repo.commit("Add previews")], "invented": ["abc1234"], None: []}[evidence]
    for kind in kinds:
        record = agent.write(kind, f"Something of the kind {kind}", evidence=cited, personal=False)
        assert record["acceptance"] == outcomes[LEVELS.index(level)], kind
        assert record["review_reason"] in record.text


@pytest.mark.parametrize("level", ["relaxed", "autopilot"])
class TestWhatTurnsAutoApprovalIntoReview:
    @pytest.fixture(autouse=True)
    def _at_level(self, owner, level):
        owner.trust(level)

    @pytest.mark.parametrize("kind", ["decision", "non_goal"])
    def test_the_topic_of_a_constraint(self, owner, agent, kind):
        rule = owner.write(kind, "Keep the payment provider", rationale="The contract runs on.")
        note = agent.write("note", "We should switch payment providers to Acme")
        assert note["acceptance"] == REVIEW
        assert note["review_reason"] == f"It relates to {rule['ref']}."
        assert [each["id"] for each in note["related"]] == [rule["id"]]
        assert agent.write("note", "The docs build takes a minute")["acceptance"] == AUTO

    def test_the_topic_hidden_at_the_end_of_a_long_text(self, owner, agent):
        owner.write("decision", "Keep the payment provider")
        padding = " ".join(f"word{number}" for number in range(5000))
        note = agent.write("note", "Findings", body=f"{padding} Drop the payment provider.")
        assert note["acceptance"] == REVIEW

    def test_a_declared_conflict(self, owner, agent):
        rule = owner.write("decision", "Keep the payment provider")
        note = agent.write("note", "Acme is cheaper", conflicts_with=rule["ref"])
        assert note["acceptance"] == REVIEW
        assert "conflicts with D-1" in note["review_reason"]

    def test_a_change_to_what_a_person_accepted(self, owner, agent):
        accepted = owner.write("note", "Builds take a minute")
        changed = agent.write("note", "Builds take an hour", revises=accepted["ref"])
        assert (changed["title"], changed["pending_revision"]) == ("Builds take a minute", 2)

    def test_but_not_a_change_to_what_nobody_read(self, agent):
        unread = agent.write("note", "Builds take a minute")
        changed = agent.write("note", "Builds take an hour", revises=unread["ref"])
        assert (changed["title"], changed["acceptance"]) == ("Builds take an hour", AUTO)


@pytest.mark.parametrize(
    ("role", "acceptance"), [("owner", "accepted"), ("reviewer", "accepted"), ("member", REVIEW)]
)
def test_what_a_person_writes_depends_on_their_role_and_not_on_trust(team, owner, role, acceptance):
    owner.trust("autopilot")
    person = team.person(role)
    assert person.write("decision", "Keep the provider")["acceptance"] == acceptance
    assert person.write("note", "Builds are slow")["acceptance"] == acceptance
