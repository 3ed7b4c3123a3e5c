"""Export to a hosted repository, as one commit on a branch."""

import posixpath
import tempfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hark.common.formats.agents_md import Unwritable
from hark.common.formats.ownership import Owner
from hark.common.formats.working_tree import check_link, with_text
from hark.common.text import exported
from hark.server.repos.git import Git
from hark.server.repos.mirror import Mirror, PushRejected
from hark.server.repos.models import Repository
from hark.server.repos.refs import Refs
from hark.server.repos.sync import EXPORT_AUTHOR, EXPORT_SUBJECT, export_holds_removed_commits
from hark.server.transfer.exports.files import owner_of_files

TRIES = 4
_LINK = "120000"
_GONE = "0"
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


def push_export(
    repository: Repository, texts: dict[str, str], renew: Callable[[], None]
) -> Problems:
    """Return each file's problem, if it has one. Raises `GitError` if the push is refused.

    What is compared is what the remote holds, so a retry after a crash pushes nothing twice.
    """
    mirror = Mirror(repository, renew)
    tries = TRIES
    while True:
        commit, problems = _build(repository, texts)
        try:
            if commit:
                mirror.push(commit, repository.export_branch)
            return problems
        except PushRejected:
            if not (tries := tries - 1):
                raise
            mirror.fetch()


def read_exported(repository: Repository, name: str) -> bytes:
    """As the branch has it on which the next export would build."""
    return _read(repository.git, _tips(repository, Refs(repository.git.refs()))[2], name).content


def _tips(repository: Repository, refs: Refs) -> tuple[str, str, str]:
    """Of the default branch, of the export branch, and of the one of those to build on."""
    [main] = refs.branches[repository.default_branch]
    [branch] = refs.branches.get(repository.export_branch, {main})
    return main, branch, main if repository.git.is_ancestor(branch, main) else branch


def _build(repository: Repository, texts: dict[str, str]) -> tuple[str | None, Problems]:
    git = repository.git
    refs = Refs(git.refs())
    owner = owner_of_files(repository)
    if export_holds_removed_commits(repository, refs):
        problem = (
            f"{repository.export_branch} holds commits that a force-push removed from "
            f"{repository.default_branch}; delete that branch, and Hark will make it anew"
        )
        return None, dict.fromkeys(texts, Unwritable(problem))
    main, branch, base = _tips(repository, refs)
    files, problems = _changed_files(git, base, texts, owner)
    if not files:
        return None, problems

    tree = base
    parents = [base]
    if not git.is_ancestor(main, base):
        # Both have moved on. Merging the default branch in keeps this one clean to merge back.
        merged, conflicts = git.merge(main, branch)
        agents = _agents_md_of_main(git, main, branch) if merged else None
        ours = {*exported.OWN_FILES, *([agents.path] if agents else [])}
        if merged and conflicts <= ours:
            tree = merged
            parents = [main, branch]
            kept = [agents] if agents and agents.path in conflicts else []
            tree = _tree_with(git, tree, kept)
            files, problems = _changed_files(git, tree, texts, owner)
    options = [option for parent in parents for option in ("-p", parent)]
    tree = _tree_with(git, tree, files)
    arguments = ["commit-tree", "--no-gpg-sign", *options, "-m", EXPORT_SUBJECT, tree]
    return git.run(*arguments, variables=_IDENTITY).decode().strip(), problems


def _agents_md_of_main(git: Git, main: str, branch: str) -> _File | None:
    """It settles a conflict, unless a person has written in the branch's copy too."""
    try:
        fork = git.text("merge-base", main, branch)
        then, theirs, mains = (_read(git, each, exported.AGENTS) for each in (fork, branch, main))
        outside = [with_text(exported.AGENTS, each.content, "") for each in (then, theirs, mains)]
    except Unwritable:
        return None
    return mains if outside[1] in (outside[0], outside[2]) else None


def _changed_files(
    git: Git, tree: str, texts: dict[str, str], owner: Owner
) -> tuple[list[_File], Problems]:
    files = []
    problems = {}
    for name, text in texts.items():
        if not (text or git.mode_of(tree, name)):
            continue
        try:
            old = _read(git, tree, name)
            content = with_text(name, old.content, text, partial(_claude_md, git, tree))
            if content != old.content:
                owner.check(name, old.content)  # git keeps a copy
                files.append(old._replace(content=content, mode=old.mode if text else _GONE))
        except Unwritable as problem:
            problems[name] = problem
    return files, problems


def _claude_md(git: Git, tree: str) -> bytes:
    is_a_file = git.mode_of(tree, exported.CLAUDE) in ("100644", "100755")
    return git.blob(tree, exported.CLAUDE) if is_a_file else b""


def _read(git: Git, tree: str, name: str) -> _File:
    """The file that an export of this name goes to, which a link may make another."""
    folder = posixpath.dirname(name)
    if folder and git.mode_of(tree, folder) not in (None, "040000"):
        raise Unwritable(f"{folder} is not a folder")
    path = name
    mode = git.mode_of(tree, name)
    if mode == _LINK:
        path = posixpath.normpath(
            posixpath.join(folder, git.blob(tree, name).decode(errors="replace"))
        )
        check_link(name, path)
        mode = git.mode_of(tree, path)
    if mode not in (None, "100644", "100755"):
        raise Unwritable("it is not a regular file")
    return _File(path, mode or "100644", git.blob(tree, path) if mode else b"")


def _tree_with(git: Git, tree: str, files: list[_File]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git.run("read-tree", tree, variables=index)
        for file in files:
            blob = git.run("hash-object", "-w", "--stdin", stdin=file.content).decode().strip()
            entry = f"{file.mode} {blob}\t{file.path}\0".encode()
            git.run("update-index", "-z", "--index-info", stdin=entry, variables=index)
        return git.run("write-tree", variables=index).decode().strip()
