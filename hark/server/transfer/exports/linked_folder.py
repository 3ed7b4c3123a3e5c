"""When Hark may write into a linked folder, where somebody may be in the middle of git work.

By itself it writes only what has changed, on the default branch, and not under a stash of the
same files. A file that appears at another moment makes `git stash pop` or `git switch` fail.
"""

from contextlib import suppress

from hark.common.checks.git import GitReader
from hark.common.digests import digest
from hark.common.errors import Unwritable
from hark.common.formats import ownership
from hark.common.formats.working_tree import with_text
from hark.common.text import exported
from hark.server.accounts.actor import Right
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue, enqueue_once
from hark.server.projects.access import Access
from hark.server.repos.models import Repository
from hark.server.repos.sync import lists_exports
from hark.server.transfer.exports.files import files_of
from hark.server.transfer.exports.foreign_files import folder_of
from hark.server.transfer.exports.models import ExportedFile

MAX_STASHES = 100
MAX_BRANCHES = 10  # the newest


def ask_for_export(access: Access, repository: Repository) -> None:
    with access.gate(Right.PROPOSE):
        files_of(repository).update(is_asked_for=True)
        enqueue(Task.EXPORT_FILES, repository.pk)


def version_of_text(name: str, text: str) -> str:
    return _version(name, with_text(name, b"", text) if text else b"")


def obstacle(repository: Repository) -> str:
    """Return why Hark should not write there by itself just now, or nothing if it may."""
    git = repository.git
    default = repository.default_branch
    if default and git.current_branch() != default:
        return f"{default} is not checked out there"
    root = git.root.resolve()
    names = [*exported.FILES, exported.REPO]
    with suppress(Unwritable, ValueError):  # AGENTS.md may be a link to another file
        names.append(folder_of(repository).resolve(exported.AGENTS).relative_to(root).as_posix())
    options = ["--walk-reflogs", "--ignore-missing", f"--max-count={MAX_STASHES}", "--parents"]
    stashes = git.text("rev-list", *options, "refs/stash", "--").splitlines()
    # A stash's third parent holds its untracked files.
    for stash, base, _, *untracked in map(str.split, stashes):
        listings = [["diff-tree", base, stash], *(["ls-tree", tree] for tree in untracked)]
        if any(lists_exports(git, listing, names) for listing in listings):
            return "a git stash holds those files"
    branch = _branch_that_has_them(repository)
    return branch and f"the branch {branch} has it, and its merge would fail on a second copy"


def _branch_that_has_them(repository: Repository) -> str:
    """Return an unmerged branch that has the files that are due, as after `hark pull` there."""
    due = [row for row in files_of(repository).exclude(wanted="") if row.wanted != row.written]
    if not (due and repository.default_branch):
        return ""
    options = ["--sort=-committerdate", f"--count={MAX_BRANCHES}", "--format=%(refname)"]
    with repository.git.reader() as git:
        for ref in git.run("for-each-ref", *options, "--no-merged=HEAD", "refs/heads").split():
            if all(_version_at(git, ref, row.name) == row.wanted for row in due):
                return ref.removeprefix("refs/heads/")
    return ""


def _version_at(git: GitReader, ref: str, name: str) -> str:
    read = git.file_at(ref, name)
    try:
        return _version(name, read() if read else b"")
    except Unwritable:  # its markers are damaged there
        return ""


def look_at_folder(repository: Repository) -> None:
    """After each sync: start an export that was waiting, or note that the files are out of date."""
    if repository.is_remote or not repository.export:
        return
    rows = list(files_of(repository).filter(problem="").exclude(wanted=""))
    outdated = [row for row in rows if not _is_in_folder(repository, row)]
    is_due = any(row.wanted != row.written for row in rows)
    reason = obstacle(repository) if is_due or outdated else ""
    if is_due and not reason and not repository.project.is_archived:
        enqueue_once(Task.EXPORT_FILES, repository.pk)
        return
    for row in rows:
        because = ""
        if row in outdated:
            because = reason or "the folder has other versions of the files"
        if because != row.waits_because:
            files_of(repository).filter(pk=row.pk).update(waits_because=because)


def _is_in_folder(repository: Repository, row: ExportedFile) -> bool:
    try:
        return _version(row.name, folder_of(repository).read(row.name)) == row.wanted
    except Unwritable:  # the next export names the cause
        return False


def _version(name: str, content: bytes) -> str:
    """Identify the export that a file is from. An edit by hand does not change that."""
    lines = content.decode(errors="replace").splitlines()
    stamps = [line for line in lines if line.startswith(exported.STAMP)]
    return digest([ownership.stamp_of(name, content), stamps[-1:]])
