"""The jobs that read a batch, write its candidates and apply its verdict."""

from datetime import timedelta

from django.db import transaction

from hark.common import limits
from hark.common.formats.documents.places import is_in_a_usual_place, may_lead_to_a_usual_place
from hark.common.formats.importable import TOO_LARGE
from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import NotYet, enqueue
from hark.server.core.jobs.steps import run_in_steps
from hark.server.repos.actions import linked_repository
from hark.server.repos.git import GitError
from hark.server.repos.tree import Branch
from hark.server.transfer.imports import (
    accepting,
    doubts,
    gone_files,
    instruction_files,
    linking,
    receiving,
    sources,
    writing,
)
from hark.server.transfer.imports.following.job import follow_files
from hark.server.transfer.imports.models import Batch

FILES_PER_STEP = 20
NO_PLAIN_FILE = "it is a link, or else no plain file on the default branch, and is not followed"
ABANDONED_AFTER = timedelta(days=1)


def read_repository(batch_id: str) -> None:
    for batch in Batch.objects.filter(pk=batch_id, state=Batch.State.RECEIVING):
        repository = linked_repository(batch.project, batch.repo)
        if repository and repository.refs is None and not repository.sync_error:
            raise NotYet
        if not batch.files:  # or the commits that it reads would be proposed a second time
            follow_files(str(batch.project_id))
        try:
            if repository:
                _read_branch(batch, Branch(repository))
        except GitError:
            skip = (".", "the repository cannot be read")
            receiving.save_items(receiving.read_items(batch, [], [skip]))
        with transaction.atomic():
            Batch.objects.filter(pk=batch_id).update(state=Batch.State.READING)
            enqueue(Task.WRITE_BATCH, batch_id)


def _read_branch(batch: Batch, branch: Branch) -> None:
    paths = sorted(filter(is_in_a_usual_place, branch.sizes))

    def read_next_files() -> bool:
        step_paths = paths[batch.files : min(batch.files + FILES_PER_STEP, limits.IMPORTED_FILES)]
        large = [path for path in step_paths if branch.sizes[path] > limits.DOCUMENT_BYTES]
        files = [(path, branch.read(path)) for path in step_paths if path not in large]
        skipped = [(path, TOO_LARGE) for path in large]
        if not step_paths and (more := len(paths) - batch.files) > 0:
            skipped = [(f"{more:,} more files", f"one import takes {limits.IMPORTED_FILES:,}")]
        items = receiving.read_items(batch, files, skipped)
        with transaction.atomic():
            receiving.save_items(items)
            batch.files += len(step_paths)
            batch.save(update_fields=["files"])
        return bool(step_paths)

    run_in_steps(read_next_files)
    gone = [path for path in sources.earlier_files(batch) if path not in branch.sizes]
    receiving.save_items(receiving.gone_items(batch, gone))
    unread = sorted(branch.files.difference(branch.sizes, gone))
    links = [(path, NO_PLAIN_FILE) for path in unread if may_lead_to_a_usual_place(path)]
    receiving.save_items(receiving.read_items(batch, [], links))


def write(batch_id: str) -> None:
    batches = Batch.objects.filter(pk=batch_id, state=Batch.State.READING)
    if batch := batches.first():
        linking.link(batch)
        run_in_steps(lambda: writing.write_next_items(batch))
        instruction_files.forget_removed_sections(batch)
        gone_files.name_those_left_in_force(batch)
        doubts.mark(batch)
        batches.update(state=Batch.State.READY)


def apply(batch_id: str) -> None:
    batches = Batch.objects.filter(pk=batch_id, state=Batch.State.APPLYING)
    if batch := batches.first():
        run_in_steps(lambda: accepting.apply_next_items(batch))
        enqueue(Task.CHECK_CONFLICTS, batch.project_id)
        batches.update(state=Batch.State.DONE)


def drop_abandoned_batches() -> None:
    """Delete each batch whose last part never came, since it holds text that no record does."""
    began_before = clock.now() - ABANDONED_AFTER
    Batch.objects.filter(state=Batch.State.RECEIVING, created_at__lt=began_before).delete()
