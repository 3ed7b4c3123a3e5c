"""Drain the outbox: by running jobs in threads, or by passing them to Celery's workers."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from uuid import UUID

from django.db import close_old_connections, connections
from django.db.models import Q

from hark.server.core import clock
from hark.server.core.jobs import outbox
from hark.server.core.jobs.health import broker_state
from hark.server.core.jobs.models import Job, Lease
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.tasks import relay

logger = logging.getLogger(__name__)

# Exports have threads of their own, so that no project's slow job holds up another's. Jobs wait in
# the outbox, and not in the broker, where their claims would run out.
AT_ONCE = {"exports": 4, "others": 3}
POLL_SECONDS = 1.0
SHUTDOWN_SECONDS = 5.0

_IS_AN_EXPORT = Q(task=Task.EXPORT_FILES)
_LANES = {"exports": _IS_AN_EXPORT, "others": ~_IS_AN_EXPORT}
_THREAD = "hark-job"


def running_jobs() -> AbstractContextManager[None]:
    return _dispatching(_start_thread, lambda: True)


def relaying_jobs() -> AbstractContextManager[None]:
    return _dispatching(relay, lambda: broker_state() == "ok")


def take_over() -> None:
    """Release all claims and leases. Only for the one process that runs jobs, at its start."""
    Job.objects.exclude(claim=None).update(claim=None, due_at=clock.now())
    Lease.objects.all().delete()


def _start_thread(claim: UUID) -> bool:
    def run() -> None:
        try:
            outbox.run_claimed(claim)
        except Exception:
            logger.exception("The outbox cannot be written; the job's claim will run out")
        finally:
            connections.close_all()

    threading.Thread(target=run, name=_THREAD, daemon=True).start()
    return True


class _Dispatcher:
    def __init__(self, start: Callable[[UUID], bool], is_ready: Callable[[], bool]) -> None:
        self.start = start
        self.is_ready = is_ready
        self.claims = set[UUID | None]()
        self.stopping = threading.Event()

    def run(self) -> None:
        while not self.stopping.is_set():
            outbox.job_queued.clear()
            try:
                close_old_connections()
                if self.is_ready() and self._start_next():
                    continue
            except Exception:
                logger.exception("The outbox cannot be read; trying again")
            outbox.job_queued.wait(POLL_SECONDS)
        connections.close_all()

    def _start_next(self) -> bool:
        running = list(Job.objects.filter(claim__in=self.claims, due_at__gt=clock.now()))
        self.claims = {job.claim for job in running}
        exports = len({job.claim for job in running if job.task == Task.EXPORT_FILES})
        busy = {"exports": exports, "others": len(self.claims) - exports}
        with_room = [match for lane, match in _LANES.items() if busy[lane] < AT_ONCE[lane]]
        # A job's twin would only take a second thread to wait for it.
        twins = Q(*(Q(task=job.task, subject=job.subject) for job in running), _connector=Q.OR)
        claim = outbox.claim_next(Q(*with_room, _connector=Q.OR) & ~twins) if with_room else None
        self.claims |= {claim} if claim else set()
        return bool(claim and self.start(claim))


@contextmanager
def _dispatching(start: Callable[[UUID], bool], is_ready: Callable[[], bool]) -> Iterator[None]:
    outbox.install_schedule()
    dispatcher = _Dispatcher(start, is_ready)
    thread = threading.Thread(target=dispatcher.run, name="hark-jobs", daemon=True)
    thread.start()
    try:
        yield
    finally:
        dispatcher.stopping.set()
        outbox.job_queued.set()
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        thread.join(SHUTDOWN_SECONDS)
        for job in filter(lambda other: other.name == _THREAD, threading.enumerate()):
            job.join(max(deadline - time.monotonic(), 0))
