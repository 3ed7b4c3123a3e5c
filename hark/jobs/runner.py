"""Threads that drain the outbox: by running jobs, or by passing them to Celery's workers."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import close_old_connections, connections

from hark.jobs import outbox
from hark.jobs.models import Job, Lease
from hark.jobs.tasks import relay_next
from hark.lib import clock

logger = logging.getLogger(__name__)

THREADS = 2  # so that one long sync does not hold up an export
POLL_SECONDS = 1.0
SHUTDOWN_SECONDS = 5.0


def running_jobs() -> AbstractContextManager[None]:
    return _draining(_run_next, THREADS)


def relaying_jobs() -> AbstractContextManager[None]:
    return _draining(relay_next, 1)


def take_over() -> None:
    """Release all claims and leases. Only for the one process that runs jobs, at its start."""
    Job.objects.exclude(claim=None).update(claim=None, due_at=clock.now())
    Lease.objects.all().delete()


def _run_next() -> bool:
    if claim := outbox.claim_next():
        outbox.run_claimed(claim)
    return claim is not None


@contextmanager
def _draining(step: Callable[[], bool], count: int) -> Iterator[None]:
    outbox.install_schedule()
    stopping = threading.Event()
    threads = [
        threading.Thread(target=_drain, args=[step, stopping], name="hark-jobs", daemon=True)
        for _ in range(count)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        outbox.job_queued.set()
        for thread in threads:
            thread.join(SHUTDOWN_SECONDS)


def _drain(step: Callable[[], bool], stopping: threading.Event) -> None:
    while not stopping.is_set():
        outbox.job_queued.clear()
        try:
            close_old_connections()
            if step():
                continue
        except Exception:
            logger.exception("The outbox cannot be read; trying again")
        outbox.job_queued.wait(POLL_SECONDS)
    connections.close_all()
