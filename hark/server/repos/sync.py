"""Copy a repository's commits and tags into the database."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import TypeVar
from uuid import UUID

from django.db import connection, transaction
from django.db.models import OuterRef, QuerySet, Subquery

from hark.common.text import exported
from hark.common.text.plain import excerpt
from hark.common.text.remotes import remote_name
from hark.common.text.secrets import scrub
from hark.server.core import clock
from hark.server.core.database import batched
from hark.server.core.jobs.leases import lease
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import HARK_ITSELF, open_gate
from hark.server.core.sealing import Unsealable
from hark.server.projects.actions import note_reach_changed
from hark.server.repos import publications
from hark.server.repos.commit_search import index_new_commits
from hark.server.repos.git import Git, GitError, LoggedCommit, ancestors
from hark.server.repos.merges import follow_merges
from hark.server.repos.mirror import Mirror
from hark.server.repos.models import BranchCommit, Repository, Tag
from hark.server.repos.refs import Refs

T = TypeVar("T")

BATCH_SIZE = 500
MAX_PATHS_PER_COMMIT = 100
MAX_COMMITS_PER_BRANCH = 200
LEASE_WAIT_SECONDS = 3

EXPORT_AUTHOR = "Hark"
EXPORT_TOPIC = "project record"  # which the subject of every export names

# Plain SQL, because the ORM takes longer to build these rows than git takes to log them.
_ADD_COMMIT = """
    INSERT INTO repos_commit
        (repository_id, sha, subject, author, at, paths, is_work, merged, removed,
            branch, patch, branch_patch)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, FALSE, '', '', '')
    ON CONFLICT (repository_id, sha) DO UPDATE SET merged = excluded.merged, removed = FALSE
"""


after_new_commits: list[Task] = []  # filled by `hark.wiring`
after_sync: list[Callable[[Repository], None]] = []


def sync(repository: Repository) -> None:
    """Bring the rows up to date, or leave the reason in `sync_error`.

    Each step is idempotent and the refs are saved last, so an interrupted sync is just run
    again. Raises `NotYet` while another sync of this repository is running.
    """
    # If the project is linked elsewhere meanwhile, this sync's result must not be saved.
    row = Repository.objects.filter(pk=repository.pk, location=repository.location)
    try:
        if repository.is_remote or repository.git.refs() != repository.refs:
            with repository_lease(repository.pk) as renew:
                repository.refresh_from_db()  # it may have been linked elsewhere in the wait
                if not row.exists():
                    return
                if repository.is_remote:
                    Mirror(repository, renew).fetch()
                    if not row.exists():  # or during the fetch, which can take minutes
                        return
                has_moved = _read_commits(repository, row, renew)
                has_merges = publications.poll(repository, row, renew)
                if (has_moved or has_merges) and follow_merges(repository):
                    enqueue(Task.CHECK_EVIDENCE, repository.project_id)
        index_new_commits(repository)
        row.update(tried_at=clock.now(), synced_at=clock.now(), sync_error="")
        for callback in after_sync:
            callback(repository)
    except (GitError, Unsealable) as error:
        row.update(tried_at=clock.now(), sync_error=str(error))
    repository.refresh_from_db()


def repository_lease(repository_id: UUID | str) -> AbstractContextManager[Callable[[], None]]:
    """Return the lease that guards a mirror's refs, and the rows that are read from them."""
    return lease(f"repository:{repository_id}", wait_seconds=LEASE_WAIT_SECONDS)


