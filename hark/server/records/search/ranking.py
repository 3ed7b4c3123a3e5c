"""Rank a project's records in force. The database finds candidates; `text.scorer` orders them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, compress
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet, prefetch_related_objects

from hark.common import limits
from hark.common.text import globs, relevance, scorer
from hark.common.text.plain import excerpt
from hark.common.text.words import lone_characters, option_terms, terms
from hark.server.accounts.models import User
from hark.server.core.database import batched
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records.kinds import BRIEFED_RULES, RULES
from hark.server.records.models import (
    IndexSize,
    Record,
    SearchEntry,
    WordCount,
    is_in_force,
    prefetch_citations,
)
from hark.server.records.policy import Acceptance
from hark.server.records.reach import Reach
from hark.server.records.search import candidates
from hark.server.records.search.rule_index import index_of
from hark.server.records.search.scopes import current_scopes

MAX_TERMS = 48  # of a query's terms, the rarest
FEW_RECORDS = 300  # in a project of no more, every record with one of them is read
CANDIDATES = 120  # in a larger, so many with the rarest terms are, and some with the next rarest
# A task is told only the strongest few, so it reads fewer.
RULES_FOR_A_TASK = 60
REPORTS_FOR_A_TASK = 24
COMMON_TERMS_IN_RULES = 6
COMMON_TERMS_IN_REPORTS = 4  # each costs more, since the database is asked
SCORED_FOR_A_TASK = 20
_TERMS_PER_LOOKUP = 512
_USER_COLUMNS = ("id", "name", "email")


class Match(NamedTuple):
    record_id: UUID | str
    kind: str
    number: int
    document: scorer.Document
    by_path: bool
    query: scorer.Query
    score: float = 0

    @property
    def id(self) -> UUID:
        return self.record_id if isinstance(self.record_id, UUID) else UUID(self.record_id)

    @property
    def is_on_topic(self) -> bool:
        return self.by_path or self.query.is_about(self.document)

    def explained(self, record: Record) -> str:
        query = self.query
        shares = query.shares(self.document)
        strongest = sorted(shares, key=lambda term: -shares[term])[:6]
        in_title = [term for term in strongest if term in self.document.title.split()]
        cue = query.cue_named(self.document)
        in_text = [term for term in strongest if term not in in_title and term not in cue]
        rejected = record.revision.rejected_alternatives
        is_rejected = cue and any(cue == option_terms(option[: limits.PATH]) for option in rejected)
        reasons = {
            "its paths": record.revision.scope_paths[:3] if self.by_path else [],
            "a rejected alternative" if is_rejected else "a keyword": query.as_written(cue),
            "its title": query.as_written(in_title),
            "its text": query.as_written(in_text),
        }
        parts = [f"{where}: {', '.join(what)}" for where, what in reasons.items() if what]
        return excerpt("; ".join(parts), 200)


class WordCounts:
    """How many records, and how many rules, hold a term. Each is looked up once."""

    def __init__(self, projects: Sequence[Project], texts: Iterable[str] = ()) -> None:
        self.projects = projects
        self._counts: dict[str, tuple[int, int]] = {}
        self._look_up(set(terms("\n".join(texts)[: limits.TEXT])))

    def of(self, query: set[str]) -> tuple[scorer.Statistics, dict[str, int]]:
        self._look_up(query)
        counts = {term: self._counts[term] for term in sorted(query) if self._counts[term][0]}
        records, length = self._size if counts else (0, 0)
        frequency = {term: count for term, (count, _) in counts.items()}
        statistics = scorer.Statistics(records, length / max(records, 1), frequency)
        return statistics, {term: rules for term, (_, rules) in counts.items()}

    @cached_property
    def _size(self) -> tuple[int, int]:
        sizes = [size for project in self.projects for size in _index_size(project=project.pk)]
        return sum(records for records, _ in sizes), sum(length for _, length in sizes)

    def _look_up(self, wanted: set[str]) -> None:
        for batch in batched(sorted(wanted.difference(self._counts)), _TERMS_PER_LOOKUP):
            # Up to a power of two, so that there are few distinct queries to prepare
            padding = [""] * ((1 << (len(batch) - 1).bit_length()) - len(batch))
            self._counts |= dict.fromkeys(batch, (0, 0))
            for project in self.projects:
                for term, records, rules in _word_counts(project=project.pk, terms=batch + padding):
                    known = self._counts[term]
                    self._counts[term] = (known[0] + records, known[1] + rules)


class Ranker:
    """Ranks the records within reach against one text, and the paths that go with it."""

    def __init__(
        self,
        reach: Reach,
        text: str,
        paths: Sequence[str] = (),
        counts: WordCounts | None = None,
    ) -> None:
        self.reach = reach
        self.paths = paths
        self.words = set(terms(text))
        statistics, self._in_rules = (counts or WordCounts(reach.projects)).of(self.words)
        self._in_others = {t: n - self._in_rules[t] for t, n in statistics.frequency.items()}
        self.query = scorer.Query(text, statistics)

    def rank(self, kinds: Sequence[str]) -> list[Match]:
        """Return the matches: those whose scope covers a path first, then by score, then by ref."""
        covering, rows = self._candidates(kinds, rules=CANDIDATES, reports=CANDIDATES)
        score = self.query.score
        matches = [
            Match(record_id, kind, number, document, pk in covering, self.query, score(document))
            for pk, record_id, kind, number, *texts in rows
            for document in [scorer.Document(*texts)]
        ]
        return sorted(matches, key=lambda m: (not m.by_path, -m.score, m.kind, -m.number))

    def for_a_task(
        self,
        kinds: Sequence[str],
        *,
        threshold: float = relevance.THRESHOLD,
        closeness: float = relevance.CLOSE_TO_THE_BEST,
    ) -> list[Match]:
        """Return what covers a path or bears on the text, best first, as the prompt hook would."""
        covering, rows = self._candidates(kinds, rules=RULES_FOR_A_TASK, reports=REPORTS_FOR_A_TASK)
        if not rows:
            return []
        rows.sort(key=lambda row: (row[2], -row[3]))  # by kind, and then the newest
        by_path = {position for position, row in enumerate(rows) if row[0] in covering}
        limit = SCORED_FOR_A_TASK if set(kinds) & set(BRIEFED_RULES) else SCORED_FOR_A_TASK // 2
        ranked = self._task.rank([row[4:] for row in rows], by_path, limit=limit)
        chosen = relevance.worth_telling(ranked, threshold=threshold, closeness=closeness)
        return [
            Match(record_id, kind, number, scorer.Document(*texts), pk in covering, self.query)
            for pk, record_id, kind, number, *texts in map(rows.__getitem__, chosen)
        ]

    @cached_property
    def _task(self) -> relevance.Task:
        return relevance.Task(self.query.text, self.query.statistics)

    def _candidates(
        self, kinds: Sequence[str], *, rules: int, reports: int
    ) -> tuple[set[int], list[Any]]:
        """Return the ids of the entries that cover a path, and every candidate's row.

        In a large project, it reads about so many `rules`, and so many `reports` of other kinds.
        """
        covering = {row[0]: row for row in self._by_paths(kinds)}
        by_words = self._by_words(kinds, True, rules) + self._by_words(kinds, False, reports)
        rows = list(({row[0]: row for row in by_words} | covering).values())
        if excepted := self.reach.excepted:
            rows = [row for row in rows if UUID(str(row[1])) not in excepted]
        return set(covering), rows

    def _by_words(self, every_kind: Sequence[str], is_rule: bool, limit: int) -> list[Any]:
        """Fetch a bounded number of candidates, however many records hold the terms."""
        kinds = [kind for kind in every_kind if (kind in RULES) == is_rule]
        frequency = self._in_rules if is_rule else self._in_others
        by_rarity = sorted((count, term) for term, count in frequency.items() if count and kinds)
        if not by_rarity:
            return []
        projects = self.reach.projects if is_rule else [self.reach.project]
        indexes = {project: index_of(project) for project in projects if is_rule}

        def holding(*wanted: tuple[Sequence[Sequence[str]], int]) -> list[Any]:
            searches = [
                candidates.Search(groups, count, sum(map(frequency.__getitem__, groups[0])))
                for groups, count in wanted
            ]
            rows = []
            for project in projects if searches else []:
                repo = self.reach.repo_key if project.is_ordinary else None
                ids = candidates.id_range(project.chain_id, rules=is_rule)
                if index := indexes.get(project):
                    rows += index.newest_holding(kinds, searches, repo=repo)
                else:
                    rows += candidates.newest_holding(ids, kinds, searches, repo=repo)
            return rows

        rarest = [term for _, term in by_rarity[:MAX_TERMS]]
        if self.query.statistics.records <= FEW_RECORDS:
            return holding(([rarest], FEW_RECORDS))
        totals = accumulate(frequency[term] for term in rarest)
        split = sum(total <= limit for total in totals)
        rare = rarest[:split]
        common = rarest[split:][: COMMON_TERMS_IN_RULES if is_rule else COMMON_TERMS_IN_REPORTS]
        searches = [([rare], limit)] if rare else []
        if len(common) > 2:
            searches.append(([common[:1], common[1:2], common[2:]], limit // 4))
        if len(common) > 1:
            searches.append(([common[:1], common[1:]], limit // 4))
        rows = holding(*searches)
        if common and len(rows) < limit // 4:  # only then is one common term worth a second query
            rows += holding(([common[:2]], (limit - len(rows)) // len(projects)))
        return rows

    def _by_paths(self, kinds: Sequence[str]) -> list[Any]:
        if not self.paths:
            return []
        scopes = []
        for project in self.reach.projects:
            scopes += current_scopes(project, kinds, self.reach.repo_key)
        overlaps = globs.overlapping([scope for _, scope in scopes], self.paths)
        covering = [pk for pk, _ in compress(scopes, overlaps)][:FEW_RECORDS]
        if not covering:
            return []
        return list(SearchEntry.objects.filter(pk__in=covering).values_list(*candidates.COLUMNS))


def with_pairs(reach: Reach, query: str) -> str:
    """Add to a query the indexed pairs that hold one of its lone characters, as in Chinese."""
    if query.isascii():
        return query
    counts = WordCount.objects.filter(project__in=reach.projects, records__gt=0)
    indexed = counts.order_by("-records").values_list("term", flat=True)
    pairs: list[str] = []
    for character in lone_characters(query)[:4]:
        pairs += indexed.filter(term__contains=character)[:MAX_TERMS]
    return " ".join([query, *pairs])


def load(reach: Reach, matches: Sequence[Match], limit: int) -> list[Record]:
    """Read the best matches that are visible, in their order, and say why each matched."""
    records: list[Record] = []
    for start in range(0, len(matches), limit):
        batch = {match.id: match for match in matches[start : start + limit]}
        in_force = {record.pk: record for record in _in_force(ids=list(batch))}
        for record in (in_force[pk] for pk in batch if pk in in_force):
            record.project = reach.projects[-1 if record.is_workspace_wide else 0]
            record.matched = batch[record.pk].explained(record)
            records.append(record)
        if len(records) >= limit:
            break
    if observed := [record for record in records if record.acceptance == Acceptance.OBSERVED]:
        prefetch_related_objects(observed, prefetch_citations())
    if revised := [record for record in records if record.pending_id]:
        prefetch_related_objects(revised, "pending__author")
    return records[:limit]


@compiled_query
def _word_counts(project: Param, terms: Param) -> QuerySet[WordCount, tuple[str, int, int]]:
    counts = WordCount.objects.filter(project=project, term__in=terms, records__gt=0)
    return counts.values_list("term", "records", "rules")


@compiled_query
def _index_size(project: Param) -> QuerySet[IndexSize, tuple[int, int]]:
    return IndexSize.objects.filter(project=project).values_list("records", "terms")


@compiled_query
def _in_force(ids: Param) -> QuerySet[Record]:
    is_answered = Q(kind="open_question", done=True)  # or it would not be in the index
    records = Record.objects.filter(is_in_force() | is_answered, pk__in=ids)
    people = ("revision__author", "revision__decided_by")
    unread = [field.name for field in User._meta.concrete_fields if field.name not in _USER_COLUMNS]
    deferred = [f"{person}__{column}" for person in people for column in unread]
    return records.select_related(*people).defer(*deferred)
