"""The inbox keeps what a reviewer typed, and each verdict lands on what they saw."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium, sign_in
from tests.journeys.reviewing import RECORDS, expect_current, look, open_inbox, propose

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
LONG = "\n".join(f"Line {number}" for number in range(120))


@pytest.fixture(autouse=True)
def project(hark):
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})


def read(hark, record):
    return hark.http.get(f"/api/v1/records/{record['id']}/").json()


def decide(hark, title, **fields):
    return hark.http.post(RECORDS, json={"kind": "decision", "title": title, **fields}).json()


def hand_off(hark, done, **fields):
    return hark.call(hark.token, "end_session", venture="V-001", what_i_did=done, **fields)[0]


def card(page):
    return page.locator("#details > :visible")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").click()


def expect_said(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)


def test_an_undo_leaves_another_tabs_verdict(hark):
    record = propose(hark, "decision", "Use cents")
    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.press("a")
        expect_said(page, "Accepted D-1.")
        other = page.context.new_page()
        other.goto(record["url"].replace("localhost", "127.0.0.1"))
        press(other, "Undo the last verdict")
        other.locator("summary", has_text="Reject").click()
        other.get_by_label("Reason").fill("Use decimals")
        press(other, "Reject")
        expect_said(other, "Rejected D-1.")
        page.keyboard.press("u")
        expect_said(page, "Nothing was undone")
    assert read(hark, record)["rejection_reason"] == "Use decimals"


@pytest.mark.parametrize("key", ["Escape", "Enter"])
def test_an_edit_outlasts_the_agents_revision_and_moves_to_it(hark, key):
    record = propose(hark, "decision", "Use cents")
    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.type("e, always")
        propose(hark, "decision", "Use cents", revises="D-1", rationale="Floats drift")
        if key == "Escape":
            expect(page.locator(".overtaken")).to_be_visible()
        page.keyboard.press(key)
        press(page, "Move my text to the newer revision")
        expect(card(page)).to_contain_text("Floats drift")
        expect(page.locator("#items li")).to_have_count(1)
        page.keyboard.press("Enter")
        expect_said(page, "with your changes")
    now = read(hark, record)
    assert (now["title"], now["rationale"]) == ("Use cents, always", "Floats drift")


def test_text_goes_to_the_full_form_which_outlasts_a_refusal(hark):
    record = propose(hark, "decision", "Use cents")
    with chromium(expected=["status of 400"]) as page:
        open_inbox(page, hark)
        page.keyboard.type("e, always")
        press(page, "Edit every field")
        expect(page.get_by_label("Title")).to_have_value("Use cents, always")
        propose(hark, "decision", "Use cents", revises="D-1", rationale="Floats drift")
        press(page, "Save and accept")
        expect(page.get_by_role("alert").locator("ins")).to_have_text("Floats drift")
        press(page, "Save and accept")
        expect(page.get_by_text("D-1 is in force.")).to_be_visible()
    now = read(hark, record)
    assert (now["title"], now["rationale"]) == ("Use cents, always", "Floats drift")


def test_a_tab_that_was_signed_out_says_so_and_carries_on(hark):
    record = propose(hark, "decision", "Use cents")
    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.type("rUse decimals")
        other = page.context.new_page()
        other.goto(f"{hark.url}/inbox/")
        other.get_by_role("button", name="Sign out").click()
        expect(other.get_by_label("Password")).to_be_visible()
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("You are signed out")
        sign_in(other)
        expect(other.get_by_role("button", name="Sign out")).to_be_visible()
        press(page, "Reject")
        expect_said(page, "Rejected D-1.")
    assert read(hark, record)["rejection_reason"] == "Use decimals"


def test_ticked_steps_outlast_a_promotion_and_an_edit(hark):
    hand_off(hark, "Worked", whats_next="Ship it\nRest", lessons=["Reset the sandbox"])
    with chromium() as page:
        page.goto(f"{hark.url}/projects/V-001/records/H-1/")
        sign_in(page)
        page.get_by_label("Ship it").check()
        page.get_by_role("button", name="Make it a convention").dblclick()
        expect(page.get_by_role("link", name="Now C-1")).to_be_visible()
        expect(page.get_by_label("Ship it")).to_be_checked()
        press(page, "Edit and accept")
        page.get_by_label("Title").fill("Fixed refunds")
        press(page, "Save and accept")
        expect(page.get_by_text("H-1 is in force.")).to_be_visible()
    brief, text = hark.call(hark.token, "get_agent_brief", venture="V-001")
    assert [each["title"] for each in brief["build_state"]["next_up"]] == ["Ship it"]
    assert ("Fixed refunds" in text, len(brief["conventions"])) == (True, 1)


@pytest.mark.parametrize("keys", ["a", "aa"])
def test_the_second_of_two_opposites_shows_the_first(hark, keys):
    propose(hark, "decision", "Store sessions in Redis", scope_paths=["auth/**"])
    second = propose(hark, "decision", "Store sessions in PostgreSQL, never Redis")
    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.type(keys)
        expect(card(page).get_by_role("region", name="D-2 beside D-1")).to_be_visible()
        assert read(hark, second)["status"] == "candidate"
        look(page)
        look(page)  # the rules beside it have changed too
        press(page, "Accept, and supersede D-1")
        expect_said(page, "D-1 is superseded")
    assert read(hark, second)["scope_paths"] == ["auth/**"]


def test_the_supersede_form_shows_an_edit_made_meanwhile(hark):
    decide(hark, "Retry twice")
    with chromium(expected=["status of 400"]) as page:
        page.goto(f"{hark.url}/projects/V-001/records/D-1/supersede/")
        sign_in(page)
        page.get_by_label("Title").fill("Never retry")
        page.get_by_label("Why", exact=True).fill("It doubles charges")
        decide(hark, "Retry twice, by law", revises="D-1")
        press(page, "Save")
        expect(page.get_by_role("alert").locator("ins")).to_have_text(", by law")
        press(page, "Save")
        expect(page.get_by_text("D-2 is in force.")).to_be_visible()


def test_a_ticked_report_that_is_revised_says_so_and_is_not_accepted(hark):
    notes = [propose(hark, "note", title) for title in ("One", "Two")]
    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.type("xj")
        propose(hark, "note", "Unseen", revises="N-1")
        expect_said(page, "N-1 has been revised since you ticked it")
        page.keyboard.press("a")
        expect(page.get_by_role("alert")).to_contain_text("has changed since revision 1")
    assert [read(hark, each)["status"] for each in notes] == ["candidate"] * 2


def test_a_long_card_scrolls_by_key_and_the_next_opens_at_its_top(hark):
    for title in ("One", "Two"):
        propose(hark, "note", title, body=LONG)
    with chromium() as page:
        open_inbox(page, hark)
        details = page.locator("#details")
        page.keyboard.press("PageDown")
        assert (details.evaluate("e => e.scrollTop") > 300, page.evaluate("scrollY")) == (True, 0)
        page.keyboard.press("a")
        expect_said(page, "Accepted N-1.")
        expect(card(page).get_by_role("heading")).to_be_in_viewport()
        toast = page.locator("#toast").bounding_box()
        assert toast["x"] + toast["width"] < details.bounding_box()["x"]


def test_on_a_phone_the_undo_covers_nothing_and_names_no_key(hark):
    for title in ("One", "Two"):
        propose(hark, "note", title, body=LONG if title == "One" else "")
    with chromium(**PHONE) as page:
        open_inbox(page, hark)
        page.get_by_role("button", name="Accept", exact=True).tap()
        expect_said(page, "Accepted N-1.")
        expect(card(page).get_by_role("heading")).to_be_in_viewport()
        expect(page.get_by_role("button", name="Undo")).to_be_in_viewport()
        toast = page.locator("#toast").bounding_box()
        assert toast["y"] + toast["height"] <= card(page).bounding_box()["y"]
        expect(page.locator("#toast kbd")).to_be_hidden()


def test_clearing_the_second_page_leads_to_the_first(hark):
    for number in range(31):
        propose(hark, "note", f"Note{number}")
    with chromium() as page:
        open_inbox(page, hark)
        page.get_by_role("link", name="Next").click()
        expect(page.locator("#inbox.scripted[data-page='2']")).to_be_visible()
        page.keyboard.press("a")
        assert not page.get_by_text("All clear.").is_visible()
        expect(page.locator("#items li")).to_have_count(30)
        assert "page=" not in page.url


@pytest.mark.parametrize(("arrives", "words"), [(True, "most likely was"), (False, "not saved")])
def test_a_lost_reply_is_not_called_a_refusal(hark, arrives, words):
    record = propose(hark, "note", "One")

    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    with chromium(expected=["ERR_FAILED"]) as page:
        open_inbox(page, hark)
        page.route("**/accept/", lose)
        page.keyboard.press("a")
        expect(page.get_by_role("alert")).to_contain_text(words)
    assert read(hark, record)["status"] == ("accepted" if arrives else "candidate")


def test_a_corrected_handoffs_lesson_is_promoted_and_that_is_undone(hark):
    hand_off(hark, "Worked", lessons=["Reset the sandbox"])
    hand_off(hark, "Worked, rather", supersedes="H-1")
    with chromium() as page:
        page.goto(f"{hark.url}/projects/V-001/lessons/")
        sign_in(page)
        press(page, "Make it a convention")
        press(page, "Undo")
        expect(page.get_by_role("button", name="Make it a convention")).to_be_visible()
        page.goto(f"{hark.url}/inbox/")
        expect(page.get_by_text("All clear.")).to_be_visible()


def test_an_unrelated_rule_has_no_supersede_button(hark):
    decide(hark, "Log in JSON", scope_paths=["pay/**"])
    propose(hark, "decision", "Store money as decimals", scope_paths=["pay/**"])
    with chromium() as page:
        open_inbox(page, hark)
        expect_current(page, "Store money as decimals")
        expect(card(page)).to_contain_text("Relates to D-1")
        expect(page.get_by_role("button", name="supersede")).to_have_count(0)
