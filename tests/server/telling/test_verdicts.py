"""Verdicts and new rules reach agents: in the brief, at the next prompt, and beside any result."""

import re

import pytest

from hark.client import feed
from hark.client.config import Server
from hark.client.http import Client
from hark.client.state import Store
from hark.server.work.models import Session
from tests.cast import later, titles

ASKED = "Nearly: cap at 3 retries. Please resubmit."


def verdicts(brief):
    return [(each["ref"], each["verdict"]) for each in brief.get("verdicts", [])]


@pytest.fixture
def judged(owner, agent):
    retries = agent.write("decision", "Retry webhooks 10 times")
    squashing = agent.write("convention", "Squash every branch")
    agent.write("decision", "Store money as floats")
    question = agent.write("open_question", "Which timezone do reports use?")
    owner.ask(retries, ASKED)
    owner.reject(squashing, "We keep merge commits.")
    owner.submit("records/D-2/amend/", revision=1, title="Store money as cents")
    owner.answer(question, "Always UTC.")


def test_a_brief_opens_with_them_and_only_a_request_is_told_again(team, owner, agent, judged):
    assert verdicts(team.person("member").agent().brief()) == []
    assert verdicts(agent.brief(mode="qa")) == []
    first = owner.agent(name="Another").brief()
    assert first.text.split("\n## ")[1].startswith("Verdicts")
    assert set(verdicts(first)) == {
        *[("D-1", "changes_requested"), ("C-1", "rejected"), ("D-2", "edited"), ("Q-1", "answered")]
    }
    assert all(map(first.says, [ASKED, "We keep merge", "Title: Store money as cents", "UTC"]))
    assert all(each["acceptance"] for each in first["verdicts"])
    assert set(verdicts(agent.brief())) == set(verdicts(first))
    assert verdicts(agent.brief()) == [("D-1", "changes_requested")]
    agent.write("decision", "Retry webhooks 3 times", revises="D-1")
    assert "verdicts" not in agent.brief()


def test_one_is_told_again_when_the_task_or_the_handoff_bears_on_it(owner, agent):
    owner.reject(agent.write("decision", "Retry webhooks 10 times"), ASKED)
    agent.brief()
    assert not agent.brief(task="Fix the footer").says(ASKED)
    assert agent.brief(task="Make the webhook sender robust").says(ASKED)
    agent.hand_off("Wrote the sender", whats_next="Carry on with the 10 retries")
    assert agent.brief().says(ASKED)
    owner.accept(agent.write("decision", "Retry webhooks 3 times", revises="D-1"))
    assert not agent.brief(task="webhook retries").says(ASKED)


def test_strict_gives_only_the_ref_and_the_comment_of_unreviewed_text(owner, agent, judged):
    owner.trust("strict")
    brief = agent.brief()
    assert [brief.says(each) for each in (ASKED, "10 times", "Squash", "floats")] == [
        *[True, False, False, False]
    ]


def test_many_verdicts_leave_room_for_the_rules_and_none_is_lost(owner, agent):
    owner.write("decision", "Keep the provider")
    for note in [agent.write("note", f"Guess{number} " + "long " * 40) for number in range(12)]:
        owner.reject(note, "No. " * 300)
    briefs = [agent.brief() for _ in range(12)]
    assert all(max(len(each.json), len(each.text)) <= 6000 for each in briefs)
    assert titles(briefs[0]["recent_decisions"]) == ["Keep the provider"]
    assert sorted(ref for each in briefs for ref, _ in verdicts(each)) == sorted(
        f"N-{number}" for number in range(1, 13)
    )


def test_any_result_in_a_session_carries_each_piece_of_news_once(owner, agent):
    owner.write("convention", "Squash commits")
    session = {"session_id": agent.brief()["session_id"]}
    proposal = agent.write("decision", "Retry 10 times", **session)
    assert "news" not in proposal
    owner.write("decision", "Money", directive="Store cents.")
    owner.submit("records/C-1/retire/", revision=1)
    owner.ask(proposal, ASKED)

    result = agent.call("context_search", query="fonts", **session)
    assert result["news"] == [
        f"[Proposed] D-1 “Retry 10 times”: Test Owner asked for changes: “{ASKED}” "
        "Revise it: add_journal_entry revises=D-1 base_revision=1.",
        "[Decided] C-1 no longer holds (retired): “Squash commits”",
        "[Decided] D-2 is now in force: Money | Directive: Store cents.",
    ]
    assert all(line in result.text for line in result["news"])
    assert "news" not in agent.write("note", "More", **session)


