"""A merged edit to one of Hark's own files is proposed, or kept as a note, and never lost."""

import json

import pytest

from hark.common.checks.rules_file import write_rules
from hark.common.text.exported import AGENTS, CHECKS, DECISIONS, HANDOFF
from hark.server.records.models import Record, Revision
from hark.server.repos.models import Repository
from tests.cast import exported, later, run_jobs

NO_PRINT = {"forbid": r"print\("}


@pytest.fixture
def edit(owner, repo):
    """Two rules are exported and committed. This commits an edit of one file, and syncs."""

    def edit(name, old, new, subject="Edit by hand"):
        text = repo.read(name)
        assert old in text
        repo.commit_all(subject, {name: text.replace(old, new)})
        owner.sync()

    owner.write(
        "decision",
        "Log, never print",
        directive="Use the `log` module, always.",
        rationale="Logs are kept.",
        scope_paths=["src/**"],
        checks=[NO_PRINT, {"forbid": "pprint", "except_paths": ["src/cli.py"]}],
    )
    owner.write("convention", "Indent with tabs")
    exported(repo)
    repo.commit_all("Export", {})
    owner.sync()
    return edit


def proposed():
    """Return what each pending revision changes, by its record's ref."""
    changes = {}
    for each in Revision.objects.pending():
        fields = each.content.changed_from(each.base.content) if each.base else ["title"]
        values = {name: getattr(each.content, name) for name in fields}
        changes[each.record.ref] = "retires" if each.retires else values
    return changes


def notes():
    return [record.revision.body for record in Record.objects.filter(kind="note")]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        (DECISIONS, "are kept.", "are searched.", {"D-1": {"rationale": "Logs are searched."}}),
        (DECISIONS, "are kept.", "are kept?", {"D-1": {"rationale": "Logs are kept?"}}),
        (DECISIONS, "`src/**`", "`src/*.py`", {"D-1": {"scope_paths": ["src/*.py"]}}),
        (DECISIONS, "D-1 Log, never print", "D-1 Log", {"D-1": {"title": "Log"}}),
        (DECISIONS, "always", "mostly", {"D-1": {"directive": "Use the `log` module, mostly."}}),
        (AGENTS, "with tabs", "with spaces", {"C-1": {"directive": "Indent with spaces"}}),
        (AGENTS, "- [Decided] C-1 Indent with tabs\n", "", {"C-1": "retires"}),
    ],
)
@pytest.mark.many_cases
def test_an_edit_of_a_rule_proposes_that_and_no_more(edit, name, old, new, expected):
    edit(name, old, new)
    assert (proposed(), notes()) == (expected, [])


@pytest.mark.many_cases
@pytest.mark.parametrize("has_a_checksum", [False, True])
def test_a_weakened_check_is_reviewed_alone_and_holds_until_then(
    owner, agent, repo, edit, has_a_checksum
):
    document = json.loads(repo.read(CHECKS))
    del document["rules"][0]["checks"][1]
    position, event_hash = document["ledger"].values()
    forged = write_rules(document["rules"], position=position, event_hash=event_hash)
    edit(CHECKS, repo.read(CHECKS), forged if has_a_checksum else json.dumps(document))
    assert proposed() == {"D-1": {"checks": [NO_PRINT]}}
    assert len(agent.read("D-1")["checks"]) == 2

    page = owner.open("review/")
    assert "by hand in .hark/checks.json" in page
    assert "Test Author" in page
    assert "/inbox/commit/" not in page
    page.press("Accept")
    run_jobs()
    assert ("pprint" in repo.read(CHECKS), len(agent.read("D-1")["checks"])) == (False, 1)


def test_checks_that_release_0_2_exported_without_a_checksum_are_no_edit(owner, checkout):
    owner.link(checkout)
    owner.write("decision", "Log, never print", checks=[NO_PRINT])
    run_jobs()
    document = json.loads(checkout.read(CHECKS))
    del document["checksum"]
    owner.write("decision", "Log, never print", revises="D-1", checks=[{"forbid": "print"}])
    checkout.commit_all("Export", {CHECKS: json.dumps(document)})
    owner.sync()
    assert (proposed(), notes()) == ({}, [])

    checkout.commit_all("Edit by hand", {CHECKS: json.dumps(document | {"rules": []})})
    owner.sync()
    assert proposed() == {"D-1": {"checks": []}}


def test_the_first_sync_after_an_upgrade_takes_no_earlier_export_for_an_edit(owner, repo):
    owner.accept_batch(owner.import_files({"CLAUDE.md": "# Style\n\nIndent with tabs.\n"}))
    earlier = repo.read(DECISIONS).replace("\n\n", "\n\nAs release 0.2 worded it.\n\n", 1)
    repo.write({DECISIONS: earlier})
    repo.git("add", "--all")
    repo.git("commit", "--message", "Export", GIT_COMMITTER_DATE="2090-01-01T00:00:00Z")
    Repository.objects.update(followed_to="")
    owner.sync()
    assert (proposed(), notes()) == ({}, [])


