"""An agent proposes, a person decides, the next agent knows, and the repository keeps it."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import EMAIL, PASSWORD, Instance, chromium, eventually

CONSTRAINT = "Keep the payment provider"
REASON = "The contract runs for another year."
COMMIT = "Add the invoice-preview endpoint"
PROPOSAL = "Previews never reserve an invoice number"
VENTURE = {"venture": "V-001"}


def set_up(page, hark, checkout):
    page.goto(hark.setup_link())
    page.get_by_label("Your name").fill("Test Owner")
    page.get_by_label("Email").fill(EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    page.get_by_label("Project name").fill("Billing")
    page.get_by_role("button", name="Create project").click()
    page.get_by_label("Repository", exact=True).fill(str(checkout.path))
    page.get_by_role("button", name="Link repository").click()


def record_the_constraint(page):
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="New rule").first.click()
    page.get_by_label("The rule").fill(CONSTRAINT)
    page.get_by_label("Why").fill(REASON)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Pin to every brief").click()


def new_token(page, name):
    page.get_by_role("button", name="Team and account").click()
    page.get_by_role("link", name="Connections").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Let it propose and hand off").check()
    page.get_by_role("button", name="Create token").click()
    return page.locator("#new-token").inner_text()


def first_agent_works(hark, token, checkout):
    brief, _ = hark.call(token, "get_agent_brief", **VENTURE, branch="main")
    assert brief["recent_decisions"][0]["rationale"] == REASON
    session = {**VENTURE, "session_id": brief["session_id"]}
    sha = checkout.commit(COMMIT, file="preview.py")
    hark.call(token, "add_journal_entry", **session, kind="ship", title="Previews", evidence=[sha])
    hark.call(token, "add_journal_entry", **session, kind="decision", title=PROPOSAL)
    hark.call(
        token, "end_session", **session, what_i_did="Built it", whats_next="Validate on staging"
    )
    return sha


@pytest.mark.browser
def test_the_loop(tmp_path, checkout):
    hark = Instance(tmp_path)
    with hark.serving(), chromium() as page:
        set_up(page, hark, checkout)
        record_the_constraint(page)
        first = new_token(page, "First agent")
        second = new_token(page, "Second agent")
        sha = first_agent_works(hark, first, checkout)

        brief, text = hark.call(second, "get_agent_brief", **VENTURE)
        assert [(d["title"], d["label"]) for d in brief["recent_decisions"]] == [
            (CONSTRAINT, "Decided")
        ]
        assert (brief["observed"][0]["sha"], brief["observed"][0]["label"]) == (sha, "Observed")
        assert [(s["title"], s["label"]) for s in brief["suggested_next"]] == [
            ("Validate on staging", "Proposed")
        ]
        in_force, _, unreviewed = text.partition("## Unreviewed")
        assert f"[Decided] D-1 {CONSTRAINT}" in in_force
        assert f"[Observed] {sha[:8]}" in in_force
        assert "Suggested next: “Validate on staging”" in unreviewed
        assert PROPOSAL not in f"{brief}{text}"

        page.goto(f"{hark.url}/projects/V-001/review/")
        page.get_by_role("article", name="D-2").get_by_role(
            "button", name="Accept", exact=True
        ).click()
        expect(page.get_by_text("All clear.")).to_be_visible()
        assert f"[Decided] D-2 {PROPOSAL}" in hark.call(second, "get_agent_brief", **VENTURE)[1]

        page.get_by_label("Project", exact=True).get_by_role("link", name="Activity").click()
        page.get_by_role("link", name="Handoffs").click()
        page.get_by_label("Validate on staging").check()
        page.get_by_role("article", name="H-1").get_by_role(
            "button", name="Accept", exact=True
        ).click()
        eventually(lambda: "NX-1 Validate on staging" in checkout.read(".hark/HANDOFF.md"))

    decisions = checkout.read(".hark/DECISIONS.md")
    assert all(each in decisions for each in (CONSTRAINT, REASON, PROPOSAL, "by Test Owner"))
    assert COMMIT in checkout.read(".hark/HANDOFF.md")
    assert CONSTRAINT in checkout.read("AGENTS.md")
    assert hark.run("verify").returncode == 0
    assert "Traceback" not in hark.log.read_text()
