"""Follow each linked repository's default branch, one step at a time."""

import time
from collections.abc import Callable
from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet

from hark.common.checks.git import GitFailed
from hark.common.text import exported
from hark.server.core.jobs.leases import lease
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import NotYet, enqueue_once
from hark.server.core.jobs.steps import SECONDS_A_RUN
from hark.server.projects.access import Access
from hark.server.projects.models import Project, State
from hark.server.repos.actions import linked_repositories
from hark.server.repos.git import GitError, LoggedCommit
from hark.server.repos.models import Repository
from hark.server.repos.tree import Branch
from hark.server.transfer.imports import instruction_files, receiving
from hark.server.transfer.imports.following import proposing, staging
from hark.server.transfer.imports.following.steps import Step, first_owner_of, steps_to
from hark.server.transfer.imports.models import Batch, Item

# Filled by `hark.wiring`. Each takes a file's name, and its content before and after.
on_hand_edits: list[Callable[[Access, LoggedCommit, str, bytes, bytes], None]] = []


def follow_files(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state=State.ACTIVE):
        with lease(f"following:{project_id}") as renew:
            _release_what_waited(project)
            for repository in linked_repositories(project):
                with suppress(GitError):  # the sync reports that
                    _follow(Branch(repository), renew)


def queue_if_due(repository: Repository) -> None:
    """After each sync: begin to follow, or take up a change whose rule is free again."""
    is_behind = repository.refs and repository.followed_to not in Branch(repository).tips
    if repository.default_branch and (is_behind or _free_again(repository.project).exists()):
        enqueue_once(Task.FOLLOW_FILES, repository.project_id)


def _free_again(project: Project) -> QuerySet[Item]:
    held = Item.objects.filter(batch__project=project, outcome=Item.Outcome.HELD)
    return held.filter(updates__pending=None)


def _release_what_waited(project: Project) -> None:
    with transaction.atomic():
        items = _free_again(project)
        Batch.objects.filter(pk__in=items.values("batch")).update(state=Batch.State.READING)
        items.filter(form="").update(outcome=Item.Outcome.GONE)
        items.update(outcome=Item.Outcome.WAITING)
    unwritten = project.batches.filter(way=Batch.Way.COMMIT, state=Batch.State.READING)
    for batch in unwritten.order_by("created_at"):
        batch.author = first_owner_of(project)  # the one whom it names may have left since
        proposing.write_batch(batch)


def _follow(branch: Branch, renew: Callable[[], None]) -> None:
    repository = branch.repository
    branch.keep_to(repository.followed_to)  # or a fetch would seem to undo what is not yet pushed
    if branch.newest_tip in ("", repository.followed_to):
        return
    deadline = time.monotonic() + SECONDS_A_RUN
    with branch.git.reader() as git:
        for step in steps_to(branch, git):
            renew()
            # A partial clone may lack the versions of a file that were never checked out.
            with suppress(GitFailed):
                _take(step, branch)
            if time.monotonic() > deadline:
                raise NotYet(0)
    _note_followed(repository, branch.newest_tip)


def _take(step: Step, branch: Branch) -> None:
    # The first step spans many exports, and an earlier release's cannot be told from an edit.
    for path in step.paths if step.repository.followed_to else []:
        name = exported.AGENTS if step.holds_the_block(path) else path
        is_exported = name in exported.FILES or exported.is_rule_file(name)
        if is_exported and (versions := step.versions(path)):
            for propose in on_hand_edits:
                propose(step.access, step.commit, name, *versions)
    batch, items = staging.stage(step)
    with transaction.atomic():
        if items:
            batch.save()
            receiving.save_items(items)
        _note_followed(step.repository, step.after)
    if items:
        proposing.write_batch(batch)
    instruction_files.check_against(step.repository.project, branch, step.paths)


def _note_followed(repository: Repository, commit: str) -> None:
    same = Repository.objects.filter(pk=repository.pk, location=repository.location)
    same.update(followed_to=commit)
