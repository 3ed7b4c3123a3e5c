"""Since you last looked."""

import re

from django.core import mail

from hark.server.projects.models import Project
from tests.cast import later, run_task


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


def test_imports_with_questions_are_counted_beyond_those_listed(owner):
    project = Project.objects.get()
    for _ in range(5):
        batch = project.batches.create(author=owner.user, by_agent=False, is_limited=False)
        batch.items.create(source_status="unknown", outcome="unsure")
    assert words(owner).count("Say which files update a record, and which are new") == 4
    assert "5 in all" in owner.page()
