"""Reviewing by keyboard, and the first five minutes."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium, eventually, sign_in
from tests.journeys.reviewing import (
    RECORDS,
    accept_by_key,
    expect_current,
    look,
    open_inbox,
    propose,
)

pytestmark = pytest.mark.browser
SUBJECTS = [
    "refunds",
    "exports",
    "logins",
    "avatars",
    "webhooks",
    "search",
    "backups",
    "emails",
    "uploads",
    "imports",
]


def test_twenty_mixed_candidates_take_at_most_twenty_five_keys(hark):
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})
    hark.http.post(RECORDS, json={"kind": "decision", "title": "Keep the payment provider"})
    propose(hark, "note", "Switch the payment provider")
    for number, kind in enumerate(
        ["decision"] * 4 + ["convention"] * 2 + ["non_goal", "blocker", "ship"]
    ):
        propose(hark, kind, f"Rule{number}")
    for subject in SUBJECTS:
        propose(hark, "note" if subject < "m" else "open_question", f"About {subject}")
    pressed = []

    def press(*keys):
        pressed.extend(keys)
        for key in keys:
            accept_by_key(page) if key == "a" else page.keyboard.press(key)

    with chromium() as page:
        open_inbox(page, hark)
        expect(page.locator("#items li")).to_have_count(20)
        press("r", "Enter", "a", "a", "u")
        expect(page.get_by_role("status")).to_have_text("Undone: D-3. It awaits review.")
        expect_current(page, "Rule1")

        propose(hark, "decision", "Rule1, reworded", revises="D-3")
        press("a")
        expect(page.get_by_role("alert")).to_contain_text("D-3 has changed since revision 1")
        expect(page.locator(".overtaken")).to_be_visible()
        press("j")
        expect_current(page, "Rule1, reworded")
        press("a")

        expect_current(page, "Rule7")
        press("e", "!", "Enter", "X", "a")
        expect(page.get_by_role("status")).to_have_text("Accepted 10 reports.")
        press(*"aaaaaa")
        expect(page.get_by_text("All clear.")).to_be_visible()
        eventually(lambda: not hark.http.get(f"{RECORDS}?status=candidate").json()["results"])
        assert page.evaluate("window.isTheSamePage")
    assert len(pressed) <= 25
    records = hark.http.get(f"{RECORDS}?status=all").json()["results"]
    statuses = {each["title"]: each["status"] for each in records}
    assert statuses.pop("Switch the payment provider") == "rejected"
    assert (set(statuses.values()), len(statuses)) == ({"accepted"}, 20)
    assert statuses.keys() >= {"Rule1, reworded", "Rule7!"}


def test_news_arrives_by_itself_and_the_second_judge_loses_nothing(hark):
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})
    with chromium() as page:
        open_inbox(page, hark)
        first = propose(hark, "decision", "Use cents")
        expect_current(page, "Use cents")
        page.keyboard.type("r")
        page.keyboard.type("A careful reason")
        hark.http.post(f"/api/v1/records/{first['id']}/accept/", json={"revision": 1})
        propose(hark, "note", "More news")
        expect(page.locator("#items")).to_contain_text("More news")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("has already accepted")
        expect(page.get_by_role("article", name="D-1").get_by_label("Reason")).to_have_value(
            "A careful reason"
        )

        page.keyboard.type("js")
        expect(page.get_by_role("link", name="Snoozed 1")).to_be_visible()
        page.keyboard.type("u")
        expect_current(page, "More news")
        page.keyboard.type("?")
        expect(page.get_by_role("dialog")).to_contain_text("Snooze for a day")
        page.keyboard.press("Escape")
        page.keyboard.type("/cents\n")
        expect(page.get_by_role("link", name="Use cents")).to_be_visible()
        expect(page.get_by_role("heading", name="Search")).to_be_visible()


def test_haste_never_judges_the_wrong_item(hark):
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})
    first, *_ = (propose(hark, "note", title) for title in ("One", "Two", "Six", "Ten"))
    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.type("aur")
        page.keyboard.type("was a mistake, as we said\n", delay=30)
        expect_current(page, "Two")
        look(page)
        page.get_by_role("button", name="Accept", exact=True).dblclick(delay=30)
        expect(page.get_by_role("status")).to_have_text("Accepted N-2.")
        expect(page.locator("#items li")).to_have_count(2)
    assert (
        hark.http.get(f"/api/v1/records/{first['id']}/").json()["rejection_reason"]
        == "was a mistake, as we said"
    )
    assert len(hark.http.get(f"{RECORDS}?status=candidate").json()["results"]) == 2


def test_without_a_script_every_verdict_is_a_form(hark):
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})
    for title in ("One", "Two"):
        propose(hark, "note", title)
    with chromium(java_script_enabled=False) as page:
        page.goto(f"{hark.url}/inbox/")
        sign_in(page)
        page.get_by_role("link", name="Two N-2").click()
        page.get_by_role("button", name="Accept", exact=True).click()
        expect(page.get_by_text("Accepted N-2.")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        for ref in ("N-1", "N-2"):
            page.get_by_label(f"Select {ref}").check()
        page.get_by_role("button", name="Accept the selected").click()
        expect(page.get_by_text("All clear.")).to_be_visible()
