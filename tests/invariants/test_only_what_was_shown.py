"""Whatever arrives between a page and its form, nothing unseen takes effect in a person's name."""

import re

import pytest

from hark.server.core.jobs.names import Task
from hark.server.records.models import Record
from tests.cast import ok, routes, run_jobs, run_task
from tests.repo import Repo
from tests.server.transfer.imports.samples import adr

UNSEEN = "unseenword"
CHECK = {"forbid": UNSEEN}
RULE = "Store sessions in Redis"


@pytest.fixture(autouse=True)
def folder(owner, tmp_path):
    owner.folder = tmp_path


def in_force():
    records = Record.objects.filter(applicability="current", acceptance="accepted")
    return repr([record.revision.content for record in records])


def proposed_rule(owner, agent):
    agent.write("decision", RULE, checks=[{"forbid": "memcached"}])
    return lambda: agent.write("decision", RULE, revises="D-1", checks=[CHECK])


def proposed_directive(owner, agent):
    owner.write("decision", RULE)
    agent.write("decision", RULE, revises="D-1", directive="Use Redis.")
    return lambda: agent.write("decision", RULE, revises="D-1", checks=[CHECK])


def proposed_feature(owner, agent):
    agent.call("add_feature", name="Referrals", checklist=["Make the codes"])
    return lambda: agent.call("add_feature", name="Referrals", checklist=[UNSEEN])


def proposed_note(owner, agent):
    agent.write("note", "The cache is slow")
    return lambda: agent.write("note", UNSEEN, revises="N-1")


def proposed_handoff(owner, agent):
    agent.hand_off("Did it", whats_next="Test it", lessons=["Read first"])
    return lambda: agent.write("handoff", UNSEEN, revises="H-1")


def imported_rule(owner, agent):
    batch = agent.import_files({"adr/1.md": adr(RULE)})
    owner.batch = batch["url"].removeprefix("http://testserver")
    return lambda: agent.write("decision", UNSEEN, revises="D-1")


def followed_file(owner, agent):
    owner.link(repo := Repo(owner.folder / "repo"), export=False)

    def commit(decision):
        repo.commit_all("Change it", {"adr/1.md": adr(RULE, decision=decision)})
        owner.sync()

    commit("Use Redis.")
    owner.accept_batch(agent.import_files({"adr/1.md": repo.read("adr/1.md")}))
    commit("Use Redis, with a replica.")
    return lambda: commit(UNSEEN)


def stale_rule(owner, agent):
    owner.write("decision", RULE, review_by="2020-01-01")
    run_task(Task.CHECK_ALL_STALE)
    return lambda: owner.write("decision", RULE, revises="D-1", body="Another's edit")


def rule_in_force(owner, agent):
    owner.write("decision", RULE)
    return lambda: owner.write("decision", RULE, revises="D-1", body="Another's edit")


def broken_rule(owner, agent):
    owner.link(repo := Repo(owner.folder / "repo"))
    owner.write("decision", RULE, checks=[{"forbid": "memcached"}])
    repo.commit_all("Break it", {"a.py": "memcached\n"})
    owner.sync()
    return lambda: owner.write("decision", RULE, revises="D-1", body="Another's edit")


def feature_in_force(owner, agent):
    owner.write("feature", "Referrals")
    return lambda: owner.write("feature", "Referrals", revises="F-1", body="Another's edit")


TYPED = {"title": "My words"}
A_CHECK = {"pattern": "mine"}
# The route, how the record comes to be, the page, the button, and what is typed
WAYS = [
    ("accept", proposed_rule, "records/D-1/", "Accept", {}),
    ("accept", proposed_feature, "review/", "Accept", {}),
    ("accept", proposed_handoff, "activity/?only=handoffs", "Accept", {"next_steps": 0}),
    ("amend", proposed_rule, "/inbox/", "Save and accept", TYPED),
    ("amend", proposed_feature, "/inbox/", "Save and accept", TYPED),
    ("edit", proposed_rule, "records/D-1/edit/?pending", "Save and accept", TYPED),
    ("edit", proposed_rule, "records/D-1/edit/", "Save and accept", TYPED),
    ("edit", proposed_directive, "records/D-1/edit/?pending", "Save and accept", TYPED),
    ("edit", proposed_feature, "records/F-1/edit/?pending", "Save and accept", TYPED),
    ("edit", rule_in_force, "records/D-1/edit/", "Save", TYPED),
    ("checks", proposed_rule, "records/D-1/checks/new/", "Save and accept D-1", A_CHECK),
    ("checks", proposed_rule, "records/D-1/checks/1/?pending", "Accept D-1 without it", {}),
    ("supersede", rule_in_force, "records/D-1/supersede/", "Save", TYPED | {"rationale": "So"}),
    ("except-path", broken_rule, "records/D-1/", "Make the exception", {"reason": "So"}),
    ("share", rule_in_force, "records/D-1/", "Make it a workspace rule", {}),
    ("reaffirm", stale_rule, "records/D-1/", "Reaffirm", {}),
    ("move", feature_in_force, "records/F-1/", "Mark shipped", {}),
    ("promote", proposed_note, "records/N-1/", "Make it a convention", {}),
    ("promote", proposed_handoff, "activity/?only=lessons", "Make it a convention", {}),
    ("directives", proposed_directive, "directives/", "Accept the selected rows", None),
    ("inbox/accept", proposed_note, "review/", "Accept the selected reports", None),
    ("inbox/commit", followed_file, "review/", "Accept", {}),
    ("imports", imported_rule, None, "Accept what is selected", {}),
]
# These take no text from a revision that someone else could replace.
OTHERS = {
    *("erase", "reinstate", "revisions", "tie", "snooze", "reject", "request-changes"),
    *("answer", "exception", "pin", "retire"),
}


