"""A reviewer and an agent reply to each other, in Chromium and through the real hook."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium
from tests.journeys.reviewing import accept_by_key, expect_current, open_inbox, propose
from tests.machine import Machine

pytestmark = pytest.mark.browser
ASKED = "Nearly: cap at 3 retries."


def test_an_agent_is_asked_for_changes_and_makes_them(hark, checkout, tmp_path):
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})
    machine = Machine(tmp_path / "home", checkout.path)
    machine.sign_in(hark.url, hark.token)
    machine.join("V-001")
    machine.hark("propose", "Retry webhooks 10 times", "--why=Receivers are flaky")
    propose(hark, "open_question", "Which currency do refunds use?")

    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.type("fA slip\nu")
        expect(page.get_by_role("status")).to_have_text("Undone: D-1. It awaits review.")
        page.keyboard.type("f")
        page.get_by_role("article", name="D-1").get_by_label("What should change").fill(ASKED)
        page.keyboard.type("\nnThat of the invoice.\n")
        expect(page.get_by_role("status")).to_have_text("Answered Q-1.")
        expect(page.get_by_text("All clear.")).to_be_visible()
        page.get_by_role("link", name="Changes requested 1").click()
        expect(page.get_by_role("article")).to_contain_text(ASKED)
        page.go_back()

        told = machine.conversation().start()
        assert (ASKED in told, "That of the invoice." in told, "A slip" in told) == (
            True,
            True,
            False,
        )
        hark.call(
            hark.token,
            "add_journal_entry",
            venture="V-001",
            kind="decision",
            revises="D-1",
            title="Retry webhooks 3 times",
        )
        expect_current(page, "Retry webhooks 3 times")
        remark = page.get_by_role("region", name="Remark 1 on D-1")
        expect(remark).to_contain_text(ASKED)
        expect(remark.locator("del")).to_have_text("10")
        expect(remark.locator("ins")).to_have_text("3")
        accept_by_key(page)
        expect(page.get_by_role("status")).to_have_text("Accepted D-1.")

    told = machine.conversation(name="two").start()
    assert ("[Decided] D-1 Retry webhooks 3 times" in told, ASKED in told) == (True, False)
