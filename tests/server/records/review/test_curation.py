"""An agent writes directives, and a reviewer goes through them in one table."""

import re

import pytest

from tests.cast import ok, titles
from tests.server.transfer.imports.samples import adr


@pytest.fixture
def imported(owner, agent):
    files = {f"adr/000{n}-a.md": adr(f"Policy {n}", decision=f"We will do {n}.") for n in (1, 2, 3)}
    owner.accept_batch(agent.import_files(files))


def curate(agent, ref, **more):
    fields = {"directive": f"Obey {ref}.", "applies_when": "Always", "keywords": ["alpha"]} | more
    return agent.call("add_journal_entry", kind="decision", revises=ref, **fields)


def lacking(agent):
    return sorted(
        each["ref"] for each in agent.call("context_list", needs_curation=True)["entries"]
    )


def rows(page):
    return re.findall(r'name="items" value="([^"]+)"', page)


def test_the_prompt_says_how(agent):
    [listed] = [
        each
        for each in ok(agent.rpc("prompts/list"))["result"]["prompts"]
        if each["name"] == "curate"
    ]
    asked = {"name": listed["name"], "arguments": {"venture": "V-001"}}
    [message] = ok(agent.rpc("prompts/get", asked))["result"]["messages"]
    assert all(word in message["content"]["text"] for word in ("V-001", "needs_curation"))
    assert "no such prompt" in agent.rpc("prompts/get", {"name": "other"}).text


def test_which_rules_need_it(owner, agent, imported):
    owner.write("convention", "Squash", directive="Squash before merging.")
    owner.write("note", "No rule")
    assert lacking(agent) == ["D-1", "D-2", "D-3"]
    assert "3 rules lack a directive" in owner.page("rules/")
    owner.accept(curate(agent, "D-1"))
    curate(agent, "D-2")
    assert lacking(agent) == ["D-3"]


def test_the_ticked_rows_are_accepted_at_once_and_undone_in_one_step(owner, agent, imported):
    for ref in ("D-1", "D-2", "D-3"):
        curate(agent, ref)
    page = owner.page("directives/")
    assert page.index("We will do") < page.index("Obey D-1.")
    ticked = rows(page)[:2]
    assert "Accepted D-1, D-2." in owner.submit("directives/", items=ticked).text
    assert [agent.brief().says(f"Obey D-{n}.") for n in (1, 2, 3)] == [True, True, False]
    assert sorted(titles(agent.call("context_search", query="alpha")["entries"])) == sorted(
        agent.read(ref)["title"] for ref in ("D-1", "D-2")
    )

    owner.submit("/inbox/undo/", items=" ".join(ticked))
    assert not agent.brief().says("Obey")
    assert len(rows(owner.page("directives/"))) == 3


@pytest.mark.parametrize("more", [{"title": "Another"}, {"scope_paths": ["a/**"]}])
def test_a_row_that_changes_anything_else_is_reviewed_alone(owner, agent, imported, more):
    record = curate(agent, "D-1", **more)
    assert rows(owner.page("directives/")) == []
    assert "reviewed alone" in owner.submit("directives/", items=f"{record['id']}:2").text
    assert not agent.brief().says("Obey")


def test_a_row_that_was_revised_after_the_page_was_read_is_left(owner, agent, imported):
    curate(agent, "D-1")
    curate(agent, "D-2")
    seen = rows(owner.page("directives/"))
    curate(agent, "D-2", directive="Do as you like.")
    assert "Accepted D-1." in owner.submit("directives/", items=seen).text
    assert not agent.brief().says("Do as you like")


def test_a_small_change_to_a_retired_rule_says_that_it_reinstates_the_rule(owner, agent):
    for ref in ("D-1", "D-2"):
        owner.write("decision", f"Policy {ref}", checks=[{"forbid": f"zq{ref}"}])
        owner.submit(f"records/{ref}/retire/", revision=1)
    curate(agent, "D-1")
    agent.call("add_journal_entry", revises="D-2", except_paths=["a.py"], rationale="It draws")
    assert rows(owner.page("directives/")) == []
    cards = owner.page("review/")
    for ref in ("D-1", "D-2"):
        assert f"{ref} is retired. Accepting this reinstates all of it." in cards
        assert f"zq{ref}" in cards


def test_the_ticked_rows_can_be_rejected(owner, agent, imported):
    curate(agent, "D-1")
    owner.submit("directives/", items=rows(owner.page("directives/")), reject="on")
    assert lacking(agent) == ["D-1", "D-2", "D-3"]
