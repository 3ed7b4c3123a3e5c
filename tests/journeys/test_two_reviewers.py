"""Two reviewers and an agent act at random, each reviewer on a page that may be out of date."""

import random
import re
from itertools import count

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import PASSWORD, chromium, eventually
from tests.journeys.reviewing import RECORDS, look, open_inbox, propose

pytestmark = pytest.mark.browser
MARKS = count()
VALUES = "all => all.map(field => field.value)"
# So that a test can wait until a verdict has been answered, and the list read again
COUNT_REQUESTS = """() => {
  const send = fetch;
  window.openRequests = 0;
  window.fetch = async (...all) => {
    openRequests++;
    try {
      const reply = await send(...all);
      await reply.clone().text();
      return reply;
    } finally {
      setTimeout(() => openRequests--, 40);
    }
  };
}"""


def mark():
    return f"mark{next(MARKS)}x"


class Reviewer:
    def __init__(self, page, name):
        self.page = page
        self.name = name
        self.drafts = set()  # typed on cards that they have not judged
        self.sent = set()
        self.has_judged = False  # at any time, since a later undo may take every verdict back
        self.seen = set()  # the titles on the cards at their verdicts
        page.evaluate(COUNT_REQUESTS)

    def act(self, chance):
        """Return the text that Hark took with a verdict, if any."""
        page = self.page
        card = page.locator("#details > :visible")
        key = chance.choice("aarrffnejjuu")
        if not card.count() and key != "u":
            return None
        if key in "ju":
            return self.press(key)
        text = None
        if key != "a":
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.type") != "text":
                return None
            self.drafts.add(text := mark())
            page.keyboard.type(f" {text}")
            if chance.random() < 0.3:
                return self.press("Escape")
        self.seen.add(card.locator(".headline").inner_text())
        on_it = str(card.locator("input, textarea").evaluate_all(VALUES))
        pane = page.locator(f"#details > [data-item='{card.get_attribute('data-item')}']")
        if not text:
            look(page)
        self.press("Enter" if text else "a")
        discard = card.get_by_role("button", name="Discard my text, and go on")
        if discard.count():
            self.drafts = {each for each in self.drafts if each == text or each not in on_it}
            discard.focus()
            self.press("Enter")
        if pane.count():  # it was refused
            return None
        self.drafts = {each for each in self.drafts if each not in on_it}
        return text

    def press(self, key):
        self.page.keyboard.press(key)
        eventually(lambda: self.page.evaluate("openRequests === 0"))
        self.page.evaluate("document.activeElement.blur()")

    def on_the_page(self):
        return str(self.page.locator("#details :is(input, textarea)").evaluate_all(VALUES))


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
    workspace = hark.http.get("/api/v1/projects/V-001/").json()["workspace_id"]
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
    expect(page.get_by_role("button", name="Team and account")).to_be_visible()


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.exhaustive)])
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
        people = [Reviewer(page, "owner"), Reviewer(other, "Second")]

        records = histories(hark)
        for _ in range(45):
            if chance.random() < 0.3:
                old = chance.choice([*records, *({"kind": kind, "ref": ""} for kind in kinds)])
                propose(hark, old["kind"], mark(), revises=old["ref"])
                records = histories(hark)
                continue
            one, bystander = chance.sample(people, 2)
            before = verdicts_by(bystander.name, records)
            comments = set(re.findall(r"'(?:requested_changes|answer)': '(.*?)'", str(records)))
            taken = one.act(chance)
            records = histories(hark)
            assert verdicts_by(bystander.name, records) == before
            one.has_judged |= bool(verdicts_by(one.name, records))
            assert all(each in str(records) for each in comments & bystander.sent)
            if taken:
                assert taken in str(records)
                one.sent.add(taken)
            assert {each for each in one.drafts if each not in one.on_the_page()} == set()

    assert any(person.has_judged for person in people)
    for person in people:
        judged = verdicts_by(person.name, records)
        assert person.has_judged or person.sent
        for ref, number, *_ in judged:
            [record] = [each for each in records if each["ref"] == ref]
            [revision] = [each for each in record["history"] if each["revision"] == number]
            assert revision["title"].split()[0] in {title.split()[0] for title in person.seen}
