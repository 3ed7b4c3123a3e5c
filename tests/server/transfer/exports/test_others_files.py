"""An export destroys nobody's text, and follows the checkout."""

import re

import pytest

from hark.common.formats.agents_md import with_block
from hark.server.projects.models import Project
from hark.server.transfer.exports.models import ExportedFile
from tests.cast import exported, later, ok, run_jobs, titles

DECISIONS = ".hark/DECISIONS.md"
BY_HAND = "# Our decisions\n\nWe keep the monolith.\n"


def others_export(owner, agent, code=None):
    """Another project's file. With `code`, as another server's project of that code wrote it."""
    other = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    rule = {"kind": "convention", "title": "Use tabs", "body": "Everywhere."}
    ok(owner.api("post", f"projects/{other}/records/", rule))
    files = ok(agent.api("get", f"projects/{other}/files/"))["files"]
    return {name: text.replace(other, code or other) for name, text in files.items()}


def choose(owner, choice):
    checksum = re.search(r'name="checksum" value="(\w+)"', owner.page())[1]
    owner.submit("settings/held/", file=DECISIONS, checksum=checksum, **choice)
    run_jobs()


def proposed(agent):
    return titles(agent.call("list_candidates")["entries"])


@pytest.mark.parametrize(
    ("whose", "reason", "imported"),
    [
        ("a person", "Hark did not write it", f"The earlier {DECISIONS}"),
        ("another project", "it was written for another project, V-", "Use tabs"),
        ("another server", "or by another Hark server", "Use tabs"),
    ],
)
@pytest.mark.many_cases
def test_a_foreign_file_is_held_until_an_owner_chooses(
    owner, agent, checkout, whose, reason, imported
):
    code = owner.team.code if whose == "another server" else None
    text = BY_HAND if whose == "a person" else others_export(owner, agent, code)[DECISIONS]
    checkout.write({DECISIONS: text})
    owner.link(checkout)
    assert checkout.read(DECISIONS) == text
    assert "# Handoff" in checkout.read(".hark/HANDOFF.md")
    assert reason in owner.page()
    assert "Replace it" not in owner.team.person("reviewer").page()

    choose(owner, {"import": ""})
    assert proposed(agent) == [imported]
    assert checkout.read(DECISIONS) == text

    choose(owner, {})
    assert "# Decisions: Billing" in checkout.read(DECISIONS)
    assert checkout.read(f"{DECISIONS}.replaced") == text
    assert "was not exported" not in owner.page()


def test_only_the_text_that_the_owner_was_told_of_is_replaced(owner, checkout):
    checkout.write({DECISIONS: BY_HAND})
    owner.link(checkout)
    checkout.write({DECISIONS: f"{BY_HAND}And more.\n"})
    choose(owner, {})
    assert checkout.read(DECISIONS).endswith("And more.\n")


def test_a_foreign_block_and_foreign_checks_are_held_too(owner, agent, checkout):
    block = with_block(b"Ours\n", others_export(owner, agent)["AGENTS.md"]).decode()
    checkout.write({"AGENTS.md": block, ".hark/checks.json": "[]"})
    owner.link(checkout)
    assert (checkout.read("AGENTS.md"), checkout.read(".hark/checks.json")) == (block, "[]")
    assert ExportedFile.objects.exclude(foreign="").count() == 2


def test_a_remote_export_is_held(owner, agent, checkout, forge):
    checkout.commit_all("Decide", {DECISIONS: BY_HAND})
    checkout.git("push", "origin", "main")
    ok(owner.link_url(forge.url, export=True))

    def on_the_branch():
        owner.write("next_up", f"Step {Project.objects.get().chain.position}")
        with later(seconds=200):
            run_jobs()
        checkout.git("fetch", "origin")
        return checkout.git("show", f"origin/hark/record:{DECISIONS}")

    assert on_the_branch() == BY_HAND.strip()
    choose(owner, {"import": ""})
    assert proposed(agent) == [f"The earlier {DECISIONS}"]
    choose(owner, {})
    assert "# Decisions: Billing" in on_the_branch()


def test_pull_holds_imports_and_replaces(owner, agent, machine, checkout):
    text = others_export(owner, agent, owner.team.code)[DECISIONS]
    checkout.write({DECISIONS: text})
    assert "hark pull --replace" in machine.hark("pull", exits=5)
    assert "awaits review" in machine.hark("pull", "--import", exits=5)
    run_jobs()
    assert (proposed(agent), checkout.read(DECISIONS)) == (["Use tabs"], text)
    machine.hark("pull", "--replace")
    assert checkout.read(f"{DECISIONS}.replaced") == text
    owner.write("decision", "Ours")
    assert machine.json("pull")["files"][DECISIONS] == "written"

    checkout.write({DECISIONS: checkout.read(DECISIONS).replace("Ours", "Mine")})
    assert "an edit that is not committed" in machine.hark("pull", exits=5)
    machine.hark("pull", "--replace")
    assert "Mine" in checkout.read(f"{DECISIONS}.replaced1")


def test_a_link_that_git_checked_out_as_a_file_stays_a_link(owner, machine, checkout):
    checkout.write({"CLAUDE.md": "Ours\n"})
    for name in ("AGENTS.md", "GEMINI.md"):
        (checkout.path / name).symlink_to("CLAUDE.md")
    checkout.commit_all("Link")
    checkout.git("config", "core.symlinks", "false")
    checkout.write({"AGENTS.md": None, "GEMINI.md": None})
    checkout.git("checkout", "--", ".")
    machine.hark("pull")
    machine.hark("init", "--yes", "--harness", "gemini", "--harness", "claude-code")
    owner.link(checkout)
    assert checkout.read("AGENTS.md") == checkout.read("GEMINI.md") == "CLAUDE.md"
    assert checkout.read("CLAUDE.md").endswith("<!-- hark:end -->\n\nOurs\n")


def test_an_amended_commit_leaves_the_files(owner, repo):
    repo.commit("Add the wrong thing")
    owner.write("next_up", "Go on")
    assert "Add the wrong thing" in exported(repo)
    repo.git("commit", "--amend", "--message", "Add the right thing")
    owner.sync()
    assert "Add the wrong thing" not in exported(repo)
    assert "Add the right thing" in exported(repo)


@pytest.mark.parametrize(
    "front",
    [
        b"---\n# A comment\ntitle: A\n---\n",
        b"---\r\n\r\n'a b': 1\r\n...\r\n",
        b"---\n---\n",
        b'+++\ntitle = "A"\n+++\n',
        b"---\nlong: " + b"a" * 5000 + b"\n---\n",
    ],
)
def test_front_matter_stays_first(front):
    newline = b"\r\n" if b"\r" in front else b"\n"
    assert with_block(front + b"Ours\n", "Text").startswith(front + newline + b"<!-- hark:begin")
    pushed_down = with_block(b"", "Old") + front
    assert with_block(pushed_down, "Text").startswith(front + newline + b"<!-- hark:begin")


def test_an_agents_md_that_hides_claude_md_names_it(owner, checkout):
    checkout.write({"CLAUDE.md": "Ours\n"})
    owner.link(checkout)
    assert "own instructions are in CLAUDE.md" in checkout.read("AGENTS.md")
    checkout.write({"AGENTS.md": checkout.read("AGENTS.md") + "Now they are here\n"})
    owner.write("decision", "Use cents")
    run_jobs()
    assert "CLAUDE.md" not in checkout.read("AGENTS.md")
