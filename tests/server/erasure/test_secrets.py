"""One action replaces a secret everywhere, and says what it did not reach."""

import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from hark.common.text.secrets import ERASED
from hark.common.text.sought import Sought
from hark.server.ops.backups import back_up
from hark.server.ops.kept_copies import new_kept_copy
from tests.cast import exported, ok, run_jobs, titles
from tests.server.erasure.traces import MARKER, traces
from tests.server.transfer.imports.samples import adr, memory

REPLACE = "Replace it in the selected places"


def look(person, secret=MARKER):
    return person.open("find-text/").press("Look for it", secret=secret)


def replace(person, secret=MARKER):
    page = look(person, secret).press(REPLACE)
    run_jobs()
    return page


@pytest.mark.slow
def test_it_goes_from_every_table_byte_and_file_and_the_rules_stay(team, owner, agent, repo):
    session = agent.brief()["session_id"]
    repo.commit(f"Use {MARKER}", file=f"{MARKER}.py")
    owner.sync()
    texts = {name: f"{name} {MARKER}" for name in ("body", "rationale", "key", "scope_area")}
    rule = agent.write("decision", f"Call {MARKER}", keywords=[MARKER], **texts)
    owner.ask(rule, f"Drop {MARKER}")
    owner.accept(rule)
    owner.open("records/D-1/").press("Make it a workspace rule")
    owner.submit("records/WS-D-1/exception/", reason=f"No {MARKER} here")
    owner.reject(agent.write("note", "Other"), reason=f"Not {MARKER.upper()}")
    owner.erase(owner.write("note", "Gone"), reason=f"It held {MARKER}")
    owner.write("next_up", f"Rotate {MARKER}")
    owner.write("note", f"Mine is {MARKER}", personal=True)
    agent.call("close_session", session_id=session, reason=MARKER)
    agent.hand_off("Did it", watch_out_for=f"{MARKER} is live", lessons=[f"Hide {MARKER}"])
    files = {
        f"adr/1-{MARKER}.md": adr("Sign in", more=f"## Notes\n\n{MARKER}"),
        "AGENTS.md": f"## About {MARKER}\n\nAsk first.",
        "a.jsonl": f'{{"id": "a", "body": "Ask \\"{MARKER}\\"", "status": "active"}}',
        "memory/me.md": memory("user", MARKER),
    }
    owner.accept_batch(agent.import_files(files))
    owner.import_files({"AGENTS.md": f"## About {MARKER}\n\nAsk later."})
    assert MARKER in exported(repo)

    with CaptureQueriesContext(connection) as queries:
        page = look(owner)
    assert MARKER not in (str(queries.captured_queries) + page.text).lower()
    after = page.press(REPLACE)
    run_jobs()
    assert f"Replaced in {len(page.choices('places'))} places." in after
    assert "It is in none of the places" in after
    assert traces() == []
    assert MARKER not in exported(repo)
    owner.submit("records/WS-D-1/exception/", lift="")
    assert agent.brief().says(f"Call {ERASED}")
    assert titles(agent.brief()["recent_decisions"]) == ["Sign in", f"Call {ERASED}"]
    assert "The archive is sound" in owner.restore(agent.archive()).text


def test_only_ticked_places_change_and_the_page_says_so(owner, agent):
    for title in ("One", "Two"):
        owner.write("note", f"{title} {MARKER}")
    page = look(owner)
    after = page.press(REPLACE, places=next(iter(page.choices("places"))))
    assert "What is listed below still holds it" in after
    assert sorted(agent.read(ref).says(MARKER) for ref in ("N-1", "N-2")) == [False, True]


def test_a_check_or_a_path_is_removed_and_never_rewritten(owner, agent):
    kept = {"forbid": "print", "paths": ["src/**"]}
    checks = [{"forbid": f"{MARKER}\\.key"}, {"forbid": "eval"}, kept | {"message": MARKER}]
    owner.write("decision", "Keys", scope_paths=[f"{MARKER}/**"], checks=checks)
    page = look(owner)
    said = ["This check is removed", "cover every file", f"The path {ERASED}/** is removed"]
    assert all(words in page for words in said)
    page.press(REPLACE)
    rule = agent.read("D-1")
    assert (rule["checks"], rule.get("scope_paths")) == ([kept | {"message": ERASED}], None)


def test_a_check_that_came_after_the_page_is_not_removed_unannounced(owner, agent):
    owner.write("decision", f"Call {MARKER}")
    page = look(owner)
    owner.write("decision", f"Call {MARKER}", revises="D-1", checks=[{"forbid": MARKER}])
    assert "This check is removed" in page.press(REPLACE)
    assert agent.read("D-1")["checks"]


