"""Let one process at a time do a piece of work that takes no database lock."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from hark.server.core.jobs.models import Lease
from hark.server.core.jobs.outbox import NotYet

LEASE_TIME = timedelta(seconds=30)


@contextmanager
def lease(name: str, *, wait_seconds: float = 0) -> Iterator[Callable[[], None]]:
    """Hold the named lease or raise `NotYet`. Long work calls what is yielded, to renew it."""
    holder = uuid.uuid4()
    deadline = time.monotonic() + wait_seconds
    while not _take(name, holder):
        if time.monotonic() >= deadline:
            raise NotYet
        time.sleep(0.05)
    held = Lease.objects.filter(name=name, holder=holder)

    renewed_at = timezone.now()

    def renew() -> None:
        nonlocal renewed_at
        if (now := timezone.now()) - renewed_at > LEASE_TIME / 10:  # each renewal is a commit
            if not held.update(expires_at=now + LEASE_TIME):
                raise NotYet
            renewed_at = now

    try:
        yield renew
    finally:
        held.delete()


def _take(name: str, holder: uuid.UUID) -> bool:
    now = timezone.now()
    Lease.objects.filter(name=name, expires_at__lte=now).delete()
    _, created = Lease.objects.get_or_create(
        name=name, defaults={"holder": holder, "expires_at": now + LEASE_TIME}
    )
    return created
