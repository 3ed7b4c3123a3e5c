"""The pages that change in place, and messages that must be in view, at a phone's size too."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium, sign_in
from tests.journeys.reviewing import accept_by_key, decide, expect_said, open_inbox, press, propose

pytestmark = pytest.mark.browser

PHONE = {"width": 375, "height": 667}


def test_steps_are_typed_one_after_another_and_put_in_order(hark, project):
    def lose_one_step(route):
        if "Offline" in route.request.post_data:
            route.abort()
        else:
            route.continue_()

    with chromium(expected=["ERR_FAILED"], routes={"**/plan/add/**": lose_one_step}) as page:
        page.set_viewport_size(PHONE)
        page.goto(f"{project}plan/")
        sign_in(page)
        titles = page.locator("#next_up .title")
        page.get_by_label("Add a blocker").fill("Half a thought")
        page.get_by_label("Add a step").click()
        page.keyboard.type("Design\nBuild\nShip\n")
        expect(titles).to_have_text(["Design", "Build", "Ship"])
        assert page.locator("#next_up .grow").first.bounding_box()["width"] > 250

        page.get_by_label("Move NX-3 up").click()
        expect(titles).to_have_text(["Design", "Ship", "Build"])
        page.keyboard.press("Enter")
        expect(titles).to_have_text(["Ship", "Design", "Build"])

        page.get_by_label("Mark NX-3 done").dblclick(delay=150)
        expect(titles).to_have_text(["Design", "Build"])
        expect(page.get_by_label("Add a blocker")).to_have_value("Half a thought")
        press(page, "Undo")
        expect(titles).to_have_text(["Ship", "Design", "Build"])
        expect(page.get_by_label("Add a step")).to_have_value("")
        expect(page.get_by_label("Add a blocker")).to_have_value("Half a thought")

        page.get_by_label("Add a step").fill("Offline")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("No answer came from Hark")
        expect(page.get_by_label("Add a step")).to_have_value("Offline")


def test_a_first_rule_is_written_on_one_screen_and_the_checklist_follows(hark, project):
    with chromium() as page:
        page.goto(f"{project}records/new/")
        sign_in(page)
        page.get_by_label("The rule").fill("Use pnpm")
        page.get_by_label("Why").fill("npm rewrites the lockfile.")
        expect(page.locator(".told")).to_contain_text("D-1 Use pnpm\n  Why: npm rewrites")
        expect(page.get_by_role("button", name="Save")).to_be_in_viewport()
        press(page, "Save")
        page.get_by_text("Apply to all projects").click()

        page.goto(project)
        page.get_by_label("Repository").fill("half an address")
        hark.call(hark.token, "get_agent_brief", venture="V-001")
        expect_said(page, "3 of 4 done")
        expect(page.get_by_label("Repository")).to_have_value("half an address")


def test_a_message_is_in_view_wherever_the_page_is(hark, project):
    decide(hark, "Retry twice")
    for number in range(3):
        propose(hark, "note", f"Note {number}", body="A long line.\n" * 60)
    no_uploads = {"**/api/v1/**": lambda route: route.abort()}
    with chromium(expected=["ERR_FAILED"], routes=no_uploads) as page:
        page.set_viewport_size(PHONE)
        open_inbox(page, hark)
        accept_by_key(page)
        page.mouse.wheel(0, 900)
        expect(page.locator("#toast")).to_be_in_viewport()

        page.keyboard.press("r")
        page.keyboard.type("Too long\n")
        expect_said(page, "Rejected N-2")
        press(page, "Undo")
        expect_said(page, "Undone")
        expect(page.locator("#details > :visible [name=reason]")).to_have_value("")

        page.goto(f"{project}settings/")
        press(page, "Make read-only")
        page.mouse.wheel(0, 2000)
        expect(page.get_by_role("status")).to_be_in_viewport()

        press(page, "Allow changes again")
        page.goto(f"{project}imports/")
        file = {"name": "AGENTS.md", "mimeType": "text/plain", "buffer": b"# Style\nUse tabs."}
        page.get_by_label("Files").set_input_files(file)
        press(page, "Upload")
        expect_said(page, "No answer came from Hark")
