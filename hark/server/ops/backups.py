"""What `hark backup` and `hark restore` do once Django is loaded."""

import os
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import click
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DatabaseError, connection, transaction

from hark.common.errors import Conflict, Invalid
from hark.common.formats.working_tree import replace_file
from hark.server.accounts.models import User
from hark.server.core import environment
from hark.server.core.environment import KEY_FILE
from hark.server.ops import dumps
from hark.server.ops.kept_copies import new_kept_copy
from hark.server.ops.migrating import require_database

_IN_USE = "The database is in use. Stop `hark serve` and `hark worker` first."


def back_up(file: Path) -> int:
    """Write a backup that appears whole or not at all, and that only its owner can read."""
    require_database(current=False)
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, "backup")
            draft.touch(0o600)
            with draft.open("wb") as stream:
                with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as backup:
                    rows = dumps.dump(backup)
                    backup.writestr(KEY_FILE, settings.SECRET_KEY)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(file)
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}.") from None
    return rows


def restore_from(file: Path, *, force: bool) -> int:
    """Replace the data with a backup's. Until the last row is in, the present data stays."""
    try:
        with ZipFile(file) as backup:
            manifest = dumps.read_manifest(backup)
            key = backup.read(KEY_FILE).decode()
            if (has_data := _has_data()) and not force:
                raise Conflict("There is data here already. To replace it, add --force.")
            if environment.text("HARK_SECRET_KEY") not in ("", key):
                raise Invalid("HARK_SECRET_KEY is not the backup's. Unset it, or set it to that.")
            is_sqlite = connection.vendor == "sqlite"
            replacing = _replacing_sqlite if is_sqlite else _replacing_postgresql
            with replacing(keep=has_data):
                rows = dumps.load(backup, manifest)
    except (BadZipFile, KeyError, ValueError, ValidationError, zlib.error):
        raise Invalid(f"{file} is not a backup from `hark backup`, or is damaged.") from None
    except OSError as error:
        raise Invalid(f"{file} cannot be restored: {error.strerror}.") from None
    if not environment.text("HARK_SECRET_KEY"):
        _write_key(key)
    return rows


def _write_key(key: str) -> None:
    try:
        replace_file(settings.HARK_DATA_DIR / KEY_FILE, key.encode(), private=True)
    except OSError as error:
        raise Invalid(
            f"The data is restored, but not its secret key: {error.strerror}. "
            "Mend that, and restore again with --force."
        ) from None


def _has_data() -> bool:
    try:
        tables = connection.introspection.table_names()
        return User.objects.exists() if User._meta.db_table in tables else bool(tables)
    except DatabaseError:
        if connection.vendor != "sqlite":
            raise
        return True  # a damaged file may still be all that someone has


@contextmanager
def _replacing_sqlite(*, keep: bool) -> Iterator[None]:
    live = Path(connection.settings_dict["NAME"])
    connection.close()
    _check_unused(live)
    with tempfile.TemporaryDirectory(dir=live.parent) as folder:
        connection.settings_dict["NAME"] = new = Path(folder, live.name)
        try:
            yield
        finally:
            connection.close()
            connection.settings_dict["NAME"] = live
        old = new_kept_copy("before-restore", "") if keep else Path(folder, "empty")
        old.mkdir()
        (old / KEY_FILE).write_text(settings.SECRET_KEY)
        for file in list(live.parent.glob(f"{live.name}*")):
            file.rename(old / file.name)
        new.rename(live)
    if keep:
        click.echo(f"The data that was here is in {old}.")


def _check_unused(database: Path) -> None:
    try:
        with closing(sqlite3.connect(database, timeout=1)) as probe:
            probe.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Conflict(_IN_USE) from None


@contextmanager
def _replacing_postgresql(*, keep: bool) -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity "
            "WHERE datname = current_database() AND application_name = 'hark'"
        )
        if cursor.fetchone():
            raise Conflict(_IN_USE)
    if keep:
        back_up(old := new_kept_copy("before-restore", ".zip"))
        click.echo(f"The data that was here is in {old}.")
    with transaction.atomic(), connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
        yield
