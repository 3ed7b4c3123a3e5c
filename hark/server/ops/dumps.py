"""Every table as JSON Lines in a zip file, which either database can load.

A dump names the migrations that it was made at, and is read through the models of that time. So
a later release loads it as it was, and then migrates it like any other database.
"""

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from zipfile import ZipFile

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.utils.duration import duration_iso_string

from hark.common.errors import Invalid
from hark.server.core.database import batched, snapshot
from hark.server.ops.migrating import applied_migrations, check_known

FORMAT = 1
MANIFEST = "manifest.json"
_BATCH_SIZE = 500


def dump(into: ZipFile) -> int:
    with snapshot():
        migrations = applied_migrations()
        tables = dict[str, Any]()
        check_known(migrations, "The database")
        for model in _models(migrations):
            fields = model._meta.concrete_fields
            table = model._meta.db_table
            names = [field.attname for field in fields]
            rows = model._base_manager.order_by("pk").values_list(*names)
            count = 0
            with into.open(f"{table}.jsonl", "w", force_zip64=True) as file:
                for row in rows.iterator(_BATCH_SIZE):
                    file.write(json.dumps(row, default=_as_text).encode() + b"\n")
                    count += 1
            tables[table] = {"columns": [field.column for field in fields], "rows": count}
    manifest = {"format": FORMAT, "migrations": migrations, "tables": tables}
    into.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return sum(table["rows"] for table in tables.values())


def read_manifest(source: ZipFile) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(source.read(MANIFEST))
    if manifest["format"] != FORMAT:
        raise Invalid("The backup comes from a newer Hark. Upgrade this one.")
    manifest["migrations"] = [tuple(migration) for migration in manifest["migrations"]]
    check_known(manifest["migrations"], "The backup")
    return manifest


def load(source: ZipFile, manifest: dict[str, Any]) -> int:
    """Fill a database that has no tables."""
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    migrations = manifest["migrations"]
    old_plan = [step for step in plan if (step[0].app_label, step[0].name) in migrations]
    executor.migrate(migrations, old_plan)
    models = _models(migrations)
    total = 0
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # migrating made some of them immediate
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for model in models:
            table = model._meta.db_table
            if model._base_manager.exists():  # a migration put a row there
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
            with source.open(f"{table}.jsonl") as lines:
                count = _insert(model, manifest["tables"][table]["columns"], lines)
            if count != manifest["tables"][table]["rows"]:
                raise Invalid(f"The backup is damaged: rows of {table} are missing.")
            total += count
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return total


def _insert(model: type[Model], columns: list[str], lines: Iterable[bytes]) -> int:
    """Insert with plain SQL, since the ORM would stamp some rows with the present time."""
    by_column = {field.column: field for field in model._meta.concrete_fields}
    quote = connection.ops.quote_name
    fields = [by_column[column] for column in columns]
    database = transaction.get_connection()
    statement = "INSERT INTO {} ({}) VALUES ({})".format(
        quote(model._meta.db_table),
        ", ".join(map(quote, columns)),
        ", ".join(["%s"] * len(columns)),
    )
    rows = (
        [
            None if value is None else field.get_db_prep_save(field.to_python(value), database)
            for field, value in zip(fields, json.loads(line), strict=True)
        ]
        for line in lines
    )
    count = 0
    with connection.cursor() as cursor:
        for batch in batched(rows, _BATCH_SIZE):
            cursor.executemany(statement, batch)
            count += len(batch)
    return count


def _models(migrations: list[tuple[str, str]]) -> list[type[Model]]:
    state = MigrationExecutor(connection).loader.project_state(migrations)
    models = state.apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def _as_text(value: object) -> str:
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)
