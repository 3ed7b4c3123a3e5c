"""A team changes its rules in pull requests, and laptop, CI and files agree at every step."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.forge import TOKEN
from tests.journeys.harness import chromium, eventually, sign_in
from tests.machine import Machine
from tests.server.transfer.imports.samples import INSTRUCTIONS, adr

pytestmark = [pytest.mark.browser, pytest.mark.exhaustive]

API = "/api/v1/projects/V-001/"
RECORD = "docs/adr/0001-language.md"
CHECKS = ".hark/checks.json"


def test_merged_changes_are_accepted_one_by_one(hark, project, forge, checkout, tmp_path):
    laptop, ci = (Machine(tmp_path / name, checkout.path) for name in ("laptop", "ci"))

    def merge(number, title, files):
        sha = checkout.commit_all(title, files)
        forge.close_pull(number, title, merge_commit_sha=sha)
        checkout.git("pull", "--no-rebase", "--no-edit", "origin", "main")
        checkout.git("push", "origin", "main")
        hark.http.post(f"{API}repo/sync/")

    def wait_for_the_export(name, has):
        def is_there():
            checkout.git("pull", "--no-rebase", "--no-edit", "origin", "main")
            return (checkout.path / name).exists() and has(checkout.read(name))

        eventually(is_there)

    def open_the_card(text):
        eventually(lambda: text in hark.http.get(f"{project}review/").text)
        page.goto(f"{project}review/")
        expect(page.locator(".scripted article")).to_contain_text(text)

    def accept():
        page.keyboard.press("a")
        expect(page.get_by_text("Accepted ").first).to_be_visible()

    def brief():
        return laptop.hark("brief", "--task", "Which language, and which indentation?")

    def findings():
        checkout.write({"tool.py": "print(1)\n"})
        reports = [each.json("check", "--base", "origin/main") for each in (laptop, ci)]
        Path(checkout.path, "tool.py").unlink()
        return [[finding["ref"] for finding in report["findings"]] for report in reports]

    laptop.sign_in(hark.url, hark.token)
    laptop.join("V-001")
    java = adr("Language", decision="We write Java.")
    checkout.commit_all("Add our rules", {RECORD: java, "AGENTS.md": INSTRUCTIONS})
    checkout.git("push", "origin", "main")
    link = {"location": forge.url, "token": TOKEN, "forge": "github", "export_branch": "main"}
    assert hark.http.put(f"{API}repo/", json=link).is_success
    wait_for_the_export(".hark/DECISIONS.md", bool)

    with chromium() as page:
        page.goto(f"{project}imports/")
        sign_in(page)
        page.get_by_role("button", name="Import from the repository").click()
        page.get_by_role("button", name="Accept what is selected").click()
        wait_for_the_export(".hark/DECISIONS.md", lambda text: "We write Java." in text)

        merge(1, "Move to Go", {RECORD: java.replace("Java", "Go")})
        open_the_card("Move to Go")
        expect(page.get_by_role("link", name="Pull request 1")).to_have_attribute(
            "href", f"{forge.site}/acme/shop/pull/1"
        )
        assert "D-1 Language (the repository has since changed it" in brief()
        assert "We write Java." in brief()
        assert "We write Java." in checkout.read(".hark/DECISIONS.md")
        accept()
        wait_for_the_export(".hark/DECISIONS.md", lambda text: "We write Go." in text)
        assert ("We write Go." in brief(), "since changed" in brief()) == (True, False)

        spaces = checkout.read("AGENTS.md").replace("with tabs", "with spaces")
        merge(2, "Indent with spaces", {"AGENTS.md": spaces})
        open_the_card("Indent with spaces")
        assert "tabs" not in brief()
        accept()
        wait_for_the_export(".hark/DECISIONS.md", lambda text: "with spaces" in text)
        assert "tabs" not in brief() + checkout.read("AGENTS.md")

        rule = {"kind": "decision", "title": "Never print", "checks": [{"forbid": r"print\("}]}
        hark.http.post(f"{API}records/", json=rule)
        wait_for_the_export(CHECKS, lambda text: "print" in text)
        weakened = json.loads(checkout.read(CHECKS))
        weakened["rules"][0]["checks"][0]["except_paths"] = ["tool.py"]
        checkout.write({CHECKS: json.dumps(weakened)})
        assert "takes effect once it is merged, and a reviewer accepts it" in ci.hark("check")
        merge(3, "Let the tool print", {})
        open_the_card("by hand in .hark/checks.json")
        assert findings() == [["D-2"], ["D-2"]]
        accept()
        wait_for_the_export(CHECKS, lambda text: "tool.py" in text and "\n" in text.strip())
        assert findings() == [[], []]