def test_a_title_that_was_cut_in_the_middle_of_it_loses_that_half(owner, agent):
    agent.hand_off("word " * 58 + MARKER + " and more")
    assert MARKER[:8] in agent.read("H-1")["title"]
    replace(owner)
    assert not agent.read("H-1").says(MARKER[:8])


@pytest.mark.parametrize(("secret", "cause"), [("a b c d e", "at least 6"), ("Erased", "part of")])
def test_a_text_that_would_ruin_others_is_refused(owner, secret, cause):
    assert cause in look(owner, secret)


def test_it_reaches_only_what_the_person_may_see_and_change(team, owner):
    other = team.outsider()
    code = ok(other.api("post", "projects/", {"name": "Theirs"}))["code"]
    ok(other.api("post", f"projects/{code}/records/", {"kind": "note", "title": MARKER}))
    owner.write("note", MARKER, personal=True)
    archived = ok(owner.api("post", "projects/", {"name": "Old"}))["code"]
    ok(owner.api("post", f"projects/{archived}/records/", {"kind": "note", "title": MARKER}))
    owner.submit(f"/projects/{archived}/settings/archive/")
    page = look(team.person("reviewer"))
    assert (page.choices("places"), page.text.count("Note N-1")) == ({}, 1)
    assert "only an owner can erase there" in page
    assert len(look(owner).choices("places")) == 2


def test_the_erase_page_offers_a_promoted_rules_copy(owner, agent):
    owner.write("decision", "Keys", body=MARKER)
    owner.open("records/D-1/").press("Make it a workspace rule")
    page = owner.open("records/D-1/erase/")
    page.press("Erase for good", also=[*page.choices("also")])
    run_jobs()
    assert traces() == []
    assert "/find-text/" in page
    assert "/find-text/" in owner.page("settings/")


def test_harks_own_backups_are_searched_and_deleted(team, owner, settings, tmp_path):
    settings.HARK_DATA_DIR = tmp_path
    back_up(clean := new_kept_copy("before-restore", ".zip"))
    owner.write("note", f"Café {MARKER}")
    back_up(new_kept_copy("before-restore", ".zip"))
    with closing(sqlite3.connect(new_kept_copy("before-migrating", ".sqlite3"))) as copy:
        copy.executescript(f"CREATE TABLE t (a); INSERT INTO t VALUES ('café {MARKER}')")
    reviewer = team.person("reviewer")
    page = look(reviewer)
    assert ("3 backups that Hark made" in page, page.choices("backups")) == (True, {})
    assert page.press(REPLACE, places=[], backups=clean.name).status == 403
    assert "deleted 2 backups" in replace(owner, f"café {MARKER}")
    assert list(clean.parent.iterdir()) == [clean]


@given(st.lists(st.sampled_from(["Sécret7", "SÉCRET 7", "se\u0301cret\\7", "ß", "ﬁ", " ", "a"])))
def test_each_spelling_is_replaced_and_nothing_else_changes(pieces):
    expected = "".join(ERASED if "7" in piece else piece for piece in pieces)
    assert Sought(["sécret7"]).replaced_in("".join(pieces)) == expected


def test_a_form_that_was_open_does_not_put_it_back(owner, agent):
    owner.write("decision", "Sign in", body=f"Use {MARKER}")
    form = owner.open("records/D-1/edit/")
    replace(owner)

    page = form.press("Save", title="Log in")

    assert "A secret has been erased from D-1" in page.text
    assert agent.read("D-1")["body"] == f"Use {ERASED}"


@pytest.mark.parametrize("address", ["/inbox/", "records/D-1/edit/?pending"])
def test_editing_and_accepting_does_not_put_an_erased_secret_back(owner, agent, address):
    agent.write("decision", "Sign in", body=f"Use {MARKER}")
    form = owner.open(address)
    replace(owner)

    page = form.press("Save and accept", title="Log in")

    assert agent.read("D-1")["body"] == f"Use {ERASED}"
    assert "A secret has been erased from D-1" in page.text


def test_a_form_that_was_open_does_not_put_back_a_path(owner, agent):
    owner.write("decision", "Sign in", scope_paths=["src/**", f"{MARKER}/**"])
    form = owner.open("records/D-1/edit/")
    replace(owner)

    page = form.press("Save", title="Log in")

    assert agent.read("D-1")["scope_paths"] == ["src/**"]
    assert "A secret has been erased from D-1" in page.text


def test_a_form_that_another_edit_overtook_does_not_blame_an_erasure(owner):
    owner.write("decision", "Sign in")
    form = owner.open("records/D-1/edit/")
    owner.write("decision", "Sign in", revises="D-1", rationale="Theirs")

    page = form.press("Save", title="").press("Save", title="Log in")

    assert "D-1 has changed since revision 1" in page.text
