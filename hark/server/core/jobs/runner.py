"""Drain the outbox: by running jobs in threads, or by passing them to Celery's workers."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.conf import settings
from django.db import close_old_connections, connections
from django.db.models import Q
from kombu.exceptions import OperationalError

from hark.celery import app
from hark.server.core import clock
from hark.server.core.jobs import outbox
from hark.server.core.jobs.health import broker_state
from hark.server.core.jobs.models import Job, Lease
from hark.server.core.jobs.names import Task

logger = logging.getLogger(__name__)

# Exports have threads of their own, so that no project's slow job holds up another's. Jobs wait in
# the outbox, and not in the broker, where their claims would run out.
AT_ONCE = {"exports": 4, "others": 3}
POLL_SECONDS = 1.0
SHUTDOWN_SECONDS = 5.0

_IS_AN_EXPORT = Q(task=Task.EXPORT_FILES)
_LANES = {"exports": _IS_AN_EXPORT, "others": ~_IS_AN_EXPORT}
_THREAD = "hark-job"


@contextmanager
def running_jobs() -> Iterator[None]:
    """Start each job that falls due meanwhile, through the broker if there is one."""
    outbox.install_schedule()
    stopping = threading.Event()
    dispatcher = threading.Thread(target=_dispatch, args=[stopping], name="hark-jobs", daemon=True)
    dispatcher.start()
    try:
        yield
    finally:
        stopping.set()
        outbox.job_queued.set()
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        dispatcher.join(SHUTDOWN_SECONDS)
        for job in filter(lambda other: other.name == _THREAD, threading.enumerate()):
            job.join(max(deadline - time.monotonic(), 0))


def take_over() -> None:
    """Release all claims and leases. Only for the one process that runs jobs, at its start."""
    Job.objects.exclude(claim=None).update(claim=None, due_at=clock.now())
    Lease.objects.all().delete()


def run(claim: str) -> None:
    """Run a claimed job, in a thread of its own or in one of a Celery worker's."""
    try:
        outbox.run_claimed(UUID(claim))
    except Exception:
        logger.exception("The outbox cannot be written; the job's claim will run out")
    finally:
        connections.close_all()


def _dispatch(stopping: threading.Event) -> None:
    claims = set[UUID | None]()
    while not stopping.is_set():
        outbox.job_queued.clear()
        try:
            close_old_connections()
            running = list(Job.objects.filter(claim__in=claims, due_at__gt=clock.now()))
            claims = {job.claim for job in running}
            if broker_state() != "down" and (claim := _claim_beside(running)) and _start(claim):
                claims.add(claim)
                continue
        except Exception:
            logger.exception("The outbox cannot be read; trying again")
        outbox.job_queued.wait(POLL_SECONDS)
    connections.close_all()


def _claim_beside(running: list[Job]) -> UUID | None:
    """Claim the next job for which the running ones leave a thread."""
    exports = {job.claim for job in running if job.task == Task.EXPORT_FILES}
    busy = {"exports": exports, "others": {job.claim for job in running} - exports}
    with_room = [match for lane, match in _LANES.items() if len(busy[lane]) < AT_ONCE[lane]]
    # A job's twin would only take a second thread to wait for it.
    twins = Q(*(Q(task=job.task, subject=job.subject) for job in running), _connector=Q.OR)
    return outbox.claim_next(Q(*with_room, _connector=Q.OR) & ~twins) if with_room else None


def _start(claim: UUID) -> bool:
    """Return whether the job is on its way. If the broker loses it, it falls due again."""
    if not settings.REDIS_URL:
        threading.Thread(target=run, args=[str(claim)], name=_THREAD, daemon=True).start()
        return True
    try:
        app.tasks[Task.RUN_CLAIMED].delay(str(claim))
    except OperationalError:
        logger.warning("The broker does not answer; jobs wait in the outbox")
        Job.objects.filter(claim=claim).update(claim=None, due_at=clock.now())
        return False
    return True
