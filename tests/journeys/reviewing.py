"""What the inbox's journeys share."""

from playwright.sync_api import expect

from tests.journeys.harness import sign_in

RECORDS = "/api/v1/projects/V-001/records/"


def propose(hark, kind, title, **fields):
    agent = {"Authorization": f"Bearer {hark.token}"}
    return hark.http.post(
        RECORDS, json={"kind": kind, "title": title, **fields}, headers=agent
    ).json()


def open_inbox(page, hark):
    page.goto(f"{hark.url}/inbox/")
    sign_in(page)
    expect(page.locator("#inbox.scripted")).to_be_visible()
    page.evaluate("window.isTheSamePage = true")


def expect_current(page, title):
    expect(page.locator("#details > :visible").get_by_role("heading")).to_have_text(title)


def look(page):
    """An acceptance that comes sooner after its card is taken for a slip."""
    page.wait_for_timeout(450)


def accept_by_key(page):
    look(page)
    page.keyboard.press("a")
