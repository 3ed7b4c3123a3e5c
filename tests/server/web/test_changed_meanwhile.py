"""A verdict or a form that arrives after its record has changed."""

import html
import re

import pytest

from tests.cast import titles


def form_of(response):
    """The address and the fields of the page's full form, as a browser would send them."""
    tag, inside = re.search(
        r'(<form method="post" class="card".*?>)(.*?)</form>', response.text, re.DOTALL
    ).groups()
    found = re.findall(r'<input [^>]*name="(\w+)" value="(.*?)"', inside)
    found += re.findall(r'<textarea name="(\w+)".*?>\n?(.*?)</textarea>', inside, re.DOTALL)
    action = re.search('action="(.*?)"', tag)
    here = f"{response.request['PATH_INFO']}?{response.request.get('QUERY_STRING', '')}"
    return action[1] if action else here, {name: html.unescape(text) for name, text in found}


@pytest.mark.parametrize("second", ["accept", "reject", "ask"])
def test_an_undo_takes_back_only_the_verdict_that_it_names(team, owner, agent, second):
    record = agent.write("decision", "Use cents")
    owner.accept(record)
    stale = owner.undo_key(record)
    other = team.person("reviewer")
    other.undo(record)
    getattr(other, second)(record, *["Think again"] * (second != "accept"))
    before = owner.read(record)
    for key in (stale, f"{record['id']}:1"):
        if second != "ask" or key == stale:
            assert (
                "Nothing was undone: Test Reviewer" in owner.submit("/inbox/undo/", items=key).text
            )
    assert owner.read(record) == before


def test_a_verdict_is_refused_if_changes_were_asked_for_meanwhile(team, owner, agent):
    note = team.person("reviewer").ask(agent.write("note", "Staging is slow"), "Measure it")
    for form in ("accept", "reject", "amend", "promote"):
        assert "meanwhile asked" in owner.submit(f"records/N-1/{form}/", revision=1).text
    assert "meanwhile asked" in owner.submit("/inbox/accept/", items=f"{note['id']}:1").text
    assert "Accepted N-1" in owner.submit("records/N-1/accept/", revision=1, asked="on").text


def test_the_second_of_two_opposite_proposals_shows_the_first(owner, agent):
    for title in ("Store sessions in Redis", "Store sessions in PostgreSQL, never Redis"):
        agent.write("decision", title)
    second = owner.open("records/D-2/")
    owner.open("records/D-1/").press("Accept")
    assert "Relates to D-1" in owner.page("review/")
    assert "D-1 came into force" in second.press("Accept")
    assert "Accepted D-2" in owner.open("records/D-2/").press("Accept")


@pytest.mark.parametrize("meanwhile", ["revised", "accepted", "rejected"])
def test_a_refused_form_can_be_sent_again(team, owner, agent, meanwhile):
    record = agent.write("decision", "Retry twice", rationale="Flaky", body="One\nTwo")
    address, fields = form_of(owner.browser.get(owner.url("records/D-1/edit/?pending")))
    if meanwhile == "revised":
        agent.write("decision", "Retry twice", revises="D-1", body="Newer details")
    else:
        getattr(team.person("reviewer"), meanwhile[:-2])(record)
    typed = {"rationale": "My reason", "body": "One\r\nTwo"}
    refused = owner.submit(address, **fields | typed)
    assert "Not saved yet" in refused.text
    address, fields = form_of(refused)
    owner.submit(address, **fields)
    now = owner.read(record)
    assert (now["status"], now["rationale"]) == ("accepted", "My reason")
    assert now["body"] == ("Newer details" if meanwhile == "revised" else "One\nTwo")


def test_the_supersede_form_notices_an_edit(owner, agent):
    owner.write("decision", "Retry twice")
    address, fields = form_of(owner.browser.get(owner.url("records/D-1/supersede/")))
    owner.write("decision", "Retry twice", revises="D-1", scope_paths=["pay/**"])
    refused = owner.submit(address, **fields | {"title": "Never retry", "rationale": "It doubles"})
    assert all(each in refused.text for each in ("changed since revision 1", "<ins>pay/**</ins>"))
    address, fields = form_of(refused)
    owner.submit(address, **fields)
    successor = agent.read("D-2")
    assert (successor["title"], successor["scope_paths"]) == ("Never retry", ["pay/**"])


def test_ticked_steps_go_through_the_full_form_and_are_undone_with_it(owner, agent):
    handoff = agent.hand_off("Worked", whats_next="Ship it\nRest")
    page = owner.submit("records/H-1/edit/?pending", carry="", revision=1, next_steps=[0])
    address, fields = form_of(page)
    owner.submit(address, **fields | {"title": "Fixed refunds"})
    brief = agent.brief()
    assert titles(brief["build_state"]["next_up"]) == ["Ship it"]
    assert brief["handoff"]["latest"]["what_i_did"] == "Fixed refunds"
    owner.undo(handoff)
    assert agent.brief()["build_state"]["next_up"] == []
