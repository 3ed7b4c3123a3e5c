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
