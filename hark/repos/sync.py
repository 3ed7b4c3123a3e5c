"""Copy a repository's commits and tags into the database."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from django.db import transaction

from hark import clock
from hark.jobs.leases import lease
from hark.jobs.outbox import enqueue
from hark.repos.git import Git, GitError, LoggedCommit
from hark.repos.models import BranchCommit, Commit, Repository, Tag
from hark.repos.refs import Refs
from hark.text import exported
from hark.text.plain import excerpt
from hark.text.secrets import scrub

T = TypeVar("T")

BATCH = 300
PATHS_KEPT = 100
COMMITS_KEPT_A_BRANCH = 200
WAIT_SECONDS = 3


def sync(repository: Repository) -> None:
    """Bring the rows up to date, or leave the reason in `sync_error`.

    Each step is idempotent and the refs are saved last, so an interrupted sync is just run
    again. Raises `NotYet` while another sync of this repository is running.
    """
    git = Git(Path(repository.location))
    # If the project is linked elsewhere meanwhile, this sync's result must not be saved.
    row = Repository.objects.filter(pk=repository.pk, location=repository.location)
    try:
        if git.refs() != repository.refs:
            with lease(f"sync:{repository.pk}", wait_seconds=WAIT_SECONDS) as renew:
                repository.refresh_from_db(fields=["refs", "default_branch"])
                refs = Refs(git.refs())
                default_branch = _Sync(repository, git, renew).run(refs)
                with transaction.atomic():
                    row.update(refs=refs.targets, default_branch=default_branch)
                    enqueue("records.check_evidence", repository.pk)
        row.update(synced_at=clock.now(), sync_error="")
    except GitError as error:
        row.update(sync_error=str(error))
    repository.refresh_from_db()


class _Sync:
    def __init__(self, repository: Repository, git: Git, renew: Callable[[], None]) -> None:
        self.repository = repository
        self.commits = repository.commits.order_by()
        self.git = git
        self.renew = renew

    def run(self, new: Refs) -> str:
        known_default = self.repository.default_branch
        old = Refs(self.repository.refs or {})
        if self.repository.refs is None or not self.git.has_commits(old.tips):
            # There is no earlier state to compare with, so doubt every row.
            old = Refs({})
            self.commits.update(merged=False, removed=True)
        default = new.default_branch(known_default, self.git.current_branch())
        old_main, main = old.branches.get(known_default, set()), new.branches.get(default, set())

        self._add_commits(self.git.log(new.tips, without=old.tips))
        self._mark(old.tips, without=new.tips, removed=True)
        self._mark(old_main, without=main, merged=False)
        self._mark(main, without=old_main, merged=True)
        self._replace_branches(new, main)
        self._replace_tags(new)
        return default

    def _add_commits(self, log: Iterable[LoggedCommit]) -> None:
        own_files = _exported_files(self.git.root)
        for batch in self._batches(log):
            Commit.objects.bulk_create(
                [
                    Commit(
                        repository=self.repository,
                        sha=commit.sha,
                        subject=excerpt(scrub(commit.subject).text, 300),
                        author=excerpt(commit.author, 100),
                        committed_at=commit.committed_at,
                        paths=commit.paths[:PATHS_KEPT],
                        is_work=not (commit.paths and own_files.issuperset(commit.paths)),
                    )
                    for commit in batch
                ],
                update_conflicts=True,
                unique_fields=["repository", "sha"],
                update_fields=["removed"],
            )

    def _mark(self, tips: set[str], *, without: set[str], **flags: bool) -> None:
        if tips - without:
            for batch in self._batches(self.git.parents(tips, without=without)):
                self.commits.filter(sha__in=[sha for sha, *_ in batch]).update(**flags)

    def _replace_branches(self, refs: Refs, main: set[str]) -> None:
        tips = {tip for tips in refs.branches.values() for tip in tips} - main
        parents = {sha: rest for sha, *rest in self.git.parents(tips, without=main)} if tips else {}
        ids = self._ids(parents)
        rows = [
            BranchCommit(commit_id=ids[sha], branch=branch)
            for branch, branch_tips in refs.branches.items()
            for sha in islice(_ancestors(branch_tips, parents), COMMITS_KEPT_A_BRANCH)
            if sha in ids
        ]
        with transaction.atomic():
            BranchCommit.objects.filter(commit__repository=self.repository).delete()
            BranchCommit.objects.bulk_create(rows, batch_size=BATCH)

    def _replace_tags(self, refs: Refs) -> None:
        ids = self._ids(refs.tags.values())
        rows = [Tag(commit_id=ids[sha], name=name) for name, sha in refs.tags.items() if sha in ids]
        with transaction.atomic():
            Tag.objects.filter(commit__repository=self.repository).delete()
            Tag.objects.bulk_create(rows, batch_size=BATCH)

    def _ids(self, shas: Iterable[str]) -> dict[str, int]:
        return {
            sha: pk
            for batch in self._batches(shas)
            for sha, pk in self.commits.filter(sha__in=batch).values_list("sha", "pk")
        }

    def _batches(self, values: Iterable[T]) -> Iterator[list[T]]:
        values = iter(values)
        while batch := list(islice(values, BATCH)):
            self.renew()
            yield batch


def _ancestors(tips: set[str], parents: dict[str, list[str]]) -> Iterator[str]:
    """Yield the tips and their ancestors within `parents`, nearest first."""
    queue, seen = sorted(tips), set(tips)
    for sha in queue:
        if sha in parents:
            yield sha
            queue += [parent for parent in parents[sha] if parent not in seen]
            seen.update(parents[sha])


def _exported_files(root: Path) -> set[str]:
    names = {exported.HANDOFF, exported.DECISIONS, exported.AGENTS, exported.PROJECT}
    link = root / exported.AGENTS
    if link.is_symlink() and link.exists() and link.resolve().is_relative_to(root):
        names.add(link.resolve().relative_to(root).as_posix())
    return names
