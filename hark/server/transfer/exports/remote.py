"""Export to a hosted repository, as one commit on a branch."""

import posixpath
import tempfile
from collections.abc import Callable
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hark.common.checks.changes import is_text
from hark.common.checks.git import Blob, GitReader
from hark.common.errors import Unwritable
from hark.common.formats.ownership import Owner
from hark.common.formats.working_tree import check_link, with_text
from hark.common.text import exported
from hark.server.repos.git import Git
from hark.server.repos.mirror import Mirror, PushRejected
from hark.server.repos.models import Repository
from hark.server.repos.refs import Refs
from hark.server.repos.sync import EXPORT_AUTHOR, export_holds_removed_commits
from hark.server.transfer.exports.files import owner_of_files
from hark.server.transfer.exports.subjects import export_subject

MAX_PUSH_ATTEMPTS = 4
_LINK_MODE = "120000"
_FOLDER_MODE = "040000"
_FILE_MODES = ("100644", "100755")
_DELETED_MODE = "0"
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": EXPORT_AUTHOR, "EMAIL": "hark@hark.invalid"}.items()
}


Problems = dict[str, Unwritable]


class _File(NamedTuple):
    path: str
    mode: str
    content: bytes


class _Snapshot:
    """This reads a tree's files. It lists each folder once, since one may hold a thousand rules."""

    def __init__(self, git: Git, reader: GitReader, tree: str) -> None:
        self.git = git
        self.reader = reader
        self.tree = tree
        self._folders: dict[str, dict[str, Blob]] = {}

    def read(self, name: str) -> _File:
        """Return the file that an export of this name goes to, following a symbolic link."""
        for folder in map(str, PurePosixPath(name).parents[:-1]):
            if self.mode_of(folder) not in (None, _FOLDER_MODE):
                raise Unwritable(f"{folder} is not a folder")
        path = name
        if self.mode_of(name) == _LINK_MODE:
            target = self._content(name).decode(errors="replace")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            check_link(name, path)
        mode = self.mode_of(path)
        if mode not in (None, *_FILE_MODES):
            raise Unwritable("it is not a regular file")
        return _File(path, mode or _FILE_MODES[0], self._content(path) if mode else b"")

    def left_over(self, texts: dict[str, str], owner: Owner) -> list[str]:
        """Return the rule files that Hark wrote, and that no longer have a text."""
        return [
            name
            for folder in exported.RULE_FOLDERS
            for name, blob in self._entries(folder).items()
            if exported.is_rule_file(name) and name not in texts and blob.mode in _FILE_MODES
            if owner.wrote(name, self._content(name))
        ]

    def claude_md(self) -> bytes:
        is_a_file = self.mode_of(exported.CLAUDE) in _FILE_MODES
        return self._content(exported.CLAUDE) if is_a_file else b""

    def mode_of(self, path: str) -> str | None:
        blob = self._entries(posixpath.dirname(path)).get(path)
        return blob.mode if blob else None

    def _content(self, path: str) -> bytes:
        read = self.reader.reader(self._entries(posixpath.dirname(path))[path])
        content = read() if read else b""
        # For a large file, the quick reader gives only a stand-in.
        return content if is_text(content) else self.git.blob(self.tree, path)

    def _entries(self, folder: str) -> dict[str, Blob]:
        if folder not in self._folders:
            within = [f"{folder}/"] if folder else []
            listing = ["--literal-pathspecs", "ls-tree", "-z", self.tree, "--", *within]
            output = self.git.run(*listing).decode(errors="replace")
            entries = (entry.partition("\t") for entry in output.split("\0")[:-1])
            self._folders[folder] = {path: Blob(*facts.split()[::2]) for facts, _, path in entries}
        return self._folders[folder]


def push_export(
    repository: Repository, texts: dict[str, str], renew: Callable[[], None]
) -> Problems:
    """Return each file's problem, if it has one. Raises `GitError` if the push is refused.

    What is compared is what the remote holds, so a retry after a crash pushes nothing twice.
    """
    mirror = Mirror(repository, renew)
    attempts_left = MAX_PUSH_ATTEMPTS
    while True:
        with repository.git.reader() as reader:
            commit, problems = _build(repository, reader, texts)
        try:
            if commit:
                mirror.push(commit, repository.export_branch)
            return problems
        except PushRejected:
            attempts_left -= 1
            if not attempts_left:
                raise
            mirror.fetch()


def read_exported(repository: Repository, name: str) -> bytes:
    """Return a file as it is on the branch that the next export would build on."""
    git = repository.git
    _, _, base = _tips(repository, Refs(git.refs()))
    with git.reader() as reader:
        return _Snapshot(git, reader, base).read(name).content


