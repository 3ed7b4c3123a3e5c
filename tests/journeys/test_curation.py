"""Fifty directives are reviewed on one page, and taken back in one step."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import OWNER, Instance, chromium, new_token, sign_in

pytestmark = pytest.mark.browser
RECORDS = "/api/v1/projects/V-001/records/"


@pytest.mark.exhaustive
def test_fifty_rows_are_accepted_at_once_and_undone_at_once(tmp_path):
    hark = Instance(tmp_path, **OWNER)
    with hark.serving(), hark.signed_in() as http, chromium() as page:
        http.post("/api/v1/projects/", json={"name": "Billing"})
        agent = {"Authorization": f"Bearer {new_token(http)}"}
        for number in range(1, 51):
            http.post(RECORDS, json={"kind": "decision", "title": f"Policy {number}"})
            curated = {"kind": "decision", "revises": f"D-{number}", "directive": f"Do {number}."}
            http.post(RECORDS, json=curated, headers=agent)

        def directives():
            rules = http.get(RECORDS, params={"limit": 50}).json()["results"]
            return sum("directive" in rule for rule in rules)

        page.goto(f"{hark.url}/inbox/")
        sign_in(page)
        page.get_by_role("link", name="directives").first.click()
        expect(page.locator("table.curation tbody tr")).to_have_count(50)
        page.get_by_label("Select all").check()
        page.get_by_role("button", name="Accept the selected rows").dblclick()
        expect(page.get_by_text("No directives are waiting.")).to_be_visible()
        assert directives() == 50

        page.get_by_role("button", name="Undo").click()
        expect(page.locator("table.curation tbody tr")).to_have_count(50)
        assert directives() == 0
