"""Ask the database's full-text index which entries hold some terms."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection

from hark.common.text.scorer import Document
from hark.server.records.fulltext import VECTOR

COLUMNS = ("id", "record_id", "kind", "number", "title", "cues", "text")
FEW_MATCHES = 3000

_SELECTED = ", ".join(f"e.{column}" for column in COLUMNS)
_IN_REPO = """AND EXISTS (SELECT 1 FROM records_record r WHERE r.id = e.record_id
    AND (r.repos IS NULL OR {}))"""


class Candidate(NamedTuple):
    """A search entry, as it is ranked."""

    id: int
    record_id: UUID | str  # plain SQL gives a text on SQLite, and few of them need parsing
    kind: str
    number: int
    document: Document

    @classmethod
    def of(cls, row: Sequence[Any]) -> "Candidate":
        """Read a row that begins with `COLUMNS`."""
        return cls(row[0], row[1], row[2], row[3], Document(row[4], row[5], row[6]))


class Search(NamedTuple):
    groups: Sequence[Sequence[str]]  # an entry must hold a term of each
    limit: int
    max_matches: int  # how many entries can match at all


def id_range(chain_id: int, *, rules: bool) -> range:
    """Return the ids for the entries of a project's rules, or of its other records.

    An id is made of the project, whether it is a rule, and its record's age, in that order.
    So the index can skip other projects, and yield the newest first without sorting.
    """
    start = (chain_id * 2 + rules) << 40
    return range(start, start + (1 << 40))


def newest_holding(
    ids: range, kinds: Sequence[str], searches: Sequence[Search], *, repo: str | None
) -> list[Candidate]:
    """Return each search's newest entries that have a term of each group, and hold in `repo`.

    Terms are letters and digits only, so quoting them is enough to keep them text.
    """
    if connection.vendor == "sqlite":
        both, either, quote = " AND ", " OR ", '"'
        source = "records_fts CROSS JOIN records_searchentry e ON e.id = records_fts.rowid"
        key = "records_fts.rowid"
        match = "records_fts MATCH %s"
        is_listed = "EXISTS (SELECT 1 FROM json_each(r.repos) WHERE value = %s)"
    else:
        both, either, quote = " & ", " | ", "'"
        source = "records_searchentry e"
        key = "e.id"
        match = f"{VECTOR} @@ %s::tsquery"
        is_listed = "jsonb_exists(r.repos, %s)"
    in_repo = "" if repo is None else _IN_REPO.format(is_listed)
    one = f"""SELECT * FROM (SELECT {_SELECTED} FROM {source}
        WHERE {match} AND {key} BETWEEN %s AND %s AND e.kind IN ({", ".join(["%s"] * len(kinds))})
        {in_repo} ORDER BY {key}{{}} DESC LIMIT %s) AS found"""
    parts = []
    values: list[str | int] = []
    for groups, limit, max_matches in searches:
        # The sum keeps PostgreSQL from reading every entry, newest first, in search of a few.
        needs_sum = connection.vendor != "sqlite" and max_matches <= FEW_MATCHES
        parts.append(one.format(" + 0" if needs_sum else ""))
        choices = [either.join(quote + term + quote for term in group) for group in groups]
        query = both.join(f"({choice})" for choice in choices)
        values += [query, ids[0], ids[-1], *kinds, *([] if repo is None else [repo]), limit]
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(parts), values)
        return [Candidate.of(row) for row in cursor.fetchall()]