def _tips(repository: Repository, refs: Refs) -> tuple[str, str, str]:
    """Return the tips of the default and export branches, and the one of them to build on."""
    [main] = refs.branches[repository.default_branch]
    [branch] = refs.branches.get(repository.export_branch, {main})
    return main, branch, main if repository.git.is_ancestor(branch, main) else branch


def _build(
    repository: Repository, reader: GitReader, texts: dict[str, str]
) -> tuple[str | None, Problems]:
    git = repository.git
    snapshot = cache(partial(_Snapshot, git, reader))
    refs = Refs(git.refs())
    owner = owner_of_files(repository)
    if export_holds_removed_commits(repository, refs):
        problem = (
            f"{repository.export_branch} holds commits that a force-push removed from "
            f"{repository.default_branch}; delete that branch, and Hark will make it anew"
        )
        return None, dict.fromkeys(filterfalse(exported.is_rule_file, texts), Unwritable(problem))
    main, branch, base = _tips(repository, refs)
    files, problems = _changed_files(snapshot(base), texts, owner)
    if not files:
        return None, problems

    subject = _subject(snapshot(base), files)
    tree = base
    parents = [base]
    if not git.is_ancestor(main, base):
        # Both have moved on. Merging the default branch in keeps this one clean to merge back.
        merged, conflicts = git.merge(main, branch)
        agents = None
        if merged:
            fork = git.text("merge-base", main, branch)
            agents = _agents_md_of_main(snapshot(fork), snapshot(branch), snapshot(main))
        ours = {*exported.OWN_FILES, *([agents.path] if agents else [])}
        ours.update(_own_rule_files(snapshot(main), conflicts, owner))
        if merged and conflicts <= ours:
            parents = [main, branch]
            kept = [agents] if agents and agents.path in conflicts else []
            tree = _tree_with(git, merged, kept)
            files, problems = _changed_files(snapshot(tree), texts, owner)
    options = [option for parent in parents for option in ("-p", parent)]
    tree = _tree_with(git, tree, files)
    arguments = ["commit-tree", "--no-gpg-sign", *options, "-m", subject, tree]
    return git.run(*arguments, variables=_IDENTITY).decode().strip(), problems


def _own_rule_files(main: _Snapshot, paths: set[str], owner: Owner) -> list[str]:
    """Return the rule files among the paths, but for those that are someone else's on main."""
    names = filter(exported.is_rule_file, paths)
    try:
        return [name for name in names if not owner.why_foreign(name, main.read(name).content)]
    except Unwritable:
        return []


def _subject(base: _Snapshot, files: list[_File]) -> str:
    changed = {file.path: file.content for file in files}
    old = new = b""
    if exported.DECISIONS in changed:
        old, new = base.read(exported.DECISIONS).content, changed[exported.DECISIONS]
    return export_subject(old.decode(errors="replace"), new.decode(errors="replace"), changed)


def _agents_md_of_main(fork: _Snapshot, branch: _Snapshot, main: _Snapshot) -> _File | None:
    """Return main's AGENTS.md to settle a conflict, unless a person edited the branch's too."""
    try:
        files = [snapshot.read(exported.AGENTS) for snapshot in (fork, branch, main)]
        # What people have written, which is all but Hark's block
        texts = [with_text(exported.AGENTS, file.content, "") for file in files]
    except Unwritable:
        return None
    at_fork, on_branch, on_main = texts
    return files[-1] if on_branch in (at_fork, on_main) else None


def _changed_files(
    snapshot: _Snapshot, texts: dict[str, str], owner: Owner
) -> tuple[list[_File], Problems]:
    files = []
    problems = {}
    for name, text in (texts | dict.fromkeys(snapshot.left_over(texts, owner), "")).items():
        if not (text or snapshot.mode_of(name)):
            continue
        try:
            old = snapshot.read(name)
            content = with_text(name, old.content, text, snapshot.claude_md)
            if content != old.content:
                owner.check(name, old.content)  # git keeps a copy
                files.append(_File(old.path, old.mode if text else _DELETED_MODE, content))
        except Unwritable as problem:
            problems[name] = problem
    return files, problems


def _tree_with(git: Git, tree: str, files: list[_File]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, str(number)) for number in range(len(files))]
        for copy, file in zip(copies, files, strict=True):
            copy.write_bytes(file.content)
        paths = "".join(f"{copy}\n" for copy in copies).encode()
        blobs = git.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=paths).split()
        entries = "".join(
            f"{file.mode} {blob.decode()}\t{file.path}\0"
            for file, blob in zip(files, blobs, strict=True)
        )
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git.run("read-tree", tree, variables=index)
        git.run("update-index", "-z", "--index-info", stdin=entries.encode(), variables=index)
        return git.run("write-tree", variables=index).decode().strip()
