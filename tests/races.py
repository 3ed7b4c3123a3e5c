"""Make a race come out the same way each time."""

import itertools
import pkgutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection

from tests.journeys.harness import eventually

_WAITS_FOR_THIS_CONNECTION = """
    SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
"""


@contextmanager
def interrupted(*, after, by, call=1):
    """Let a rival act, on its own connection, as the nth call of the named function returns.

    The caller goes on once the rival has finished, or has to wait for one of the caller's locks.
    """
    function = pkgutil.resolve_name(after)
    calls = itertools.count(1)
    rivals = []

    def act():
        try:
            by()
        finally:
            connection.close()

    def call_and_give_way(*arguments, **options):
        result = function(*arguments, **options)
        if next(calls) == call:
            rivals.append(thread.submit(act))
            eventually(lambda: rivals[0].done() or _is_in_the_way())
        return result

    with ThreadPoolExecutor(1) as thread, pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(after, call_and_give_way)
        yield
    assert rivals, f"Call {call} of {after} never came, so there was no race."
    rivals[0].result()


def _is_in_the_way():
    if connection.vendor == "sqlite":  # where every transaction begins with the write lock
        return connection.in_atomic_block
    with connection.cursor() as cursor:
        cursor.execute(_WAITS_FOR_THIS_CONNECTION)
        return cursor.fetchone() is not None
