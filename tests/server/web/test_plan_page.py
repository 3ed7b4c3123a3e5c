"""The Plan page: adding in place, the order of steps, and a feature's life."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.server.projects.models import Project
from hark.server.work.plan.steps import read_checklist
from tests.cast import exported

CHECKLIST = "Why we do it.\n- [ ] Design\n* [x] Ask around\n1. [ ] Build\n- no box"


def add(person, title, kind="next_up", **fields):
    return person.submit("plan/add/", kind=kind, title=title, back=person.url("plan/"), **fields)


def steps_in(text):
    return re.findall(r"Step (\w+)", text)


def told(agent, **arguments):
    brief = agent.brief(**arguments)
    assert steps_in(brief.json) == steps_in(brief.text)
    return steps_in(brief.text)


def test_a_long_plan_is_shown_whole(owner):
    for number in range(25):
        owner.write("next_up", f"Step {number}")
    assert steps_in(owner.page("plan/")) == [*map(str, range(25))]


@pytest.mark.parametrize(("kind", "ref"), [("next_up", "NX-1"), ("blocker", "B-1")])
def test_an_item_is_added_in_place_and_a_members_is_proposed(team, owner, kind, ref):
    page = add(owner, "Get a sandbox", kind).text
    assert f"Added {ref} to the plan." in page
    assert "label-" not in page
    page = add(team.person("member"), "Ask finance", kind).text
    assert "A reviewer decides" in page
    assert page.count('label-proposed">Proposed') == 1


def test_what_cannot_be_added_is_named_by_its_label_and_kept(owner):
    refused = add(owner, "w" * 301)
    assert "“Title” has 301 characters" in refused.text
    assert "w" * 301 in refused.text


def test_the_order_reaches_the_page_the_brief_the_export_and_an_archive(team, owner, agent, repo):
    for name in "ABCD":
        add(owner, f"Step {name}")
    assert told(agent) == [*"ABCD"]
    for move in ("NX-4 top", "NX-1 down", "NX-3 up", "NX-4 up"):
        owner.submit("plan/order/", move=move)
    add(owner, "Step E")
    expected = [*"DBCAE"]
    assert steps_in(owner.page("plan/")) == told(agent) == steps_in(exported(repo)) == expected

    owner.restore(agent.archive())
    team.code = Project.objects.last().code
    assert told(agent) == expected


def test_a_features_steps_have_an_order_of_their_own(owner, agent):
    owner.write("feature", "Previews")
    for name, parent in zip("ABC", ("F-1", "", "F-1"), strict=True):
        add(owner, f"Step {name}", parent=parent)
    owner.submit("plan/order/", move="NX-3 up")
    assert steps_in(owner.page("records/F-1/")) == [*"CA"]
    assert told(agent, task="Work on F-1") == [*"BCA"]


def test_a_step_that_cannot_move_says_why(owner):
    step = owner.write("next_up", "Step A")
    assert "NX-1 is first already" in owner.submit("plan/order/", move="NX-1 up").text
    owner.submit("plan/steps/", fate="done", items=f"{step['id']}:1")
    assert "NX-1 is not an open step" in owner.submit("plan/order/", move="NX-1 up").text


def test_a_checklist_that_is_typed_into_a_feature_becomes_its_steps(owner, agent):
    form = owner.open("records/new/?kind=feature")
    page = form.press("Save", title="Previews", body=CHECKLIST)
    assert "It has 3 new steps" in page
    assert "1 of 3 steps done" in page
    assert agent.read("F-1")["body"] == "Why we do it.\n- no box"
    again = page.follow("Edit").press("Save", body=CHECKLIST + "\n- [ ] Ship")
    assert "It has 1 new step." in again
    assert "1 of 4 steps done" in again
    ticked = again.follow("Edit").press("Save", body=CHECKLIST.replace("[ ] Build", "[x] Build"))
    assert "Saved F-1. It has 1 more step done." in ticked
    assert "2 of 4 steps done" in ticked


def test_a_members_checklist_is_judged_with_its_feature(team, owner, agent):
    form = team.person("member").open("records/new/?kind=feature")
    form.press("Propose", title="Previews", body=CHECKLIST)
    assert "3 steps, accepted or rejected with it" in owner.page("review/")


@given(st.lists(st.sampled_from(["- [ ] a", "[x] b", "text", "```", "", "- [] ", "[a](b)"])))
def test_no_line_of_a_description_is_lost(lines):
    checklist = read_checklist("\n".join(lines))
    kept = [line for line in checklist.description.split("\n") if line]
    assert len(kept) + len(checklist.steps) == len([line for line in lines if line])


def test_a_box_in_a_code_block_is_no_step():
    assert read_checklist("```\n- [ ] example\n```\n- [ ] real").steps == ["real"]


@pytest.mark.many_cases
@pytest.mark.parametrize("work", ["a step is done", "a step is reported done", "a handoff"])
def test_a_feature_is_in_progress_once_work_is_logged_on_it(owner, agent, repo, work):
    owner.write("feature", "Previews")
    step = owner.write("next_up", "Design", parent="F-1")
    assert "label-planned" in owner.page("plan/")
    if work == "a step is done":
        owner.submit("plan/steps/", fate="done", items=f"{step['id']}:1")
    elif work == "a handoff":
        agent.hand_off("Began", features_touched=["Previews"])
    else:
        agent.write("note", "Designed", closes=["NX-1"])
    for page in ("plan/", "records/F-1/"):
        assert "label-in-progress" in owner.page(page)
        assert "planned" not in owner.page(page).partition("History")[0].lower()
    assert agent.brief()["features"][0]["feature_status"] == "in_progress"
    # An agent's word alone changes no file.
    assert ("Previews (in progress" in exported(repo)) == (work == "a step is done")


@pytest.mark.parametrize("ending", ["Mark shipped", "Retire"])
@pytest.mark.parametrize(
    ("answer", "is_done", "is_told"),
    [
        ("Mark as done", True, False),
        ("Move to the next steps", False, True),
        ("Retire the step", False, False),
    ],
)
@pytest.mark.many_cases
def test_ending_a_feature_asks_about_its_open_steps(owner, agent, ending, answer, is_done, is_told):
    owner.write("feature", "Previews")
    step = owner.write("next_up", "Step A", parent="F-1")
    page = owner.open("records/F-1/").press(ending)
    assert "1 of its steps is still open." in page
    assert "is in force" not in page
    assert all("Step A" in owner.page(elsewhere) for elsewhere in ("", "plan/"))

    answered = page.press(answer)
    assert "What should become of" not in answered
    assert (owner.read(step).get("done", False), told(agent) == ["A"]) == (is_done, is_told)
    assert "What should become of it?" in answered.press("Undo")


def test_rejecting_a_feature_asks_about_the_steps_that_a_person_gave_it(owner, agent):
    agent.write("feature", "Previews")
    add(owner, "Step A", parent="F-1")
    assert "Rejected F-1. 1 of its steps is still open." in owner.open("review/").press("Reject")
    assert all("Step A" in owner.page(page) for page in ("", "plan/"))


def test_a_handoff_that_names_a_step_starts_no_feature_of_the_same_number(owner, agent):
    owner.write("feature", "Previews")
    agent.hand_off("Began", features_touched=[owner.write("next_up", "Other work")["ref"]])
    assert agent.brief()["features"][0]["feature_status"] == "planned"


def test_a_features_history_compares_with_the_text_that_was_in_force(owner, agent):
    owner.write("feature", "Previews", body="One")
    agent.write("feature", "Previews", revises="F-1", body="Unaccepted")
    owner.open("records/F-1/edit/").press("Save", body="Two")
    history = owner.page("records/F-1/").partition("<h2>History")[2]
    assert "<del>One</del><ins>Two</ins>" in history
    assert "<del>Unaccepted" not in history