def _read_commits(
    repository: Repository, row: QuerySet[Repository], renew: Callable[[], None]
) -> bool:
    """Store what has changed since the last sync, and say whether the refs had moved."""
    refs = Refs(repository.git.refs())
    if refs.targets == repository.refs:
        return False
    if not repository.is_remote:
        _note_remote(repository, row)
    old = repository.synced_refs
    old_default = repository.default_branch
    repository.default_branch = _Sync(repository, renew).run(refs)
    if repository.default_branch != old_default:
        repository.forge_state = {}  # which pull requests have shipped depends on it
    git = repository.git
    main = refs.tips_of(repository.default_branch)
    exports = refs.tips_of(repository.export_branch)
    awaits_merge = _lacks(git, main, exports) and not export_holds_removed_commits(repository, refs)
    was_dropped = not exports and _lacks(git, main, old.tips_of(repository.export_branch))
    has_lost_commits = _was_rewritten(git, old.tips_of(old_default), main)
    has_lost_tags = not old.tags.items() <= refs.tags.items()
    with transaction.atomic():
        row.update(
            refs=refs.targets,
            default_branch=repository.default_branch,
            forge_state=repository.forge_state,
            export_awaits_merge=awaits_merge,
        )
        for task in after_new_commits:
            enqueue(task, repository.project_id)
        if repository.export and (was_dropped or has_lost_commits or has_lost_tags):
            enqueue(Task.EXPORT_FILES, repository.pk)
    repository.refs = refs.targets
    return True


def folder_remote(git: Git) -> str:
    url = git.run("remote", "get-url", "origin", may_fail=True)
    return remote_name(url.decode(errors="replace"))


def _note_remote(repository: Repository, row: QuerySet[Repository]) -> None:
    """Store a folder's remote, which it may have got after it was linked."""
    if (remote := folder_remote(repository.git)) != repository.known_as:
        with open_gate(repository.project.chain_id, actor=HARK_ITSELF) as gate:
            row.update(known_as=remote)
            gate.append("repository.remote_read")
            note_reach_changed(gate, repository.project)


def _was_rewritten(git: Git, old_tips: set[str], new_tips: set[str]) -> bool:
    """Say whether a branch has lost commits, which the exported files may still name."""
    moved = old_tips - new_tips
    return not git.has_commits(moved) or bool(git.graph(moved, without=new_tips))


def export_holds_removed_commits(repository: Repository, refs: Refs) -> bool:
    """Say whether merging the export branch would bring back what a force-push took away."""
    exports = refs.tips_of(repository.export_branch)
    main = refs.tips_of(repository.default_branch)
    unmerged = list(repository.git.graph(exports, without=main))
    return repository.commits.filter(sha__in=unmerged[:BATCH_SIZE], removed=True).exists()


def _lacks(git: Git, main: set[str], exports: set[str]) -> bool:
    """Say whether the default branch lacks an export, as an ancestor and as a squashed copy."""
    if not (exports and main and git.has_commits(exports)):
        return False
    if git.is_ancestor(min(exports), min(main)):
        return False
    tips = [min(main), min(exports)]
    if git.with_trees(tips) != tips:  # a partial clone cannot compare their files
        return True
    return lists_exports(git, ["diff-tree", *tips], exported.OWN_FILES)


def lists_exports(git: Git, listing: list[str], names: Sequence[str]) -> bool:
    """Say whether a `diff-tree` or an `ls-tree` has one of these files, or the file of a rule."""
    command, *trees = listing
    options = ["-r", "-z", "--name-only", *trees, "--", *names, *exported.RULE_FOLDERS]
    paths = git.run(command, *options).decode(errors="replace").split("\0")
    return any(path in names or exported.is_rule_file(path) for path in paths)


