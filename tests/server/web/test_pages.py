from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from hark.server.records.kinds import KINDS
from tests.cast import run_jobs


def test_the_queue_shows_the_reason_the_conflict_and_a_diff(owner, agent):
    owner.write("decision", "Keep the payment provider", rationale="The contract runs on.")
    owner.write("convention", "Retry twice")
    agent.write("note", "Switch the payment provider")
    agent.write("convention", "Retry often", revises="C-1")
    page = owner.page("review/")
    assert "Only a person can put a rule in force." in page
    assert "Retry <del>twice</del><ins>often</ins>" in page
    assert "The contract runs on." in page.partition("Relates to D-1")[2]
    assert page.index('id="N-1"') < page.index('id="C-1"')


def test_edit_and_accept_keeps_the_proposal_in_history_and_its_other_fields(owner, agent):
    proposal = agent.write("note", "Retry a lot", source="a call")
    owner.submit("records/N-1/edit/?pending", title="Retry twice", base_revision=1)
    record = owner.read(proposal)
    assert (record["title"], record["status"]) == ("Retry twice", "accepted")
    assert (record["source"], record["history"][1]["title"]) == ("a call", "Retry a lot")


def test_a_stale_edit_is_refused_and_what_was_typed_is_kept(owner):
    owner.write("decision", "Retry twice")
    owner.write("decision", "Retry three times", revises="D-1")
    page = owner.submit("records/D-1/edit/", title="My careful words", base_revision=1).text
    assert "has changed since revision 1" in page
    assert "My careful words" in page


def test_a_second_verdict_is_explained(team, owner, agent):
    owner.accept(agent.write("decision", "Retry twice"))
    page = team.person("reviewer").submit("records/D-1/reject/", revision=1, reason="Too few").text
    assert "Test Owner has already accepted" in page
    assert "Too few" in page


def test_superseding_needs_a_reason(owner):
    old = owner.write("decision", "Retry twice")
    assert "Say why" in owner.open("records/D-1/supersede/").press("Save", title="Never retry").text
    owner.open("records/D-1/supersede/").press(
        "Save", title="Never retry", rationale="It charges twice."
    )
    assert owner.read(old)["applicability"] == "superseded"


def test_a_plan_item_is_ticked_done(owner):
    owner.write("next_up", "Validate on staging")
    assert "Mark NX-1 done" in owner.page("plan/")
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    assert "Mark NX-1 done" not in owner.page("plan/")


def test_the_trust_level_is_set_in_settings(team, owner, agent):
    owner.submit("settings/trust/", level="relaxed")
    assert agent.call("get_venture", id_or_code=team.code)["trust_level"] == "relaxed"


def test_a_verdict_never_sends_the_person_to_another_site(owner, agent):
    agent.write("note", "Hello")
    form = {"revision": 1, "back": "//evil.example/"}
    assert owner.browser.post(owner.url("records/N-1/accept/"), form).url.endswith("/N-1/")


def test_a_ventures_address_leads_to_its_project(team, owner, agent):
    project = agent.call("get_venture", id_or_code=team.code)
    assert owner.browser.get(f"/ventures/{project['id']}").url == f"/projects/{team.code}/"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.many_cases
def test_every_kind_can_be_written_and_read_in_the_browser(owner, kind):
    page = owner.submit(f"records/new/?kind={kind}", title="A title", body="Some details").text
    assert "notice-success" in page
    assert ("is in force" in page) == KINDS[kind].is_rule
    assert "Some details" in page
    assert "Some details" in owner.page(f"records/{KINDS[kind].prefix}-1/edit/")


def test_a_trial_that_is_still_to_run_is_marked_for_the_script_that_shows_it(owner, agent, repo):
    agent.write("decision", "Never print", checks=[{"forbid": "print"}])
    assert "data-trying" in owner.page("records/D-1/")
    assert "[data-trying]" in Path(finders.find("js/hark.js")).read_text()
    run_jobs()
    assert "data-trying" not in owner.page("records/D-1/")
