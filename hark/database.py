"""A few things that the ORM has no word for."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection, transaction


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


def drop_deleted_bytes() -> bool:
    """Clear the files of what deleted rows left behind. False if a reader is in the way."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        if connection.vendor != "sqlite":
            return True
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]


def explain_outage(error: BaseException | None) -> str | None:
    """Words for a caller, if the error is the database's state and not a fault of Hark's."""
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    is_full = "disk is full" in str(error) or "No space left" in str(error)
    cause = "disk is full" if is_full else "database does not answer"
    return f"Hark's {cause}. Nothing is half done; try again shortly, or tell its operator."
