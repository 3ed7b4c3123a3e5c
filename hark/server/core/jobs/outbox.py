"""Queue jobs in the transaction that needs them, then claim and run them."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection, transaction
from django.db.models import Q

from hark.celery import app
from hark.server.core import clock
from hark.server.core.jobs.models import Job
from hark.server.core.jobs.names import Task

logger = logging.getLogger(__name__)

CLAIM_TIME = timedelta(seconds=60)
MAX_BACKOFF_SECONDS = 900

job_queued = threading.Event()
schedule: dict[Task, timedelta] = {}  # filled by `hark.wiring`


class NotYet(Exception):
    """Raised by a task that should simply run again later. It is not a failure."""

    def __init__(self, seconds: float = 2) -> None:
        self.delay = timedelta(seconds=seconds)


def enqueue(task: Task, subject: object = "", *, after_seconds: float = 0) -> None:
    """Queue one run of the task, if and when the current transaction commits."""
    if task not in app.tasks:  # or the job would fail, and be retried, for ever
        raise ImproperlyConfigured(f"hark.wiring names no function for the job {task}.")
    due_at = clock.now() + timedelta(seconds=after_seconds)
    Job.objects.create(task=task, subject=str(subject), due_at=due_at)
    transaction.on_commit(job_queued.set)


def enqueue_once(task: Task, subject: object) -> None:
    """Queue the task unless it is queued already, so that a failing job keeps its back-off."""
    if not is_queued(task, subject):
        enqueue(task, subject)


def is_queued(task: Task, subject: object = "") -> bool:
    return Job.objects.filter(task=task, subject=str(subject)).exists()


def install_schedule() -> None:
    Job.objects.filter(every__isnull=False).exclude(task__in=schedule).delete()
    for task, every in schedule.items():
        Job.objects.update_or_create(
            task=task, every__isnull=False, defaults={"every": every, "due_at": clock.now()}
        )


def claim_next(among: Q | None = None) -> uuid.UUID | None:
    """Claim the oldest due job together with its duplicates, so that a burst makes one run.

    Duplicates merge here and not in `enqueue`: a job that is already queued might start before the
    enqueuing transaction commits, and miss its changes. A claim moves `due_at` on, so the jobs
    of a process that died become due again by themselves.
    """
    now = clock.now()
    due = Job.objects.filter(among or Q(), due_at__lte=now)
    while job := due.order_by("due_at", "id").first():
        claim = uuid.uuid4()
        # A duplicate that is waiting for a retry comes along, or retries would pile up.
        is_free = Q(due_at__lte=now) | Q(claim=None)
        duplicates = Job.objects.filter(is_free, task=job.task, subject=job.subject)
        with transaction.atomic():
            if due.filter(pk=job.pk).update(claim=claim, due_at=now + CLAIM_TIME):
                duplicates.update(claim=claim, due_at=now + CLAIM_TIME)
                return claim
    return None


def run_claimed(claim: uuid.UUID) -> None:
    jobs = Job.objects.filter(claim=claim)
    job = jobs.order_by("id").first()
    if job is None:  # the claim ran out, and someone else has taken over
        return
    jobs.exclude(pk=job.pk).delete()  # one row is enough for the run
    try:
        with _keeping(claim):
            app.tasks[job.task](*([job.subject] if job.subject else []))
    except NotYet as wait:
        jobs.update(claim=None, due_at=clock.now() + wait.delay)
    except Exception as error:
        logger.exception("Job %s(%s) failed", job.task, job.subject)
        failures = job.failures + 1
        backoff = timedelta(seconds=min(2**failures, MAX_BACKOFF_SECONDS))
        jobs.update(
            claim=None, due_at=clock.now() + backoff, failures=failures, error=type(error).__name__
        )
    else:
        if job.every:
            jobs.update(claim=None, due_at=clock.now() + job.every, failures=0, error="")
        else:
            jobs.delete()
    job_queued.set()  # one may have waited for this thread


@contextmanager
def _keeping(claim: uuid.UUID) -> Iterator[None]:
    """Renew a claim while its task runs, so that only a dead process's runs out."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(CLAIM_TIME.total_seconds() / 3):
            with suppress(DatabaseError):
                Job.objects.filter(claim=claim).update(due_at=clock.now() + CLAIM_TIME)
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
