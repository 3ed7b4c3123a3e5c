"""Make sure of the database before a command uses it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from hark.common.errors import Invalid
from hark.server.ops.kept_copies import new_kept_copy
from hark.server.projects.models import Project

_START_UP_LOCK = 4275


def require_database(*, current: bool = True) -> None:
    with _start_up_lock():
        if Project._meta.db_table not in connection.introspection.table_names():
            raise Invalid("There is no Hark database here. Check HARK_DATA_DIR and DATABASE_URL.")
        check_known(applied_migrations(), "The database")
        if current and _is_behind():
            raise Invalid("The database needs migrating. Start `hark serve` once.")


@contextmanager
def migrated() -> Iterator[None]:
    """Migrate, and keep other processes that are starting out until the block ends."""
    with _start_up_lock():
        check_known(applied := applied_migrations(), "The database")
        if _is_behind():
            if applied and connection.vendor == "sqlite":
                click.echo(f"Migrating. The database as it was is in {_copy_sqlite()}")
            call_command("migrate", verbosity=0)
        yield


def applied_migrations() -> list[tuple[str, str]]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def check_known(migrations: list[tuple[str, str]], what: str) -> None:
    """Refuse data from a later release, which may have changed what the tables mean."""
    loader = MigrationLoader(None)
    known = set(loader.disk_migrations)
    for migration in loader.disk_migrations.values():
        known.update(migration.replaces)
    optional_apps = {name.rpartition(".")[2] for name in settings.HARK_OPTIONAL_APPS}
    switched_off = optional_apps - loader.migrated_apps
    for app, name in migrations:
        if (app, name) not in known and app not in switched_off:
            raise Invalid(
                f"{what} comes from a newer Hark (it has {app}.{name}). Upgrade this one."
            )


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _copy_sqlite() -> Path:
    copy = new_kept_copy("before-migrating", ".sqlite3")
    try:
        with closing(sqlite3.connect(copy)) as target:
            connection.connection.backup(target)
    except sqlite3.Error as error:
        copy.unlink(missing_ok=True)
        raise Invalid(f"Hark migrates only after a backup, which failed: {error}.") from None
    return copy


@contextmanager
def _start_up_lock() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    try:
        # Not through the pool, which would hide the reason for a failure behind a timeout.
        direct = psycopg.connect(**connection.get_connection_params())
    except psycopg.Error as error:
        raise OperationalError(str(error)) from None
    with direct:
        # A transaction's lock: behind a pooler, a session's would outlive this process.
        direct.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        direct.execute("SELECT pg_advisory_xact_lock(%s)", [_START_UP_LOCK])
        yield
