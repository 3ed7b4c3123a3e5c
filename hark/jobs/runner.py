"""Threads that drain the outbox inside `hark serve`."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import close_old_connections, connections

from hark.jobs import outbox

logger = logging.getLogger(__name__)

THREADS = 2  # so that one long sync does not hold up an export
POLL_SECONDS = 1.0
SHUTDOWN_SECONDS = 5.0


@contextmanager
def running_jobs() -> Iterator[None]:
    outbox.install_schedule()
    stopping = threading.Event()
    threads = [
        threading.Thread(target=_drain, args=[stopping], name="hark-jobs", daemon=True)
        for _ in range(THREADS)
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


def _drain(stopping: threading.Event) -> None:
    while not stopping.is_set():
        outbox.job_queued.clear()
        try:
            close_old_connections()
            if claim := outbox.claim_next():
                outbox.run_claimed(claim)
                continue
        except Exception:
            logger.exception("The outbox cannot be read; trying again")
        outbox.job_queued.wait(POLL_SECONDS)
    connections.close_all()
