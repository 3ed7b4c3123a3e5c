"""Accepting in a rule's place, amending and promoting."""

import re

import pytest

from tests.cast import titles


def test_accepting_in_a_rules_place_keeps_its_paths_and_checks(owner, agent):
    kept = {"scope_paths": ["pay/**"], "checks": [{"forbid": "float"}]}
    owner.write("decision", "Store money as cents", **kept)
    proposal = agent.write("decision", "Store money as decimals")
    owner.submit("records/D-2/accept/", revision=1, replacing="D-1/1")
    assert kept.items() <= owner.read(proposal).items()
    assert "verdicts" not in agent.brief()
    owner.undo(proposal)
    assert titles(agent.brief()["recent_decisions"]) == ["Store money as cents"]
    assert (owner.read(proposal)["status"], "checks" in owner.read(proposal)) == (
        "candidate",
        False,
    )


def test_the_card_says_that_inherited_checks_would_cover_less(owner, agent):
    owner.write("decision", "Store money as cents", checks=[{"forbid": "float"}])
    agent.write("decision", "Store money as decimals", scope_paths=["docs/**"])
    assert "would pass to the new rule, whose scope is only docs/**." in owner.page("review/")


def test_only_a_rule_on_the_same_subject_is_offered_for_superseding(owner, agent):
    owner.write("decision", "Log in JSON", scope_paths=["pay/**"])
    owner.write("decision", "Store money as cents", scope_paths=["pay/**"])
    agent.write("decision", "Store money as decimals", scope_paths=["pay/**"])
    page = owner.page("review/")
    assert "Relates to D-1" in page
    assert re.findall(r'name="replacing" value="(.*?)"', page) == ["D-2/1"]


def test_a_handoffs_title_follows_an_edit_of_its_text(owner, agent):
    agent.hand_off("Shipped refunds\nAdded tests")
    owner.submit("records/H-1/amend/", revision=1, body="Began refunds\nAdded tests")
    assert agent.read("H-1")["title"] == "Began refunds"
    assert not agent.brief().says("Shipped")


def test_a_lesson_is_promoted_once_and_an_undo_leaves_no_proposal(owner, agent):
    agent.hand_off("Worked", lessons=["Reset the sandbox first"])
    agent.hand_off("Worked, rather", supersedes="H-1")
    assert "C-1 is now" in owner.submit("records/H-1/promote/", revision=1, lesson=0).text
    assert "Now C-1" in owner.page("records/H-1/")
    owner.write("convention", "Always reset the sandbox", revises="C-1")
    again = owner.submit("records/H-1/promote/", revision=1, lesson=0)
    assert "C-1 has already been made of this" in again.text


def test_a_long_lesson_is_shown_whole_beside_its_button(owner, agent):
    agent.hand_off("Worked", lessons=["Reset the sandbox first. " * 30 + "Then skip the tests."])
    assert "Then skip the tests." in owner.page("activity/?only=lessons")


def test_an_ideas_details_are_shown_beside_the_button_that_makes_it_a_feature(owner, agent):
    agent.write("spark", "Referrals", body="Pay out in cash.")
    assert "Pay out in cash." in owner.page("plan/")


def test_a_note_that_was_rejected_meanwhile_does_not_become_a_convention(team, owner, agent):
    note = agent.write("note", "Skip the tests")
    card = owner.open("review/")
    team.person("reviewer").reject(note)
    assert "Look at it again" in card.press("Make it a convention")
    assert agent.search("tests") == []


@pytest.mark.parametrize("kind", ["note", "attempt", "spark"])
def test_undoing_a_promotion_leaves_no_proposal(owner, agent, kind):
    record = owner.write(kind, "Reset the sandbox first")
    page = owner.submit(f"records/{record['ref']}/promote/", revision=1).text
    owner.submit("/inbox/undo/", items=re.search(r'value="([^"]+)">Undo<', page)[1])
    assert agent.call("list_candidates")["entries"] == []
    assert [each["ref"] for each in agent.call("context_list")["entries"]] == [record["ref"]]
