"""What the inbox's cards offer, and how they scroll and page."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium, sign_in
from tests.journeys.reviewing import (
    card,
    decide,
    expect_current,
    expect_said,
    hand_off,
    open_inbox,
    press,
    propose,
)

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("project")]
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
LONG = "\n".join(f"Line {number}" for number in range(120))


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
    for number in range(21):
        propose(hark, "note", f"Note{number}")
    with chromium() as page:
        open_inbox(page, hark)
        page.get_by_role("link", name="Next").click()
        expect(page.locator("#inbox.scripted[data-page='2']")).to_be_visible()
        page.keyboard.press("a")
        assert not page.get_by_text("All clear.").is_visible()
        expect(page.locator("#items li")).to_have_count(20)
        assert "page=" not in page.url


def test_a_corrected_handoffs_lesson_is_promoted_and_that_is_undone(hark):
    hand_off(hark, "Worked", lessons=["Reset the sandbox"])
    hand_off(hark, "Worked, rather", supersedes="H-1")
    with chromium() as page:
        page.goto(f"{hark.url}/projects/V-001/activity/?only=lessons")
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
