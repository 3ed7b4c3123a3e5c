"""The inbox keeps what a reviewer typed or ticked, through a refusal or a lost connection."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium, sign_in
from tests.journeys.reviewing import (
    expect_said,
    hand_off,
    open_inbox,
    press,
    propose,
    read,
)

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("project")]


def test_text_goes_to_the_full_form_which_outlasts_a_refusal(hark):
    record = propose(hark, "decision", "Use cents")
    with chromium(expected=["status of 400"]) as page:
        open_inbox(page, hark)
        page.keyboard.type("e, always")
        press(page, "Edit every field")
        expect(page.get_by_label("The rule")).to_have_value("Use cents, always")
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
        press(other, "Team and account")
        other.get_by_role("button", name="Sign out").click()
        expect(other.get_by_label("Password")).to_be_visible()
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("You are signed out")
        sign_in(other)
        expect(other.get_by_role("button", name="Team and account")).to_be_visible()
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
        expect(page.get_by_text("Saved H-1.")).to_be_visible()
    brief, text = hark.call(hark.token, "get_agent_brief", venture="V-001")
    assert [each["title"] for each in brief["build_state"]["next_up"]] == ["Ship it"]
    assert ("Fixed refunds" in text, len(brief["conventions"])) == (True, 1)


@pytest.mark.parametrize(("arrives", "words"), [(True, "most likely was"), (False, "not saved")])
def test_a_lost_reply_is_not_called_a_refusal(hark, arrives, words):
    record = propose(hark, "note", "One")

    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    with chromium(expected=["ERR_FAILED"], routes={"**/accept/": lose}) as page:
        open_inbox(page, hark)
        page.keyboard.press("a")
        expect(page.get_by_role("alert")).to_contain_text(words)
    assert read(hark, record)["status"] == ("accepted" if arrives else "candidate")
