"""Asking for changes, and answering a question."""

import pytest

from hark.server.projects.models import Project
from hark.server.records.models import Change, Revision, Verdict
from tests.cast import ok, titles

ASKED = "Nearly: cap at 3 retries."


def test_a_proposal_waits_on_its_author_and_comes_back_with_the_comment(owner, agent):
    proposal = agent.write("decision", "Retry 10 times", scope_paths=["pay/**"])
    assert owner.ask(proposal, ASKED)["requested_changes"] == ASKED
    assert agent.brief()["open_candidates"] == 0
    assert "Retry 10 times" not in owner.page("review/")
    assert ASKED in owner.page("review/?asked")
    assert agent.call("list_candidates").says(ASKED)
    assert agent.write("decision", "Retry 10 times", scope_paths=["pay/**"]).says(ASKED)

    revised = agent.write("decision", "Retry 3 times", revises="D-1")
    assert agent.brief()["open_candidates"] == 1
    card = owner.page("review/")
    assert all(each in card for each in (ASKED, "<del>10</del><ins>3</ins>"))
    assert owner.accept(revised)["scope_paths"] == ["pay/**"]
    thread = owner.page("records/D-1/").partition("<h2>Conversation")[2].partition("History")[0]
    assert thread.index("Retry 10") < thread.index(ASKED) < thread.index("Retry 3")


def test_a_change_that_was_sent_back_is_built_on_and_the_rule_stands(owner, agent):
    owner.write("decision", "Retry twice")
    owner.ask(agent.write("decision", "Retry 10 times", revises="D-1", rationale="Flaky"), ASKED)
    brief = agent.brief()
    assert titles(brief["recent_decisions"]) == ["Retry twice"]
    revised = agent.write(
        "decision", "Retry 3 times", revises="D-1", session_id=brief["session_id"]
    )
    assert owner.accept(revised)["rationale"] == "Flaky"


@pytest.mark.parametrize("is_in_force", [False, True])
def test_an_answer_closes_a_question_and_is_searched(owner, agent, is_in_force):
    question = agent.write("open_question", "Which currency do refunds use?")
    if is_in_force:
        question = owner.accept(question)
    answered = owner.answer(question, "That of the invoice, always.")
    assert (answered["done"], answered["answer"]) == (True, "That of the invoice, always.")
    assert agent.brief()["build_state"]["open_questions"] == []
    for query in ("refund currency", "invoice"):
        assert agent.call("context_search", query=query).says("That of the invoice")
    assert owner.verdict("answer", question, comment="Euros").status_code == 409

    owner.undo(question)
    assert agent.search("invoice") == []
    assert (agent.read("Q-1")["applicability"], "answer" in agent.read("Q-1")) == ("current", False)


def test_asking_is_undone(owner, agent):
    proposal = owner.ask(agent.write("note", "Staging is slow"), ASKED)
    owner.undo(proposal)
    brief = agent.brief()
    assert (brief["open_candidates"], brief.says(ASKED)) == (1, False)
    assert "requested_changes" not in agent.read("N-1")


def test_what_cannot_be_asked_or_answered_says_why(team, owner, agent):
    proposal = agent.write("decision", "Retry 10 times")
    question = agent.write("open_question", "How often?")
    refusals = [
        ("request-changes", proposal, " ", "must not be empty"),
        ("request-changes", agent.hand_off("Worked"), ASKED, "cannot ask for changes"),
        ("request-changes", agent.write("preference", "Be brief"), ASKED, "cannot ask for changes"),
        ("answer", proposal, "Yes", "not an open question"),
        ("answer", {**question, "pending_revision": 2}, "Yes", "has changed"),
    ]
    for verb, record, comment, cause in refusals:
        assert cause in owner.verdict(verb, record, comment=comment).text
    owner.ask(proposal, ASKED)
    second = team.person("reviewer").verdict("request-changes", proposal, comment="Or 4")
    assert (second.status_code, agent.read("D-1")["requested_changes"]) == (409, ASKED)


@pytest.mark.parametrize("verb", ["request-changes", "answer"])
@pytest.mark.parametrize("limits", [{}, {"service": "ci"}])
def test_no_token_asks_or_answers(owner, verb, limits):
    agent = owner.agent(**limits)
    question = agent.write("open_question", "How often?")
    body = {"revision": 1, "comment": "Daily"}
    assert agent.api("post", f"records/{question['id']}/{verb}/", body).status_code == 403
    assert not agent.read("Q-1").says("Daily")