class _Sync:
    def __init__(self, repository: Repository, renew: Callable[[], None]) -> None:
        self.repository = repository
        self.commits = repository.commits.order_by()
        self.git = repository.git
        self.renew = renew

    def run(self, new: Refs) -> str:
        """Bring the rows of commits, branches and tags up to date. Return the default branch."""
        known_default = self.repository.default_branch
        old = self.repository.synced_refs
        if self.repository.refs is None or not self.git.has_commits(old.tips):
            # There is no earlier state to compare with, so check every row again.
            old = Refs({})
            self.commits.update(merged=False, removed=True)
        default = new.default_branch(known_default, self.git.current_branch())
        old_main = old.tips_of(known_default)
        main = new.tips_of(default)

        self._add_commits(self.git.log(main, without=old.tips), merged=True)
        self._add_commits(self.git.log(new.tips, without=old.tips | main), merged=False)
        self._mark(old.tips, without=new.tips, removed=True)
        self._mark(old_main, without=main, merged=False)
        # The export branch was built on the old default branch, and must not keep it alive.
        exports = new.tips_of(self.repository.export_branch) - main
        self._mark(old_main - main, without=new.tips - exports, removed=True)
        if old.tips:  # commits that were known on another branch
            self._mark(main, without=old_main, merged=True, removed=False)
        self._replace_branches(new, main)
        self._replace_tags(new)
        return default

    def _add_commits(self, log: Iterable[LoggedCommit], *, merged: bool) -> None:
        exported_files = _exported_files(self.git.root)
        repository_id = Repository._meta.pk.get_db_prep_value(self.repository.pk, connection)
        as_stored = connection.ops.adapt_datetimefield_value
        for batch in self._batches(log):
            rows = [
                (
                    repository_id,
                    commit.sha,
                    excerpt(scrub(commit.subject).text, 300),
                    excerpt(commit.author, 100),
                    as_stored(commit.at),
                    json.dumps(commit.paths[:MAX_PATHS_PER_COMMIT]),
                    _is_work(commit, exported_files),
                    merged,
                )
                for commit in batch
            ]
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.executemany(_ADD_COMMIT, rows)

    def _mark(self, tips: set[str], *, without: set[str], **flags: bool) -> None:
        for batch in self._batches(self.git.parents(tips, without=without)):
            self.commits.filter(sha__in=[sha for sha, *_ in batch]).update(**flags)

    def _replace_branches(self, refs: Refs, main: set[str]) -> None:
        tips = {tip for tips in refs.branches.values() for tip in tips} - main
        graph = self.git.graph(tips, without=main)
        ids = self._ids(graph)
        rows = [
            BranchCommit(commit_id=ids[sha], branch=branch)
            for branch, branch_tips in refs.branches.items()
            for sha in islice(ancestors(graph, branch_tips), MAX_COMMITS_PER_BRANCH)
            if sha in ids
        ]
        with transaction.atomic():
            BranchCommit.objects.filter(commit__repository=self.repository).delete()
            BranchCommit.objects.bulk_create(rows, batch_size=BATCH_SIZE)
            links = BranchCommit.objects.filter(commit=OuterRef("pk")).order_by("branch")
            new = self.commits.filter(branch="", branches__isnull=False)
            new.update(branch=Subquery(links.values("branch")[:1]))

    def _replace_tags(self, refs: Refs) -> None:
        ids = self._ids(refs.tags.values())
        rows = [Tag(commit_id=ids[sha], name=name) for name, sha in refs.tags.items() if sha in ids]
        with transaction.atomic():
            Tag.objects.filter(commit__repository=self.repository).delete()
            Tag.objects.bulk_create(rows, batch_size=BATCH_SIZE)

    def _ids(self, shas: Iterable[str]) -> dict[str, int]:
        return {
            sha: pk
            for batch in self._batches(shas)
            for sha, pk in self.commits.filter(sha__in=batch).values_list("sha", "pk")
        }

    def _batches(self, values: Iterable[T]) -> Iterator[list[T]]:
        for batch in batched(values, BATCH_SIZE):
            self.renew()
            yield batch


def _is_work(commit: LoggedCommit, exported_files: set[str]) -> bool:
    is_an_export = commit.author == EXPORT_AUTHOR and EXPORT_TOPIC in commit.subject.lower()
    are_harks = (path in exported_files or exported.is_rule_file(path) for path in commit.paths)
    return not (is_an_export or (commit.paths and all(are_harks)))


def _exported_files(root: Path) -> set[str]:
    names = {*exported.OWN_FILES, exported.AGENTS, exported.PROJECT, exported.REPO}
    link = root / exported.AGENTS
    if link.is_symlink() and link.exists() and link.resolve().is_relative_to(root):
        names.add(link.resolve().relative_to(root).as_posix())
    return names
