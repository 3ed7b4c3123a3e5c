"""The steps by which the default branch has moved since Hark last followed it."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from hark.common.checks.changes import is_text
from hark.common.checks.git import Blob, Differences, GitReader
from hark.common.formats.documents.places import is_document
from hark.common.text import exported
from hark.common.text.plain import excerpt
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import Role, User
from hark.server.projects.access import Access, access_to
from hark.server.projects.models import Project
from hark.server.records.models import Original
from hark.server.repos.git import LoggedCommit
from hark.server.repos.models import Repository
from hark.server.repos.tree import Branch

_FIRST_PARENT = ["--first-parent"]


@dataclass
class Step:
    """One move of the default branch. A merge is one step, and so is a rewrite of its history."""

    repository: Repository
    git: GitReader
    before: str
    after: str
    commit: LoggedCommit  # the one that is named for it

    @cached_property
    def _differences(self) -> Differences:
        return self.git.differences("diff-tree", "-r", self.before, self.after)

    @property
    def paths(self) -> list[str]:
        return [path for path in self._differences if path.isprintable()]

    def adds(self, path: str) -> bool:
        return not self._differences[path][0].exists

    def holds_the_block(self, path: str) -> bool:
        """Say whether AGENTS.md is a link to this file, so that an export writes here."""
        return path.lower().endswith(".md") and path == self._target_of_agents_md

    @cached_property
    def _target_of_agents_md(self) -> str:
        read = self.git.file_at(self.after, exported.AGENTS)
        return posixpath.normpath(read().decode(errors="replace")) if read else ""

    def versions(self, path: str) -> tuple[bytes, bytes] | None:
        """Return the file before and after, empty where it is absent, or None if it is no text."""
        old, new = map(self._content, self._differences[path])
        return (old, new) if is_text(old) and is_text(new) else None

    def _content(self, blob: Blob) -> bytes:
        read = self.git.reader(blob) if blob.mode.startswith("100") else None  # and no link
        return read() if read else b""

    @cached_property
    def access(self) -> Access:
        """A revision needs a user, so the commit's author proposes as a service of an owner's."""
        project = self.repository.project
        owner = first_owner_of(project)
        author = f"{excerpt(self.commit.author, 80) or 'Somebody'} (git)"
        actor = Actor(user=owner, service=author, can_write=True, only_project=project.pk)
        return replace(access_to(actor, project), repo=self.repository.key)


def first_owner_of(project: Project) -> User:
    assert project.workspace is not None
    return project.workspace.memberships.filter(role=Role.OWNER).earliest("pk").user


def steps_to(branch: Branch, git: GitReader) -> Iterator[Step]:
    """Yield, oldest first, each step that changed a file which Hark may follow."""
    repository, tip = branch.repository, branch.newest_tip
    last = repository.followed_to or _last_proposed_from(repository)
    is_known = bool(last and git.commit_named(last))
    start = last if is_known else _tip_at_the_first_import(branch)
    commits = list(branch.git.log([tip], without=[start], options=_FIRST_PARENT))
    if is_known and commits and git.commit_named(f"{commits[0].sha}^") == start:
        for commit in filter(_may_matter, commits):
            yield Step(repository, git, f"{commit.sha}^", commit.sha, commit)
    elif start != tip:
        commits = commits or list(branch.git.log([tip], without=[], options=["--max-count=1"]))
        yield Step(repository, git, start, tip, [*commits, *filter(_may_matter, commits)][-1])


def _last_proposed_from(repository: Repository) -> str:
    """Return how far a restored project had followed, as far as its archive shows."""
    revisions = repository.project.revisions.filter(repo=repository.key).exclude(source_commit="")
    return revisions.order_by("created_at").values_list("source_commit", flat=True).last() or ""


def _tip_at_the_first_import(branch: Branch) -> str:
    """Return where to begin in a repository that Hark has not followed yet."""
    repository = branch.repository
    imports = Original.objects.filter(
        revision__project=repository.project, revision__repo=repository.key
    )
    at = imports.order_by("revision__created_at").values_list("revision__created_at", flat=True)
    if (first := at.first()) is None:
        return branch.newest_tip
    until = f"--until=@{int(first.timestamp())} +0000"
    older = branch.git.text("rev-list", "-1", *_FIRST_PARENT, until, branch.newest_tip)
    return older or branch.newest_tip


def _may_matter(commit: LoggedCommit) -> bool:
    return any(is_document(path) or path == exported.CHECKS for path in commit.paths)
