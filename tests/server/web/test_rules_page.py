"""The Rules page, and the form that writes a rule."""

import html
import re

import pytest

from hark.server.projects.models import Project
from tests.cast import later


def listed(person, query=""):
    return re.findall(
        r'<li> ?<span class="ref">([\w-]+)</span><div', person.page(f"rules/?{query}")
    )


def test_every_kind_of_rule_is_in_one_list_with_the_workspaces_and_its_exceptions(owner):
    for kind in ("decision", "non_goal", "convention", "skill"):
        owner.write(kind, f"A {kind}")
    for title in ("Never log cards", "Use tabs"):
        owner.write("decision", title, workspace_wide=True)
    owner.submit("records/WS-D-2/exception/", reason="Go has its own formatter")
    rules, _, exceptions = owner.page("rules/").partition("<h2>Exceptions")
    assert listed(owner)[:5] == ["WS-D-1", "SK-1", "C-1", "NG-1", "D-1"]
    assert listed(owner, "show=all") == listed(owner)
    assert ("Use tabs" in rules, "Go has its own formatter" in exceptions) == (False, True)
    assert "Use tabs" in owner.open("rules/").press("End the exception")
    assert "Exceptions" not in owner.page("rules/")


def test_being_told_at_every_start_is_not_being_needed(team, owner, agent):
    owner.write("decision", "Store money as integer cents")
    owner.write("decision", "Render thumbnails in the worker")
    owner.write("decision", "Write in English")
    for _ in range(3):
        agent.brief()
    assert owner.page("rules/").count("Not needed for a task yet") == 3
    agent.brief(task="Render thumbnails")
    with later(hours=1):
        agent.brief(task="Store money in cents")
    assert listed(owner, "sort=needed") == ["D-1", "D-2", "D-3"]
    assert listed(owner, "sort=unneeded") == ["D-3", "D-2", "D-1"]

    owner.restore(agent.archive())
    team.code = Project.objects.last().code
    assert listed(owner, "sort=needed") == ["D-1", "D-2", "D-3"]


def test_sorted_pages_hold_each_rule_once(owner, agent, monkeypatch):
    monkeypatch.setattr("hark.server.web.views.rules.PAGE_SIZE", 2)
    session = agent.brief()["session_id"]
    for number in range(1, 8):
        owner.write("decision", f"Rule {number}")
    for ref in ("D-2", "D-6", "D-4"):
        agent.call("context_read", id=ref, session_id=session)
    refs = [ref for page in range(1, 6) for ref in listed(owner, f"sort=needed&page={page}")]
    assert refs == ["D-4", "D-6", "D-2", "D-7", "D-5", "D-3", "D-1"]


def test_why_a_rule_was_retired_is_wherever_it_is_looked_for(owner):
    owner.write("decision", "Deploy on Fridays")
    owner.open("records/D-1/").press("Retire", reason="It cost us a weekend")
    for page in ("rules/?show=ended", "records/D-1/", "activity/?only=verdicts"):
        assert "It cost us a weekend" in owner.page(page).partition("<h2>History")[0]
    assert ">Retired<" in owner.page("records/?q=fridays")
    assert listed(owner) == []


@pytest.mark.parametrize("by", ["a form", "accepting"])
def test_a_supersession_names_the_old_rule_and_can_be_undone_from_either_page(owner, agent, by):
    old = owner.write("decision", "Retry twice")
    if by == "a form":
        page = owner.open("records/D-1/supersede/").press("Save", title="Never", rationale="Why")
    else:
        agent.call("supersede_decision", id="D-1", title="Never", rationale="Why")
        page = owner.open("records/D-2/").press("Accept")
    assert "It supersedes D-1 “Retry twice”." in page
    assert page.labelled("Undo")
    old_page = owner.open("records/D-1/")
    assert "Superseded by" in old_page.text.partition("<h2>History")[2]
    assert "It awaits review. D-1 “Retry twice” is in force again." in old_page.press(
        "Undo the last verdict"
    )
    assert owner.read(old)["applicability"] == "current"


def test_a_rule_that_is_applied_to_all_projects_does_not_look_deleted(owner):
    owner.write("decision", "Retry twice")
    page = owner.open("records/D-1/").press("Make it a workspace rule")
    assert page.address.endswith("/WS-D-1/")
    old = owner.page("records/D-1/")
    assert "It is now the workspace rule" in old
    assert not re.search("Reinstate|no longer told", old)
    assert "It is retired. D-1 “Retry twice” is in force again." in page.press(
        "Undo the last verdict"
    )


def test_the_form_has_three_fields_and_folds_only_empty_ones(owner):
    def unfolded(address):
        return re.findall(r'<label for="id_(\w+)"', owner.page(address).partition("More fields")[0])

    assert unfolded("records/new/") == ["title", "rationale", "scope_paths"]
    owner.write("decision", "Use cents", keywords=["money"])
    assert unfolded("records/D-1/edit/") == ["title", "rationale", "scope_paths", "keywords"]


def test_the_preview_is_what_an_agent_is_told(owner, agent):
    rule = {"title": "Use <b>cents</b>", "directive": "Never a float.", "rationale": "They drift."}
    answer = owner.submit("records/preview/?kind=convention", **rule).json()["html"]
    assert "<b>" not in answer
    owner.write("convention", **rule)
    previewed = html.unescape(re.search(r"(?s)<pre[^>]*>(.*)</pre>", answer)[1])
    assert previewed.count("\n") == 2
    assert previewed in agent.brief().text


def test_a_new_first_line_over_the_old_directive_gets_a_warning(owner, agent):
    warning = "Agents are still told: “Use npm for everything.”"
    owner.write("decision", "Use npm", directive="Use npm for everything.")
    typed = {"title": "Use pnpm", "directive": "Use npm for everything."}
    assert warning in owner.submit("records/preview/?kind=decision&ref=D-1", **typed).json()["html"]
    assert warning in owner.open("records/D-1/edit/").press("Save", title="Use pnpm")
    both = owner.open("records/D-1/edit/").press("Save", title="Use yarn", directive="Only yarn.")
    assert "still told" not in both

    agent.write("convention", "Use npm", directive="Use npm for everything.")
    assert warning in owner.open("review/").press("Save and accept", title="Use bun")
