"""The manual's commands run, and print what it shows."""

import re

import pytest
from playwright.sync_api import expect

from hark.client.cli.reference import reference
from tests.journeys.harness import OWNER, Instance, chromium, new_token, sign_in
from tests.machine import Machine
from tests.manual import DOCS, Terminal, blocks, commands, shows

GUIDES = ["connecting", "telling", "reviewing", "plan", "repositories", "checks", "importing"]


def log_in(terminal, page, command, example):
    with terminal.start(command) as process:
        first_line = process.stdout.readline()
        page.goto(re.search(r"http\S+", first_line)[0])
        page.get_by_role("button", name="Connect").click()
        assert shows(example, first_line + process.stdout.read(), terminal.url)


@pytest.mark.browser
def test_the_tutorial(hark, tmp_path):
    machine = Machine(tmp_path / "home", tmp_path)
    machine.write(".claude/settings.json", "{}")
    terminal = Terminal(machine, hark.url)
    login, create, commit, init, brief, *checking = commands("tutorial.md")
    rule, notice, refusal = blocks("tutorial.md", "text")
    pattern, message = re.search(
        r"(?s)Enter\s`(.*?)`.*?`(.*?)`", (DOCS / "tutorial.md").read_text()
    ).groups()

    with chromium() as page:
        page.goto(hark.url)
        sign_in(page)
        page.get_by_label("Project name").fill("Shop")
        page.get_by_role("button", name="Create project").click()
        log_in(terminal, page, *login)
        terminal.follow(*create)
        machine.folder = machine.home / "shop"
        terminal.follow(*commit)
        terminal.follow(*init)

        first = machine.conversation()
        first.start()
        answer = first.say(rule.strip()).notice
        assert shows(notice, f"{answer}\n", hark.url)
        page.goto(re.search(r"http\S+", answer)[0])
        page.get_by_role("button", name="Accept", exact=True).click()
        expect(page.get_by_text("Accepted C-1.")).to_be_visible()
        terminal.follow(*brief)

        page.get_by_role("link", name="Add a check").click()
        page.get_by_label("Pattern", exact=True).fill(pattern)
        page.get_by_label("Message").fill(message)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Add no line that matches").first).to_be_visible()

    second = machine.conversation("gemini", "two")
    second.start()
    edit = {"file_path": str(machine.folder / "tax.py"), "content": "rate = float(20)\n"}
    assert second.before_tool("write_file", edit).startswith(refusal)
    assert refusal in (DOCS.parent / "README.md").read_text()
    for command in checking:
        terminal.follow(*command)


@pytest.mark.slow
def test_the_guides(tmp_path):
    hark = Instance(tmp_path, **OWNER)
    with hark.serving("--demo"), hark.signed_in() as owner:
        machine = Machine(tmp_path / "home", hark.data / "demo-repository")
        machine.sign_in(hark.url, new_token(owner))
        machine.hark("init", "--harness", "claude-code", "--yes")
        for guide in GUIDES:
            assert commands(f"{guide}.md"), guide
            for command in commands(f"{guide}.md"):
                Terminal(machine, hark.url).follow(*command)


def test_the_command_lines_reference_is_current():
    assert (DOCS / "cli.md").read_text().strip() == reference(), "Run `make docs`."


def test_every_link_leads_somewhere():
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page.name, path, anchor)
