"""Hark's writing into a linked folder never makes a git command fail."""

from importlib import import_module

import pytest
from django.apps import apps

from hark.common.text.exported import DECISIONS
from hark.server.transfer.exports.models import ExportedFile
from tests.cast import run_jobs

WAITING = "An export is waiting"


@pytest.fixture
def folder(owner, repo):
    """Its branch `old` has an earlier export, and its newest export is not committed."""
    repo.commit_all("Export")
    repo.git("branch", "old")
    owner.write("decision", "Committed since")
    run_jobs()
    repo.commit_all("Export again")
    return repo


def decide(owner, title):
    rule = owner.write("decision", title)
    run_jobs()
    owner.sync()
    return rule


@pytest.mark.many_cases
@pytest.mark.parametrize("is_decided_meanwhile", [False, True])
def test_a_stash_can_be_popped(is_decided_meanwhile, owner, folder):
    decide(owner, "Not committed")
    folder.git("stash")
    owner.sync()
    if is_decided_meanwhile:
        decide(owner, "Meanwhile")
    assert f"{WAITING} for the linked folder: a git stash holds" in owner.open("").text

    folder.git("stash", "pop")

    owner.sync()
    assert ("Meanwhile" in folder.read(DECISIONS)) == is_decided_meanwhile
    assert WAITING not in owner.page()


def test_a_stash_of_untracked_exports_holds_them_and_one_of_other_files_does_not(owner, repo):
    repo.write({"app.py": "changed\n"})
    repo.git("stash")
    decide(owner, "First")
    assert "First" in repo.read(DECISIONS)

    repo.git("stash", "--include-untracked")
    decide(owner, "Second")
    repo.git("stash", "pop")


@pytest.mark.parametrize("away", [["old"], ["--detach", "old"]])
def test_an_old_branch_is_left_alone_and_the_export_follows_on_the_way_back(away, owner, folder):
    folder.git("switch", *away)
    decide(owner, "Meanwhile")
    assert (folder.git("status", "--short"), "main is not checked" in owner.page()) == ("", True)

    folder.git("switch", "main")

    owner.sync()
    assert "Meanwhile" in folder.read(DECISIONS)


def test_neither_a_sync_nor_a_new_commit_writes_and_the_button_does(owner, folder):
    decide(owner, "Not committed")
    folder.git("restore", ".")
    folder.commit("Work")
    owner.sync()
    assert folder.git("status", "--short") == ""

    page = owner.open("").press("Export now")
    run_jobs()

    assert (WAITING in page.text, "Not committed" in folder.read(DECISIONS)) == (False, True)


def test_the_button_is_there_for_what_release_0_2_exported(owner, folder):
    ExportedFile.objects.update(wanted="")
    import_module("hark.server.transfer.exports.migrations.0006_fill_wanted").fill(apps, None)
    owner.sync()
    assert WAITING not in owner.page()

    folder.git("reset", "--hard", "old")
    owner.sync()
    assert "Export now" in owner.page()


def test_an_erasure_is_written_at_once_on_any_branch(owner, folder):
    rule = decide(owner, "Private")
    folder.git("switch", "--create", "side")

    owner.erase(rule)
    run_jobs()

    assert "Private" not in folder.read(DECISIONS)


def test_a_branch_that_has_pulled_the_export_can_be_merged(owner, folder, machine):
    folder.git("switch", "--create", "work")
    decide(owner, "Meanwhile")
    machine.hark("pull")
    folder.commit_all("Pull")
    folder.git("switch", "main")
    owner.sync()

    folder.git("merge", "work")

    owner.sync()
    assert WAITING not in owner.page()