@pytest.mark.parametrize("turn_down", ["reject", "ask"])
def test_what_was_turned_down_returns_to_review_at_any_trust(owner, agent, turn_down):
    note = agent.write("note", "Staging is slow", body="Since May")
    getattr(owner, turn_down)(note, "Measure it")
    owner.trust("autopilot")
    for title in ("Staging is very slow", "Staging takes 9 s"):
        assert agent.write("note", title, revises="N-1")["acceptance"] == "proposed"


def test_a_rejected_rule_keeps_its_reason_and_paths_when_revised(owner, agent):
    owner.reject(agent.write("decision", "Retry 10 times", rationale="Flaky", scope_paths=["a/**"]))
    revised = agent.write("decision", "Retry 3 times", revises="D-1")
    assert (revised["rationale"], revised["scope_paths"]) == ("Flaky", ["a/**"])


def test_a_change_can_be_tried_again_in_the_session_that_heard_of_its_rejection(owner, agent):
    session = {"session_id": agent.brief()["session_id"]}
    owner.write("note", "Staging is slow")
    owner.reject(agent.write("note", "Staging is gone", revises="N-1", **session))
    assert agent.write("note", "Staging is fast", revises="N-1", **session)["pending_revision"] == 3


@pytest.mark.parametrize("level", ["standard", "strict"])
def test_a_reworded_copy_comes_with_the_rejection(team, owner, agent, level):
    owner.trust(level)
    owner.reject(agent.write("decision", "Retry failed payments up to 10 times"), ASKED)
    other = team.person("member").agent()
    copy = other.write("decision", "Payments are retried 10 times on failure")
    assert [(each["ref"], each["comment"]) for each in copy["close_to"]] == [("D-1", ASKED)]
    assert (copy.says(ASKED), copy.says("up to 10")) == (True, level != "strict")
    assert ASKED in owner.page("review/")
    assert "close_to" not in other.write("decision", "Payments are stored in cents")


def test_comments_survive_an_archive(owner, agent):
    owner.ask(agent.write("decision", "Retry 10 times"), ASKED)
    owner.answer(agent.write("open_question", "Which currency?"), "The invoice's")
    owner.restore(agent.archive())
    code = Project.objects.order_by("created_at").last().code
    there = {"venture": code}
    brief = agent.brief(**there)
    assert (brief.says(ASKED), brief["open_candidates"]) == (True, 0)
    assert agent.call("context_search", query="currency", **there).says("The invoice's")
    assert "Test Owner</bdi> asked for changes" in owner.page(f"/projects/{code}/records/D-1/")
    assert agent.write("decision", "Retry 3 times", revises="D-1", **there)["revision"] == 2


def test_comments_go_with_an_erasure(owner, agent):
    asked = owner.ask(agent.write("decision", "Retry 10 times"), "Use zqsecret")
    answered = owner.answer(agent.write("open_question", "Which key?"), "It is zqsecret")
    assert "A reviewer’s comment" in owner.submit("find-text/", secret="zqsecret").text
    for record in (asked, answered):
        owner.erase(record)
    rows = [list(model.objects.values()) for model in (Revision, Change, Verdict)]
    reminders = ok(agent.api("get", f"projects/{owner.team.code}/feed/"))
    assert "zqsecret" not in f"{rows} {agent.archive()} {agent.brief().text} {reminders}"
    assert agent.search("zqsecret") == []


def test_a_member_sees_verdicts_on_their_proposals_in_their_inbox(team, owner):
    member = team.person("member")
    owner.ask(member.write("decision", "Retry 10 times"), ASKED)
    owner.reject(member.write("note", "Staging is slow"), "Not any more")
    owner.answer(member.write("open_question", "Which currency?"), "Euros")
    inbox = member.page("/inbox/")
    assert all(each in inbox for each in (ASKED, "Not any more", "Euros", "D-1/edit/?pending"))
    assert "On your proposals" not in team.person("member").page("/inbox/")
    member.submit("records/D-1/edit/?pending", title="Retry 3 times", base_revision=1)
    assert ASKED not in member.page("/inbox/")
    assert ASKED in owner.page("/inbox/")
