"""The full-text index: FTS5 on SQLite, and a GIN index on PostgreSQL.

Both index terms that `text.words` has already cut and stemmed, and neither ranks.
"""

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

PAGES_PER_MERGE = 500
MAX_STRUCTURE_BYTES = 2000  # two for each level
VECTOR = "array_to_tsvector(array_remove(string_to_array({}, ' '), ''))".format(
    "title || ' ' || cues || ' ' || text"
)

_STRUCTURE_SIZE = "SELECT length(block) FROM records_fts_data WHERE id = 10"
_INSTALL = {
    "sqlite": [
        """CREATE VIRTUAL TABLE records_fts USING fts5(title, cues, text,
           content='records_searchentry', content_rowid='id', tokenize='ascii', detail='none')""",
        # Entries are inserted and deleted, never updated.
        """CREATE TRIGGER records_fts_insert AFTER INSERT ON records_searchentry BEGIN
           INSERT INTO records_fts(rowid, title, cues, text)
           VALUES (new.id, new.title, new.cues, new.text); END""",
        """CREATE TRIGGER records_fts_delete AFTER DELETE ON records_searchentry BEGIN
           INSERT INTO records_fts(records_fts, rowid, title, cues, text)
           VALUES ('delete', old.id, old.title, old.cues, old.text); END""",
    ],
    "postgresql": [f"CREATE INDEX records_fts ON records_searchentry USING gin (({VECTOR}))"],
}
_REMOVE = {
    "sqlite": [
        "DROP TRIGGER records_fts_insert",
        "DROP TRIGGER records_fts_delete",
        "DROP TABLE records_fts",
    ],
    "postgresql": ["DROP INDEX records_fts"],
}


def install(database: BaseDatabaseWrapper) -> None:
    for statement in _INSTALL[database.vendor]:
        database.cursor().execute(statement)


def remove(database: BaseDatabaseWrapper) -> None:
    for statement in _REMOVE[database.vendor]:
        database.cursor().execute(statement)


def forget_deleted() -> None:
    """Purge the terms of deleted entries, which FTS5 keeps until its index is merged.

    In older SQLite, such as 3.40, each `optimize` adds a level to the index, and with 2,000 it can
    no longer be read. `rebuild` is much slower, but starts afresh.
    """
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            [size] = cursor.execute(_STRUCTURE_SIZE).fetchone()
            command = "rebuild" if size > MAX_STRUCTURE_BYTES else "optimize"
            cursor.execute("INSERT INTO records_fts(records_fts) VALUES (%s)", [command])


def merge_segments() -> bool:
    """Merge some of FTS5's segments, to speed up searches. Return whether more may be left."""
    if connection.vendor != "sqlite":
        return False
    with transaction.atomic(), connection.cursor() as cursor:
        before = connection.connection.total_changes
        cursor.execute(
            "INSERT INTO records_fts(records_fts, rank) VALUES ('merge', %s)", [PAGES_PER_MERGE]
        )
        return bool(connection.connection.total_changes - before > 1)
