"""Ask the database's full-text index which entries hold some terms."""

from collections.abc import Sequence
from typing import Any

from django.db import connection

from hark.records.fulltext import VECTOR

COLUMNS = ("id", "record_id", "kind", "number", "title", "cues", "text")
_HERE = """AND EXISTS (SELECT 1 FROM records_record r WHERE r.id = e.record_id
    AND (r.repos = '' OR replace(r.repos, %s, '') <> r.repos))"""


def id_range(chain_id: int, *, rules: bool) -> range:
    """An entry's id is its project, whether it is a rule, and its record's age, in that order.

    So the index can skip other projects, and yield the newest first without sorting.
    """
    start = (chain_id * 2 + rules) << 40
    return range(start, start + (1 << 40))


def newest_holding(
    ids: range,
    kinds: Sequence[str],
    groups: Sequence[Sequence[str]],
    limit: int,
    *,
    mark: str | None,
) -> list[tuple[Any, ...]]:
    """Read the newest entries that hold a term from each of the groups, and hold at `mark`.

    Terms are letters and digits only, so quoting them is enough to keep them text.
    """
    if connection.vendor == "sqlite":
        query = " AND ".join("({})".format(" OR ".join(f'"{t}"' for t in each)) for each in groups)
        source = "records_fts CROSS JOIN records_searchentry e ON e.id = records_fts.rowid"
        key = "records_fts.rowid"
        match = "records_fts MATCH %s"
    else:
        query = " & ".join("({})".format(" | ".join(f"'{t}'" for t in each)) for each in groups)
        source = "records_searchentry e"
        key = "e.id"
        match = f"{VECTOR} @@ %s::tsquery"
    here = _HERE if mark else ""
    with connection.cursor() as cursor:
        cursor.execute(
            f"""SELECT {", ".join(f"e.{column}" for column in COLUMNS)} FROM {source}
            WHERE {match} AND {key} BETWEEN %s AND %s
            AND e.kind IN ({", ".join(["%s"] * len(kinds))}) {here} ORDER BY {key} DESC LIMIT %s""",
            [query, ids[0], ids[-1], *kinds, *filter(None, [mark]), limit],
        )
        return list(cursor.fetchall())
