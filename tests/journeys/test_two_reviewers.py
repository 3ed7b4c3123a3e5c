"""Two reviewers and an agent act at random, each reviewer on a page that may be out of date."""

import random
import re
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.cast import exhaustive
from tests.journeys.harness import PASSWORD, chromium
from tests.journeys.reviewing import RECORDS, open_inbox, propose

pytestmark = pytest.mark.browser
MARKS = count()
ON_THE_PAGE = "[...document.querySelectorAll('#details :is(input, textarea)')].map(e => e.value)"
# Every verdict's request has been answered, and the list read again.
COUNT_REQUESTS = """{ const send = fetch; window.open_requests = 0; window.fetch = async (...all) => {
    open_requests++; try { const reply = await send(...all); await reply.clone().text(); return reply; }
    finally { setTimeout(() => open_requests--, 40); } } }"""


def mark():
    return f"mark{next(MARKS)}x"


class Reviewer:
    def __init__(self, page, name, hark):
        self.page = page
        self.name = name
        self.hark = hark
        self.typed = set()
        self.seen = set()  # titles that were on the card at one of their verdicts

    def act(self, chance):
        page = self.page
        card = page.locator("#details > :visible")
        key = chance.choice("aarrffnejjuu")
        if not card.count() and key != "u":
            return
        if key in "rfne":
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.type") == "text":
                self.typed.add(text := mark())
                page.keyboard.type(f" {text}")
                is_sent = chance.random() < 0.7
                self.seen |= {card.locator(".headline").inner_text()} if is_sent else set()
                page.keyboard.press("Enter" if is_sent else "Escape")
        else:
            self.seen |= {card.locator(".headline").inner_text()} if key == "a" else set()
            page.keyboard.press(key)
        page.wait_for_function("() => open_requests === 0")
        page.evaluate("document.activeElement.blur()")


def histories(hark):
    records = hark.http.get(f"{RECORDS}?status=all").json()["results"]
    return [hark.http.get(f"/api/v1/records/{each['id']}/").json() for each in records]


def verdicts_by(name, records):
    return {
        (record["ref"], each["revision"], each["acceptance"], each.get("rejection_reason"))
        for record in records
        for each in record["history"]
        if name in (each["provenance"].get("accepted_by"), each["provenance"].get("rejected_by"))
    }


def invite_reviewer(hark, page):
    [workspace] = {
        each["workspace_id"] for each in [hark.http.get("/api/v1/projects/V-001/").json()]
    }
    hark.http.post(f"/workspaces/{workspace}/invite/", data={"role": "reviewer"})
    page.goto(
        re.search(r"http\S+/invitations/[\w.-]+/", hark.http.get(f"/workspaces/{workspace}/").text)[
            0
        ]
    )
    page.get_by_role("link", name="Create an account").click()
    page.get_by_label("Your name").fill("Second")
    page.get_by_label("Email").fill("second@example.com")
    page.get_by_label("Password").first.fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


@pytest.mark.parametrize("seed", [1, 2, *exhaustive(range(3, 12))])
def test_no_verdict_lands_unseen_and_no_text_is_lost(hark, seed):
    chance = random.Random(seed)
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})
    kinds = ["decision", "note", "open_question"]
    for kind in kinds:
        propose(hark, kind, mark())

    with chromium() as page:
        other = page.context.browser.new_page()
        open_inbox(page, hark)
        invite_reviewer(hark, other)
        other.goto(f"{hark.url}/inbox/")
        people = [Reviewer(page, "owner", hark), Reviewer(other, "Second", hark)]
        for each in people:
            each.page.evaluate(COUNT_REQUESTS)

        records = histories(hark)
        for _ in range(45):
            if chance.random() < 0.3:
                old = chance.choice([*records, *({"kind": kind, "ref": ""} for kind in kinds)])
                propose(hark, old["kind"], mark(), revises=old["ref"])
                records = histories(hark)
                continue
            one, bystander = chance.sample(people, 2)
            before = verdicts_by(bystander.name, records)
            asked = {m for m in bystander.typed if m in str(records)}
            one.act(chance)
            records = histories(hark)
            assert verdicts_by(bystander.name, records) == before
            assert all(text in str(records) for text in asked)
            one.sent = getattr(one, "sent", set()) | {m for m in one.typed if m in str(records)}
            kept = str(one.page.evaluate(ON_THE_PAGE))
            assert {text for text in one.typed - one.sent if text not in kept} == set()

    for person in people:
        judged = verdicts_by(person.name, records)
        assert judged
        for ref, number, *_ in judged:
            [record] = [each for each in records if each["ref"] == ref]
            [revision] = [each for each in record["history"] if each["revision"] == number]
            assert revision["title"].split()[0] in {title.split()[0] for title in person.seen}
