"""Since you last looked."""

import re
from datetime import timedelta

import pytest
from django.core import mail

from hark.server.core import clock
from hark.server.projects.models import Project
from tests.cast import later, ok, run_task


def summary(person, page=""):
    cards = person.page(page).partition("Needs you")[2].partition("</main>")[0]
    return re.findall(r'<h3[^>]*>(.*?)<|dir="auto">(.*?)<', cards)


def words(person, page=""):
    return ["".join(each) for each in summary(person, page)]


def test_it_says_what_needs_a_person_and_then_what_happened(team, owner, agent, settings):
    away = team.person("reviewer")
    owner.write("decision", "Seen before")
    with later(minutes=1):
        away.page()
    with later(days=1):
        owner.write("decision", "Decided since")
        for title in ("Finished", "Said to be"):
            owner.write("next_up", title)
        owner.submit("records/NX-1/retire/", revision=1, done="on")
        agent.brief()
        for kind in ("blocker", "open_question", "convention"):
            agent.write(kind, f"A {kind}")
        for title in ("First", "Second"):
            agent.hand_off(title, lessons=["Reset the sandbox"], closes=["NX-2"])
    expected = [
        *("Blockers", "A blocker", "Questions", "A open_question", "Proposals", "A convention"),
        *("Reported done", "Said to be", "Lessons that keep coming back", "Reset the sandbox"),
        *("Caught in conversation", "A convention"),
        *("Decided", "Decided since", "Finished", "Finished", "Handed off", "Second", "First"),
    ]
    settings.HARK_SENDS_MAIL = True
    with later(days=14):
        away.submit("/account/digest/", wanted="on")
        run_task("notices.mail_all")
        assert [
            "".join(each) for each in re.findall("(?m)^(\\w.*):$|“(.*)”", mail.outbox[0].body)
        ] == expected
        assert words(away, "/") == words(away) == words(away) == expected
        assert "Proposals" not in words(team.person("viewer"))
        away.submit("/seen/", project=team.code)
        assert words(away) == expected[:10]


def test_the_next_visit_starts_where_the_last_ended(owner):
    owner.write("decision", "Earlier")
    with later(minutes=1):
        assert "Earlier" in words(owner)
    with later(minutes=2):
        owner.write("decision", "Later")
    with later(hours=1):
        assert words(owner) == ["Decided", "Later"]


def test_only_a_rule_in_force_is_listed_as_decided(owner):
    for title in ("Kept", "Dropped", "Replaced"):
        owner.write("decision", title)
    owner.submit("records/D-2/retire/", revision=1)
    owner.open("records/D-3/supersede/").press("Save", title="Successor", rationale="Time")
    assert words(owner) == ["Decided", "Successor", "Kept", "Retired", "Dropped"]
    assert "label-retired" not in owner.page()


def test_what_happened_is_what_differs_from_the_last_look(owner):
    stayed, returned = (owner.write("decision", title) for title in ("Stayed", "Returned"))
    owner.submit("records/D-2/retire/", revision=1)
    owner.write("feature", "Shipped before", feature_status="shipped")
    owner.write("feature", "Shipped since")
    owner.submit("/seen/")
    owner.submit("records/D-1/retire/", revision=1)
    for rule in (stayed, returned):
        owner.undo(rule)
    owner.write("feature", "Shipped before", revises="F-1", body="A correction")
    owner.submit("records/F-2/move/", revision=1, feature_status="shipped")
    assert words(owner) == ["Decided", "Returned", "Finished", "Shipped since"]


@pytest.mark.parametrize("way", ["--no-ff", "--squash"])
def test_observed_work_is_finished_when_it_is_merged(way, owner, agent, repo):
    other = ok(owner.api("post", "projects/", {"name": "Shop"}))["code"]
    repo.git("switch", "--create", "previews")
    agent.write("ship", "Previews", evidence=[repo.commit("Add previews")])
    assert words(owner) == []
    owner.submit("/seen/")

    repo.git("switch", "main")
    repo.git("merge", "--no-commit", way, "previews")
    repo.git("commit", "--message", "Add previews")
    owner.sync()

    assert words(owner) == words(owner, "/") == ["Finished", "Add previews"]
    assert "Add previews" not in owner.page(f"/projects/{other}/")
    owner.submit("/seen/")
    owner.sync()
    assert words(owner) == []


def test_work_that_a_person_accepted_is_not_finished_again_by_its_merge(owner, agent, repo):
    repo.git("switch", "--create", "previews")
    owner.accept(agent.write("ship", "Previews", evidence=[repo.commit("Add previews")]))
    assert words(owner) == ["Finished", "Previews"]
    owner.submit("/seen/")

    repo.git("switch", "main")
    repo.git("merge", "previews")
    owner.sync()

    assert words(owner) == []


def test_a_request_for_changes_needs_the_person_who_proposed(team, owner):
    member = team.person("member")
    owner.ask(member.write("decision", "Use cents"), "Say why")
    assert words(member) == ["Changes requested", "Use cents"]
    member.write("decision", "Use cents", revises="D-1", rationale="Floats drift")
    assert words(member) == []


def test_a_proposed_question_that_is_reported_done_is_listed_once(team, owner, agent):
    team.person("member").write("open_question", "Which provider?")
    agent.hand_off("Asked around", closes=["Q-1"])
    assert words(owner).count("Which provider?") == 1


def test_a_workspace_rule_is_broken_now_in_the_project_that_broke_it(owner, repo):
    other = ok(owner.api("post", "projects/", {"name": "Shop"}))["code"]
    owner.write("decision", "No prints", checks=[{"forbid": "print"}], workspace_wide=True)
    repo.commit_all("Debug", {"app.py": "print(1)\n"})
    owner.sync()
    for page in ("", "/"):
        assert words(owner, page)[:2] == ["Rules that are broken now", "No prints"]
    assert "broken now" not in owner.page(f"/projects/{other}/")


def test_the_list_of_projects_counts_what_review_does(owner):
    owner.write("decision", "Use cents", review_by=str(clock.now().date() + timedelta(days=2)))
    with later(days=4):
        run_task("records.check_all_stale")
        count = r'Review ?<span class="count">(\d+)'
        assert re.findall(count, owner.page("/")) == re.findall(count, owner.page()) == ["1"]


def test_imports_with_questions_are_counted_beyond_those_listed(owner):
    project = Project.objects.get()
    for _ in range(5):
        batch = project.batches.create(author=owner.user, by_agent=False, is_limited=False)
        batch.items.create(source_status="unknown", outcome="unsure")
    assert words(owner).count("Say which files update a record, and which are new") == 4
    assert "5 in all" in owner.page()
