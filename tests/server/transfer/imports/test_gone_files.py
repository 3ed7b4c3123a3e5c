"""A file that was moved or renamed never leaves two versions in force in silence."""

import pytest

from hark.client.cli.import_sources import gone_from
from hark.server.core.jobs.runner import running_jobs
from hark.server.transfer.imports.models import Batch
from tests.cast import run_jobs
from tests.server.transfer.imports.samples import adr
from tests.server.transfer.imports.test_which_file import (
    ACCEPT,
    GO,
    JAVA,
    REWRITTEN,
    answer,
    from_a_checkout,
    in_force,
    outcomes,
    page_of,
    skill,
)

TESTS = "## Tests\n\nRun pytest with coverage.\n"
EDITED = "## Tests\n\nRun tox.\n"
OLD = "backend/AGENTS.md"
MOVED = "services/backend/AGENTS.md"


def test_a_folders_only_record_is_retitled(machine, checkout, owner, agent):
    from_a_checkout(machine, owner, {"adr/language.md": JAVA})
    checkout.write({"adr/language.md": None, "adr/rust.md": REWRITTEN})

    with running_jobs():
        batch = machine.json("import", "adr")

    assert (outcomes(batch), batch["skipped"]) == (["unsure"], [])
    owner.accept_batch(batch, include_unknown=True)
    assert in_force(agent) == ["We will write the service in Java."]
    answer(owner, batch, 0)
    assert in_force(agent) == ["Everything moves to Rust by June."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "before", "new", "after"),
    [
        (OLD, TESTS, MOVED, TESTS),
        (OLD, TESTS, MOVED, EDITED),
        (OLD, TESTS, "api/AGENTS.md", "## Testing\n\nRun pytest with coverage, always.\n"),
        (OLD, "Run pytest.\n", MOVED, "Run tox.\n"),
        ("CLAUDE.md", TESTS, "AGENTS.md", EDITED),
        ("skills/a/SKILL.md", skill("Tag it."), "skills/b/SKILL.md", skill("Upload it.")),
        ("adr/language.md", JAVA, "decisions/language.md", GO),
        ("adr/language.md", JAVA, "adr/0001-rust.md", REWRITTEN),
        ("language.md", JAVA, "rust.md", REWRITTEN),
    ],
)
@pytest.mark.many_cases
def test_a_moved_file_is_asked_about(old, before, new, after, machine, checkout, owner, agent):
    from_a_checkout(machine, owner, {old: before})
    checkout.write({old: None})

    batch = from_a_checkout(machine, owner, {new: after})

    assert (outcomes(batch), batch["skipped"]) == (["unsure"], [])
    answer(owner, batch, 0)
    [entry] = agent.call("list_journal_entries")["entries"]
    assert agent.read(entry["ref"])["source"] == new
    assert agent.brief()["outdated"] == []
    again = from_a_checkout(machine, owner, {new: after})
    assert (outcomes(again), again["skipped"]) == (["unchanged"], [])


def test_a_file_that_is_only_not_sent_raises_no_question(machine, owner):
    from_a_checkout(machine, owner, {"adr/language.md": JAVA, OLD: TESTS})
    batch = from_a_checkout(machine, owner, {"adr/cron.md": adr("Use cron"), MOVED: TESTS})
    assert (outcomes(batch), batch["skipped"]) == (["new", "new"], [])


def test_what_a_moved_file_no_longer_says_is_named(machine, checkout, owner, agent):
    from_a_checkout(machine, owner, {OLD: TESTS, "adr/language.md": JAVA})
    checkout.write({OLD: None, "adr/language.md": None})

    batch = from_a_checkout(machine, owner, {MOVED: "## Style\n\nIndent by tabs.\n"})

    [skipped] = batch["skipped"]
    assert (skipped["path"], skipped["reason"].endswith(": C-1")) == (OLD, True)
    assert "The file has gone" in page_of(owner, batch)
    assert len(in_force(agent)) == 3


def test_an_import_from_the_linked_repository_does_not_repeat_a_commits_move(owner, agent, repo):
    def imported(files):
        repo.commit_all("Write it down", files)
        owner.open("imports/").press("Import from the repository")
        run_jobs()
        return {"batch": Batch.objects.latest("created_at").pk}

    page_of(owner, imported({OLD: TESTS})).press(ACCEPT)
    run_jobs()
    imported({OLD: None, MOVED: TESTS})
    owner.open("review/").press("Accept")

    assert (len(in_force(agent)), "<article" in owner.open("review/")) == (1, False)
    assert agent.read("C-1")["scope_paths"] == ["services/backend/**"]


def test_a_server_cannot_ask_what_lies_outside_the_checkout(tmp_path):
    assert gone_from(tmp_path / "work", ["a.md", "../b.md", str(tmp_path / "c.md")]) == ["a.md"]
