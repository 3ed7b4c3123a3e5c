"""All that differs between SQLite's FTS5 and PostgreSQL's full-text search.

Both index terms that `text.words` has already cut and stemmed, and neither ranks.
"""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper

_VECTOR = "array_to_tsvector(array_remove(string_to_array({}, ' '), ''))".format(
    "title || ' ' || cues || ' ' || text"
)

COLUMNS = ("id", "record_id", "kind", "number", "title", "cues", "text")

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
    "postgresql": [f"CREATE INDEX records_fts ON records_searchentry USING gin (({_VECTOR}))"],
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
    """FTS5 only marks a deleted entry, and keeps its terms until the index is merged."""
    if connection.vendor == "sqlite":
        connection.cursor().execute("INSERT INTO records_fts(records_fts) VALUES ('optimize')")


def id_range(chain_id: int, *, rules: bool) -> range:
    """An entry's id is its project, whether it is a rule, and its record's age, in that order.

    So the index can skip other projects, and yield the newest first without sorting.
    """
    start = (chain_id * 2 + rules) << 40
    return range(start, start + (1 << 40))


def newest_holding(
    ids: range, kinds: Sequence[str], groups: Sequence[Sequence[str]], limit: int
) -> list[tuple[Any, ...]]:
    """Read the newest entries that hold a term from each of the groups.

    Terms are letters and digits only, so quoting them is enough to keep them text.
    """
    if connection.vendor == "sqlite":
        query = " AND ".join("({})".format(" OR ".join(f'"{t}"' for t in each)) for each in groups)
        source, key = (
            "records_fts CROSS JOIN records_searchentry e ON e.id = records_fts.rowid",
            "records_fts.rowid",
        )
        match = "records_fts MATCH %s"
    else:
        query = " & ".join("({})".format(" | ".join(f"'{t}'" for t in each)) for each in groups)
        source, key, match = "records_searchentry e", "e.id", f"{_VECTOR} @@ %s::tsquery"
    with connection.cursor() as cursor:
        cursor.execute(
            f"""SELECT {", ".join(f"e.{column}" for column in COLUMNS)} FROM {source}
            WHERE {match} AND {key} BETWEEN %s AND %s
            AND e.kind IN ({", ".join(["%s"] * len(kinds))}) ORDER BY {key} DESC LIMIT %s""",
            [query, ids[0], ids[-1], *kinds, limit],
        )
        return list(cursor.fetchall())
