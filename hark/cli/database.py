"""Make sure of the database before a command uses it."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.core.management import call_command
from django.db import OperationalError, connection

from hark.errors import Invalid
from hark.projects.models import Project

_START_UP_LOCK = 4275


def require_database() -> None:
    with _alone():
        if Project._meta.db_table not in connection.introspection.table_names():
            raise Invalid("There is no Hark database here. Check HARK_DATA_DIR and DATABASE_URL.")


@contextmanager
def migrated() -> Iterator[None]:
    """Migrate, and keep other processes that are starting out until the block ends."""
    with _alone():
        call_command("migrate", verbosity=0)
        yield


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    try:
        # Not through the pool, which would hide the reason for a failure behind a timeout.
        direct = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        raise OperationalError(str(error)) from None
    with direct:
        direct.execute("SELECT pg_advisory_lock(%s)", [_START_UP_LOCK])
        yield
