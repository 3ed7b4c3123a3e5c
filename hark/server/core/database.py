"""Database helpers that the ORM lacks: snapshots, vacuuming, outages and batches."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import (
    DEFAULT_DB_ALIAS,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.backends.utils import CursorWrapper

T = TypeVar("T")


@contextmanager
def snapshot() -> Iterator[None]:
    """Read one consistent state while the server goes on writing."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":
        # `atomic` would take the write lock for as long as the reading lasts.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.cursor().execute("ROLLBACK")
    else:
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield


def repeating_cursor() -> CursorWrapper:
    """Return a cursor that keeps its statements prepared, as SQLite's do by themselves."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    cursor: CursorWrapper = getattr(database, "preparing_cursor", database.cursor)()
    return cursor


def drop_deleted_bytes() -> bool:
    """Clear the files of what deleted rows left behind. Return False if a reader is in the way."""
    is_sqlite = connection.vendor == "sqlite"
    # The log comes first, since a vacuum is too slow to run for nothing.
    if is_sqlite and not _empty_log(seconds=1):
        return False
    connection.cursor().execute("VACUUM")
    return not is_sqlite or _empty_log(seconds=10)


def _empty_log(*, seconds: int) -> bool:
    """Writers wait for as long as this waits for readers, so it gives up early."""
    with connection.cursor() as cursor:
        [busy_timeout] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={seconds * 1000}")
        try:
            return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout={busy_timeout}")


def explain_outage(error: BaseException | None) -> str | None:
    """Return a message for the caller, if the error is an outage and not a fault of Hark's."""
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    is_full = "disk is full" in str(error) or "No space left" in str(error)
    cause = "disk is full" if is_full else "database does not answer"
    return f"Hark's {cause}. Nothing is half done; try again shortly, or tell its operator."


def batched(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    rows = iter(rows)
    while batch := list(islice(rows, size)):
        yield batch
