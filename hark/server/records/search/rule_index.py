"""Each project's rules, indexed in this process's memory: nearly every call searches them.

Before each use, the index reads what has changed since its ledger position. So it is right
whichever process wrote, and holds no rule that has been erased. It finds what `candidates` finds.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet, Sum
from django.db.models.functions import Length

from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records.kinds import RULES
from hark.server.records.models import Record, SearchEntry
from hark.server.records.search.candidates import COLUMNS, Candidate, Search, id_range

ROOM = 2_000_000  # characters, for all projects. One that does not fit is searched in the database
KEPT_SECONDS = 600


class RuleIndex:
    def __init__(self, project: Project) -> None:
        self.made_at = time.monotonic()
        self.size = 0
        self.fits = True
        self._project_id = project.pk
        self._ids = id_range(project.chain_id, rules=True)
        self._position = 0
        self._entries: dict[int, tuple[Candidate, list[str] | None]] = {}  # each with its `repos`
        self._holding: dict[str, set[int]] = defaultdict(set)
        self._lock = threading.Lock()

    def newest_holding(
        self, kinds: Sequence[str], searches: Sequence[Search], *, repo: str | None
    ) -> list[Candidate]:
        found: list[Candidate] = []
        with self._lock:
            for groups, limit, _ in searches:
                ids = set.intersection(*map(self._holding_any, groups))
                newest = map(self._entries.__getitem__, sorted(ids, reverse=True))
                wanted = (
                    entry
                    for entry, repos in newest
                    if entry.kind in kinds and (repos is None or repo in (None, *repos))
                )
                found += islice(wanted, limit)
        return found

    def catch_up(self) -> None:
        with self._lock:
            changed = _changed(project=self._project_id, since=self._position)
            if not changed:
                return
            rule_entries = SearchEntry.objects.filter(pk__range=(self._ids[0], self._ids[-1]))
            new = rule_entries.filter(record__in=_changed_rules(self._project_id, self._position))
            size = new.aggregate(n=Sum(Length("title") + Length("cues") + Length("text")))["n"]
            if (size or 0) + sum(index.size for index in list(_indexes.values())) > ROOM:
                self.fits = False
                return
            rows = list(new.values_list(*COLUMNS, "record__repos"))
            for created_position, _ in changed:
                self._remove(self._ids[created_position])
            for *row, repos in rows:
                self._add(Candidate.of(row), repos)
            self._position = max(position for _, position in changed)

    def _holding_any(self, terms: Sequence[str]) -> set[int]:
        return set[int]().union(*(self._holding.get(term, ()) for term in terms))

    def _add(self, entry: Candidate, repos: list[str] | None) -> None:
        self._remove(entry.id)
        self._entries[entry.id] = (entry, repos)
        text = " ".join(entry.document)
        self.size += len(text)
        for term in text.split():
            self._holding[term].add(entry.id)

    def _remove(self, pk: int) -> None:
        if pk in self._entries:
            entry, _ = self._entries.pop(pk)
            text = " ".join(entry.document)
            self.size -= len(text)
            for term in text.split():
                self._holding[term].discard(pk)


_indexes: dict[UUID, RuleIndex] = {}


def index_of(project: Project) -> RuleIndex | None:
    if connection.in_atomic_block:  # what it would read there may yet be rolled back
        return None
    index = _indexes.get(project.pk)
    oldest = time.monotonic() - KEPT_SECONDS
    if index is None or index.made_at < oldest:
        for pk, other in list(_indexes.items()):
            if other.made_at < oldest:
                _indexes.pop(pk, None)
        index = _indexes.setdefault(project.pk, RuleIndex(project))
    if index.fits:
        index.catch_up()
    return index if index.fits else None


def _changed_rules(project: Param, since: Param) -> QuerySet[Record]:
    return Record.objects.filter(project=project, kind__in=RULES, changed_position__gt=since)


@compiled_query
def _changed(project: Param, since: Param) -> QuerySet[Record, tuple[int, int]]:
    return _changed_rules(project, since).values_list("created_position", "changed_position")