@pytest.mark.slow
def test_a_revert_withdraws_the_proposal_and_an_export_does_not(owner, repo, edit):
    edit(DECISIONS, "are kept.", "are searched.")
    edit(DECISIONS, "are searched.", "are kept.", 'Revert "Edit by hand"')
    assert proposed() == {}

    edit(DECISIONS, "are kept.", "are searched.")
    owner.write("decision", "Use Redis")
    assert "are kept." in exported(repo)
    repo.commit_all("Export", {})
    owner.sync()
    assert (list(proposed()), notes()) == (["D-1"], [])


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (DECISIONS, "are kept.", "are searched."),
        (DECISIONS, "## Conventions", "### D-2 Use Redis\n\n## Conventions"),
        (AGENTS, "- [Decided] C-1 Indent with tabs\n", ""),
    ],
)
def test_a_merged_revert_withdraws_any_edit(owner, repo, edit, name, old, new):
    owner.write("decision", "Log, never print", revises="D-1", rationale="Logs\nare kept.")
    run_jobs()
    before = repo.read(name)
    repo.commit_all("Export")
    edit(name, old, new)
    assert proposed()
    owner.write("decision", "Log, never print", revises="D-1", keywords=["logging"])

    edit(name, repo.read(name), before, "Merge pull request #12 from acme/revert-11-rules")
    assert proposed() == {}


def test_an_edit_outlasts_an_export_before_its_commit_and_another_edit_after(owner, repo, edit):
    repo.write({DECISIONS: repo.read(DECISIONS).replace("are kept.", "are searched.")})
    owner.write("next_up", "Go on")
    assert "are searched." in exported(repo)
    assert "it has an edit that is not committed" in owner.page()

    repo.commit_all("Edit by hand")
    with later(minutes=1):
        assert "are kept." in exported(repo)
    edit(DECISIONS, "with tabs", "with spaces")
    assert set(proposed()) == {"D-1", "C-1"}


def test_damaged_markers_stop_neither_the_following_nor_the_export(owner, repo, edit):
    end = "<!-- hark:end -->\n"
    edit(AGENTS, end, "")
    repo.git("branch", "topic", repo.git("commit-tree", "-p", "HEAD", "-m", "Work", "HEAD^{tree}"))
    owner.write("decision", "Use cents")
    run_jobs()
    with later(minutes=1):
        run_jobs()

    edit(AGENTS, repo.read(AGENTS), repo.read(AGENTS).replace("tabs", "spaces") + end)
    assert (proposed(), notes()) == ({"C-1": {"directive": "Indent with spaces"}}, [])


def test_the_block_is_read_in_the_file_that_agents_md_links_to(owner, checkout):
    (checkout.path / AGENTS).symlink_to("CLAUDE.md")
    owner.write("convention", "Indent with tabs")
    owner.link(checkout)
    checkout.commit_all("Edit", {"CLAUDE.md": checkout.read(AGENTS).replace("tabs", "spaces")})
    owner.sync()
    assert proposed() == {"C-1": {"directive": "Indent with spaces"}}


def test_what_is_no_change_to_a_rule_is_kept_as_a_note(owner, repo, edit):
    owner.submit("settings/link/", location=str(repo.path), export="on", rule_files=["claude"])
    run_jobs()
    repo.commit_all("Export", {})
    edit(DECISIONS, "### D-1", "Ask the platform team first.\n\n### D-1")
    edit(HANDOFF, "<!-- hark:ledger", "The staging server is down.\n\n<!-- hark:ledger")
    edit(CHECKS, '"rules": [', '"rules": [ oops')
    edit(".claude/rules/hark/D-1.md", "always", "on weekdays")
    said = ["platform team", "staging server", "oops", "on weekdays"]
    assert all(any(word in note for note in notes()) for word in said)
    assert not Revision.objects.pending().exclude(record__kind="note")


def test_an_edit_that_meets_an_agents_proposal_leaves_it_and_is_kept(agent, edit):
    agent.call("add_journal_entry", revises="D-1", keywords=["logging"])
    edit(DECISIONS, "are kept.", "are searched.")
    assert proposed()["D-1"] == {"keywords": ["logging"]}
    assert "Logs are searched." in notes()[0]


def test_a_formatters_layout_is_no_edit(repo, edit):
    edit(DECISIONS, "\n- ", "\n* ")
    edit(AGENTS, "Indent with tabs", "Indent\n  with tabs")
    edit(CHECKS, repo.read(CHECKS), json.dumps(json.loads(repo.read(CHECKS)), indent=8))
    assert (proposed(), notes()) == ({}, [])


@pytest.mark.many_cases
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_that_is_not_utf_8_is_read_once_it_is(owner, repo, edit, encoding):
    owner.write("decision", "Café prices are in cents")
    run_jobs()
    repo.commit_all("Export")
    text = repo.read(DECISIONS).replace("are kept.", "are searched.")
    repo.commit_all("Edit", {DECISIONS: text.encode(encoding)})
    owner.sync()
    assert list(proposed()) == ["N-1"]
    assert "not UTF-8" in notes()[0]

    repo.commit_all("Save as UTF-8", {DECISIONS: text})
    owner.sync()
    assert (set(proposed()), len(notes())) == ({"N-1", "D-1"}, 1)
