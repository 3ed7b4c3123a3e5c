"""What a person types is stored whole, or comes back to them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.text.globs import split_list

LONG = "Log the whole request when it fails. " * 9 + "but NEVER in production"


@pytest.mark.parametrize(
    "path", ["records/new/", "records/D-1/edit/", "review/", "start/", "settings/", "/account/"]
)
def test_no_box_cuts_what_is_pasted(owner, agent, path):
    agent.write("decision", "Log failures")
    assert "maxlength" not in owner.open(path)


def test_a_directive_past_its_limit_comes_back_whole(owner):
    refused = owner.open("records/new/").press("Save", title="Logs", directive=LONG)
    assert f"at most 300 characters (it has {len(LONG)})" in refused
    assert LONG in refused


def test_switching_the_kind_keeps_the_text_even_where_that_kind_has_no_box(owner, agent):
    owner.write("phase", "Beta")
    form = owner.open("records/new/?kind=feature")
    form = form.press("Idea", title="Use cents", body="Floats drift", scope_paths="a\nb")
    form = form.press("Phase")
    assert "Takes the place of" in form
    form.press("Blocker").press("Save")
    blocker = agent.read("B-1")
    assert (blocker["title"], blocker["body"]) == ("Use cents", "Floats drift")
    assert blocker["scope_paths"] == ["a", "b"]


def test_a_list_on_one_line_is_stored_as_a_list(owner, agent):
    owner.open("records/new/").press(
        "Save", title="Log", scope_paths="api/**, web/**\nMakefile, setup.py"
    )
    owner.open("records/D-1/checks/new/").press("Save", pattern="x", except_paths="a/*,b/*")
    rule = agent.read("D-1")
    assert rule["scope_paths"] == ["api/**", "web/**", "Makefile", "setup.py"]
    assert rule["checks"] == [{"forbid": "x", "except_paths": ["a/*", "b/*"]}]
    sent = agent.write("note", "Two", scope_paths=["src/{a,b}/**; docs/a.md", "one,name.md"])
    assert sent["scope_paths"] == ["src/{a,b}/**", "docs/a.md", "one,name.md"]


@given(st.lists(st.from_regex(r"[a-c]{1,3}(/\{a,b\}|/\*\*|\.py)?", fullmatch=True), unique=True))
def test_globs_are_read_back_as_hark_prints_them(globs):
    assert split_list(", ".join(globs)) == globs


@pytest.mark.parametrize("has_signed_in_again", [False, True])
def test_a_form_that_outlived_its_sign_in_leads_back_to_its_page(owner, has_signed_in_again):
    page = f"http://testserver{owner.url('activity/?only=handoffs')}"
    if has_signed_in_again:
        owner.browser.handler.enforce_csrf_checks = True
    else:
        owner.browser.logout()
    headers = {"Referer": page, "Accept": "text/html"}
    response = owner.browser.post(owner.url("records/H-1/reject/"), headers=headers)
    assert (response.url, "hark_unsaved" in response.cookies) == (page, True)
    headers["Referer"] = "http://elsewhere.example/"
    response = owner.browser.post(owner.url("records/H-1/reject/"), headers=headers)
    assert "elsewhere" not in response.get("Location", "")


@pytest.mark.parametrize("typed", ["api/** web/**", "api/, web/"])
def test_paths_in_one_item_are_taken_apart(typed, agent):
    agent.write("decision", "Keep it", scope_paths=[typed])

    assert len(agent.read("D-1")["scope_paths"]) == 2


def test_a_check_that_has_moved_up_meanwhile_can_still_be_saved(owner, agent):
    owner.write("decision", "Keep it", checks=[{"forbid": "one"}, {"forbid": "two"}])
    form = owner.open("records/D-1/checks/2/")
    owner.open("records/D-1/checks/1/").press("Remove")

    form.press("Save", message="Not two").press("Save")

    assert agent.read("D-1")["checks"] == [{"forbid": "two", "message": "Not two"}]