def test_news_skips_what_the_session_was_told_and_follows_an_undo(owner, agent):
    session = {"session_id": agent.brief()["session_id"]}
    rule = owner.accept(agent.write("decision", "Store cents"))
    assert "news" not in agent.call("context_search", query="cents", **session)
    owner.undo(rule)
    assert agent.call("list_checklist", **session)["news"] == [
        "[Proposed] D-1 no longer holds: its acceptance was undone."
    ]


def test_much_news_is_cut_short(owner, agent):
    session = {"session_id": agent.brief()["session_id"]}
    for number in range(9):
        owner.write("convention", f"Habit{number}")
    news = agent.hand_off("Worked", **session)["news"]
    assert (len(news), "4 more" in news[-1]) == (6, True)


def test_withdrawals_that_were_cut_short_come_with_the_next_result(owner, agent):
    for number in range(7):
        owner.write("convention", f"Habit{number}")
    agent.brief()
    for number in range(1, 8):
        owner.submit(f"records/C-{number}/retire/", revision=1)
    results = [agent.call("list_candidates") for _ in range(3)]
    assert [result.text.count("no longer holds") for result in results] == [5, 2, 0]


def test_a_rule_that_comes_back_after_its_withdrawal_was_told_is_news_again(owner, agent):
    rule = owner.write("convention", "Squash commits")
    agent.brief()
    owner.submit("records/C-1/retire/", revision=1)
    assert agent.call("list_candidates").says("C-1 no longer holds")
    owner.undo(rule)
    assert agent.call("list_candidates").says("C-1 is now in force")


def test_undoing_the_acceptance_of_a_workspace_rule_is_news(owner, agent):
    rule = owner.accept(agent.write("decision", "Store cents", workspace_wide=True))
    agent.brief()
    page = owner.page(rule["url"].removeprefix("http://testserver"))
    owner.submit("/inbox/undo/", items=re.search(r'value="([^"]+)">Undo the last', page)[1])
    assert agent.call("list_candidates").says("WS-D-1 no longer holds: its acceptance was undone.")


def test_a_command_in_a_terminal_takes_no_news_from_a_conversation(owner, agent, machine):
    proposal = agent.write("decision", "Retry 10 times")
    machine.conversation().start()
    owner.reject(proposal, ASKED)
    machine.hark("list")
    assert owner.agent(name="Claude Code").brief().says(ASKED)
    Session.objects.update(ending="closed")
    assert ASKED in machine.hark("list")


def test_the_prompt_hook_tells_a_verdict_once(owner, agent, machine, server, monkeypatch):
    owner.reject(agent.write("note", "Staging is slow"), "Not any more")
    proposal = agent.write("decision", "Retry 10 times")
    talk = machine.conversation()
    assert "Not any more" in talk.start()
    assert talk.prompt("hello") == ""

    owner.reject(proposal, ASKED)
    monkeypatch.setenv("XDG_STATE_HOME", str(machine.state.parent))
    connection = Server(server.url, agent.token)
    feed.refresh(Store(connection, owner.team.code), Client(connection))
    assert f"D-1 “Retry 10 times”: Test Owner rejected it: “{ASKED}”" in talk.prompt("hello")
    assert talk.prompt("hello") == ""
    talk.end()
    assert not owner.agent(name="Claude Code").brief().says(ASKED)


def test_each_of_a_persons_clients_hears_once_and_the_proposer_however_late(owner, agent):
    owner.reject(agent.write("decision", "Retry 10 times"), ASKED)
    other = owner.agent(name="Codex")

    assert [other.brief().says(ASKED) for _ in range(2)] == [True, False]
    with later(days=20):
        assert not owner.agent(name="Cursor").brief().says(ASKED)
        assert [agent.brief().says(ASKED) for _ in range(2)] == [True, False]


def test_a_sessions_page_says_title_only_of_a_rule_that_has_more_to_it(owner, agent):
    owner.write("decision", "Whole in its title")
    owner.write("decision", "Only named", directive="Do it this way.")
    for number in range(10):
        owner.write("decision", f"Fonts rule{number}", directive="Use the one font. " * 16)

    page = owner.page(f"sessions/{agent.brief()['session_id']}/")

    rows = [row for row in page.split("<li") if "title only" in row]
    assert any("Only named" in row for row in rows)
    assert not any("Whole in its title" in row for row in rows)
    assert "Whole in its title" in page
