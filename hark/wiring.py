"""Everything that calls upward, in one place. `connect` runs once, as Django starts.

A lower layer queues a job by its name, or walks a list that is filled from here.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models

from hark.celery import app
from hark.server.accounts import tasks as accounts
from hark.server.core.jobs import outbox, runner
from hark.server.core.jobs.names import Task
from hark.server.core.ledger import verify
from hark.server.core.ledger.gate import Ledgered
from hark.server.notices import tasks as notices
from hark.server.notices.models import Webhook
from hark.server.projects import tasks as projects
from hark.server.projects.models import Project
from hark.server.records import tasks as records
from hark.server.records.history.ledgered import rows_of_records
from hark.server.records.models import (
    AreaMerge,
    Closure,
    RuleException,
)
from hark.server.repos import sync
from hark.server.repos import tasks as repos
from hark.server.repos.models import Repository
from hark.server.transfer.archives import tasks as archives
from hark.server.transfer.exports import hand_edits, linked_folder
from hark.server.transfer.exports import tasks as exports
from hark.server.transfer.imports import tasks as imports
from hark.server.transfer.imports.following import job as following
from hark.server.work import tasks as work

JOBS: dict[Task, Callable[..., None]] = {
    Task.RUN_CLAIMED: runner.run,
    Task.MAIL_INVITATION: accounts.mail_invitation,
    Task.PRUNE_ACCOUNTS: accounts.prune,
    Task.PURGE_PROJECT: projects.purge,
    Task.VERIFY_PROJECT: projects.verify,
    Task.VERIFY_ALL: projects.verify_those_due,
    Task.SYNC_REPOSITORY: repos.sync_one,
    Task.SYNC_ALL: repos.sync_all,
    Task.DROP_MIRRORS: repos.drop_unused_mirrors,
    Task.CHECK_EVIDENCE: records.check_evidence,
    Task.CHECK_CONFLICTS: records.check_conflicts,
    Task.CHECK_STALE: records.check_stale,
    Task.CHECK_ALL_STALE: records.check_all_stale,
    Task.TRY_CHECKS: records.try_checks,
    Task.FIND_BREACHES: records.find_breaches,
    Task.LAPSE_REPORTS: records.lapse_unreviewed_reports,
    Task.MERGE_INDEX: records.merge_index,
    Task.RENEW_INDEX: records.renew_index,
    Task.CLEAR_TRACES: records.clear_traces,
    Task.STOP_IDLE_SESSIONS: work.stop_idle_sessions,
    Task.CHECK_WARNINGS: work.check_warnings,
    Task.CHECK_LESSONS: work.check_lessons,
    Task.READ_TRAILERS: work.read_trailers,
    Task.EXPORT_FILES: exports.export_repository,
    Task.EXPORT_EVERYWHERE: exports.export_everywhere,
    Task.IMPORT_REPOSITORY: imports.read_repository,
    Task.WRITE_BATCH: imports.write,
    Task.APPLY_BATCH: imports.apply,
    Task.FOLLOW_FILES: following.follow_files,
    Task.PRUNE_BATCHES: imports.drop_abandoned_batches,
    Task.RESTORE_ARCHIVE: archives.restore,
    Task.POST_WEBHOOK: notices.post,
    Task.POST_ALL_WEBHOOKS: notices.post_all,
    Task.MAIL_DIGEST: notices.mail,
    Task.MAIL_ALL_DIGESTS: notices.mail_all,
}

SCHEDULE = {
    Task.STOP_IDLE_SESSIONS: timedelta(seconds=min(60, settings.HARK_SESSION_IDLE_SECONDS)),
    Task.SYNC_ALL: timedelta(seconds=20),
    Task.LAPSE_REPORTS: timedelta(hours=1),
    Task.CHECK_ALL_STALE: timedelta(hours=1),
    Task.POST_ALL_WEBHOOKS: timedelta(seconds=30),
    Task.MAIL_ALL_DIGESTS: timedelta(minutes=15),
    Task.VERIFY_ALL: timedelta(hours=1),
    Task.MERGE_INDEX: timedelta(hours=6),
    Task.PRUNE_BATCHES: timedelta(hours=6),
    Task.PRUNE_ACCOUNTS: timedelta(hours=6),
}

AFTER_NEW_COMMITS = [
    Task.CHECK_EVIDENCE,
    Task.CHECK_STALE,
    Task.CHECK_LESSONS,
    Task.READ_TRAILERS,
    Task.FOLLOW_FILES,
    Task.FIND_BREACHES,
    Task.TRY_CHECKS,
]

# A deleted project's rows, each table before those that it refers to
PURGE_ORDER = [
    "notices.Webhook",
    "notices.LastLook",
    "archives.Restore",
    "imports.Batch",
    "exports.ExportedFile",
    "work.Saying",
    "work.Session",
    "records.CheckTrial",
    "records.CheckWatch",
    "records.HandoffLine",
    "records.Verdict",
    "records.RuleException",
    "records.SharedChange",
    "records.Record",
    "records.Revision",
    "records.Change",
    "records.AreaMerge",
    "records.Statement",
    "records.StaleRule",
    "records.SearchEntry",
    "records.WordCount",
    "records.Tally",
    "records.IndexSize",
    "repos.Repository",
    "accounts.Token",
]


def ledgered_rows(chain_id: int) -> Iterator[Ledgered]:
    """Every row that `hark verify` compares with a project's ledger."""
    own = models.Q(project__chain_id=chain_id)
    yield from Project.objects.filter(chain_id=chain_id)
    yield from Repository.objects.filter(own)
    yield from rows_of_records(chain_id)
    yield from Closure.objects.filter(revision__project__chain_id=chain_id)
    yield from RuleException.objects.filter(own).select_related("rule")
    yield from AreaMerge.objects.filter(own)
    yield from Webhook.objects.filter(own)


def connect() -> None:
    check()
    for task, function in JOBS.items():
        app.task(name=task.value)(function)
    outbox.schedule.update(SCHEDULE)
    sync.after_new_commits[:] = AFTER_NEW_COMMITS
    sync.after_sync[:] = [
        linked_folder.look_at_folder,
        work.queue_check_of_warnings,
        following.queue_if_due,
    ]
    following.on_hand_edits[:] = [hand_edits.propose]
    projects.purge_order[:] = PURGE_ORDER
    verify.row_sources[:] = [ledgered_rows]


def check() -> None:
    """Stop start-up if a job has no function, or a purge would leave a table behind."""
    if unwired := sorted({*Task, *SCHEDULE, *AFTER_NEW_COMMITS} - JOBS.keys()):
        raise ImproperlyConfigured(f"hark.wiring.JOBS has no function for {', '.join(unwired)}.")
    belongings = {
        relation.field.model._meta.label
        for relation in Project._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ForeignObjectRel) and relation.on_delete is models.CASCADE
    }
    if odd := ", ".join(sorted(belongings ^ {*PURGE_ORDER})):
        raise ImproperlyConfigured(f"hark.wiring.PURGE_ORDER and the models disagree on {odd}.")