def test_every_route_of_a_record_is_walked():
    found = [re.search("/records/<str:ref>/([a-z-]+)", route) for route in routes()]
    assert {match[1] for match in found if match} <= {way[0] for way in WAYS} | OTHERS


@pytest.mark.parametrize("is_overtaken", [False, True], ids=["as shown", "overtaken"])
@pytest.mark.parametrize(("route", "prepare", "path", "button", "typed"), WAYS)
@pytest.mark.many_cases
def test_a_revision_that_arrives_in_between_stops_the_form(
    owner, agent, route, prepare, path, button, typed, is_overtaken
):
    overtake = prepare(owner, agent)
    page = owner.open(path or owner.batch)
    if is_overtaken:
        overtake()
    before = Record.objects.count(), in_force()
    page.press(button, **({"items": [*page.choices("items")][:1]} if typed is None else typed))
    run_jobs()
    assert ((Record.objects.count(), in_force()) == before) == is_overtaken
    assert UNSEEN not in in_force()


@pytest.mark.parametrize(
    ("prepare", "path", "link"),
    [
        (proposed_rule, "records/D-1/", "Edit and accept"),
        (proposed_directive, "directives/", "Edit"),
        (proposed_feature, "records/F-1/", "Edit and accept"),
    ],
)
def test_the_form_shows_what_arrived_after_the_page_that_led_to_it(
    owner, agent, prepare, path, link
):
    overtake = prepare(owner, agent)
    page = owner.open(path)
    overtake()
    form = page.follow(link)
    assert UNSEEN in form
    assert "has been revised since you read it" in form
    form.press("Save and accept")
    assert UNSEEN in in_force()


@pytest.mark.parametrize("path", ["edit/?pending", "edit/", "checks/new/?pending"])
@pytest.mark.parametrize("arrival", ["a rule", "a request"])
@pytest.mark.many_cases
def test_a_full_form_has_the_guards_of_the_card(team, owner, agent, path, arrival):
    proposal = agent.write("decision", RULE)
    form = owner.open(f"records/D-1/{path}")
    if arrival == "a rule":
        said = "Store sessions in PostgreSQL, never Redis"
        owner.write("decision", said)
    else:
        said = "Say which Redis"
        team.person("reviewer").ask(proposal, said)
    button = "Save and accept D-1" if "checks" in path else "Save and accept"
    refused = form.press(button, rationale="My reason", pattern="My reason")
    assert owner.read(proposal)["status"] == "candidate"
    assert said in refused
    assert "My reason" in refused
    refused.press(button)
    assert owner.read(proposal)["status"] == "accepted"


@pytest.mark.parametrize(
    ("path", "button"),
    [
        ("records/D-1/supersede/", "Save"),
        ("records/D-1/", "Retire"),
        ("records/D-1/", "Make it a workspace rule"),
        ("records/D-2/", "Accept"),
        ("records/D-2/edit/?pending", "Save and accept"),
    ],
)
@pytest.mark.many_cases
def test_a_pending_edit_is_dropped_only_by_someone_who_was_told(owner, agent, path, button):
    rule = owner.write("decision", RULE)
    agent.call("supersede_decision", id="D-1", title="Use cookies", rationale="Simpler")
    page = owner.open(path)
    agent.write("decision", RULE, revises="D-1", body="With a replica")
    typed = {"title": "Use files", "rationale": "Cheaper"}
    assert "An edit of D-1 has been proposed meanwhile" in page.press(button, **typed)
    assert owner.read(rule)["pending_revision"] == 2
    page = owner.open(path)
    assert "This drops an edit of D-1" in page or "would be dropped too" in page
    page.press(button, **typed)
    assert owner.read(rule)["applicability"] != "current"


def test_an_edit_does_not_bring_back_what_was_retired_meanwhile(owner):
    rule = owner.write("decision", RULE)
    form = owner.open("records/D-1/edit/")
    owner.open("records/D-1/").press("Retire")
    refused = form.press("Save", title="My words")
    assert "Saving reinstates it" in refused
    assert owner.read(rule)["applicability"] == "retired"


@pytest.mark.parametrize("name", [{"revises": "D-1"}, {"key": "sessions"}])
def test_a_person_who_names_no_revision_takes_nothing_from_a_proposal(team, owner, agent, name):
    agent.write("decision", RULE, key="sessions", checks=[CHECK])
    body = {"kind": "decision", "title": "My words", **name}
    refused = owner.api("post", f"projects/{team.code}/records/", body)
    assert (refused.status_code, in_force()) == (409, "[]")
    ok(owner.api("post", f"projects/{team.code}/records/", body | {"base_revision": 1}))
    assert UNSEEN in in_force()


def test_typing_a_proposed_feature_again_accepts_none_of_its_steps(owner, agent):
    agent.call("add_feature", name="Referrals", checklist=[UNSEEN])
    refused = owner.open("records/new/?kind=feature").press("Save", title="Referrals")
    assert ("Review it on its page" in refused, in_force()) == (True, "[]")


def test_a_batch_accepts_nothing_that_was_sent_back_meanwhile(owner, agent):
    batch = agent.import_files({"adr/1.md": adr(RULE)})
    owner.ask({"id": batch["items"][0]["id"], "revision": 1}, "Say which Redis")
    owner.accept_batch(batch)
    assert in_force() == "[]"
