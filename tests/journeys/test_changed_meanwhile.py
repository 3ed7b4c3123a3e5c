"""In the inbox, a record changes while its card is open."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium, sign_in
from tests.journeys.reviewing import (
    card,
    decide,
    expect_said,
    look,
    open_inbox,
    press,
    propose,
    read,
)

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("project")]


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
        expect_said(page, "It supersedes D-1")
    assert read(hark, second)["scope_paths"] == ["auth/**"]


def test_the_supersede_form_shows_an_edit_made_meanwhile(hark):
    decide(hark, "Retry twice")
    with chromium(expected=["status of 400"]) as page:
        page.goto(f"{hark.url}/projects/V-001/records/D-1/supersede/")
        sign_in(page)
        page.get_by_label("The rule").fill("Never retry")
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
        expect_said(page, "N-1 has been revised since you selected it")
        page.keyboard.press("a")
        expect(page.get_by_role("alert")).to_contain_text("has changed since revision 1")
    assert [read(hark, each)["status"] for each in notes] == ["candidate"] * 2
