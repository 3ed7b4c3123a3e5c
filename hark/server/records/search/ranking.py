"""Rank a project's records in force. The database finds candidates; `text.scorer` orders them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, compress
from typing import NamedTuple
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
from hark.server.records.search.candidates import Candidate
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
        title = self.document.title.split()
        in_title = [term for term in strongest if term in title]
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


class Ranker:
    """Ranks the records within reach against one text, and the paths that go with it."""

    def __init__(self, reach: Reach, text: str, paths: Sequence[str] = ()) -> None:
        self.reach = reach
        self.paths = paths
        self.words = set(terms(text))
        statistics, self._in_rules = _count(self.words, reach.projects)
        self.query = scorer.Query(text, statistics)

    def rank(self, kinds: Sequence[str]) -> list[Match]:
        """Return the matches: those whose scope covers a path first, then by score, then by ref."""
        covering, entries = self._candidates(kinds, rules=CANDIDATES, reports=CANDIDATES)
        score = self.query.score
        matches = [
            Match(record_id, kind, number, document, pk in covering, self.query, score(document))
            for pk, record_id, kind, number, document in entries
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
        covering, entries = self._candidates(
            kinds, rules=RULES_FOR_A_TASK, reports=REPORTS_FOR_A_TASK
        )
        if not entries:
            return []
        entries.sort(key=lambda entry: (entry.kind, -entry.number))
        by_path = {position for position, entry in enumerate(entries) if entry.id in covering}
        limit = SCORED_FOR_A_TASK if set(kinds) & set(BRIEFED_RULES) else SCORED_FOR_A_TASK // 2
        ranked = self._task.rank([entry.document for entry in entries], by_path, limit=limit)
        chosen = relevance.worth_telling(ranked, threshold=threshold, closeness=closeness)
        return [
            Match(record_id, kind, number, document, pk in covering, self.query)
            for pk, record_id, kind, number, document in map(entries.__getitem__, chosen)
        ]

    @cached_property
    def _task(self) -> relevance.Task:
        return relevance.Task(self.query.text, self.query.statistics)

    def _candidates(
        self, kinds: Sequence[str], *, rules: int, reports: int
    ) -> tuple[set[int], list[Candidate]]:
        """Return the ids of the entries that cover a path, and every candidate.

        In a large project, it reads about so many `rules`, and so many `reports` of other kinds.
        """
        covering = {entry.id: entry for entry in self._by_paths(kinds)}
        by_words = self._by_words(kinds, True, rules) + self._by_words(kinds, False, reports)
        entries = list(({entry.id: entry for entry in by_words} | covering).values())
        if excepted := self.reach.excepted:
            entries = [entry for entry in entries if UUID(str(entry.record_id)) not in excepted]
        return set(covering), entries

    def _by_words(self, every_kind: Sequence[str], is_rule: bool, limit: int) -> list[Candidate]:
        """Fetch a bounded number of candidates, however many records hold the terms."""
        kinds = [kind for kind in every_kind if (kind in RULES) == is_rule]
        if not kinds:
            return []
        in_all = self.query.statistics.frequency
        frequency = self._in_rules if is_rule else Counter(in_all) - self._in_rules
        by_rarity = sorted((count, term) for term, count in frequency.items() if count)
        if not by_rarity:
            return []
        projects = self.reach.projects if is_rule else [self.reach.project]
        indexes = {project: index_of(project) for project in projects if is_rule}

        def holding(*wanted: tuple[Sequence[Sequence[str]], int]) -> list[Candidate]:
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

    def _by_paths(self, kinds: Sequence[str]) -> list[Candidate]:
        if not self.paths:
            return []
        scopes = []
        for project in self.reach.projects:
            scopes += current_scopes(project, kinds, self.reach.repo_key)
        overlaps = globs.overlapping([scope for _, scope in scopes], self.paths)
        covering = [pk for pk, _ in compress(scopes, overlaps)][:FEW_RECORDS]
        if not covering:
            return []
        rows = SearchEntry.objects.filter(pk__in=covering).values_list(*candidates.COLUMNS)
        return [Candidate.of(row) for row in rows]


def _count(words: set[str], projects: list[Project]) -> tuple[scorer.Statistics, Counter[str]]:
    """Look up how many records hold each of the words, and how many of those are rules."""
    in_records = Counter[str]()
    in_rules = Counter[str]()
    for batch in batched(sorted(words), _TERMS_PER_LOOKUP):
        # Up to a power of two, so that there are few distinct queries to prepare
        padding = [""] * ((1 << (len(batch) - 1).bit_length()) - len(batch))
        for project in projects:
            for term, records, rules in _word_counts(project=project.pk, terms=batch + padding):
                in_records[term] += records
                in_rules[term] += rules
    sizes = [size for project in projects if in_records for size in _index_size(project=project.pk)]
    total = sum(records for records, _ in sizes)
    average_length = sum(length for _, length in sizes) / max(total, 1)
    return scorer.Statistics(total, average_length, dict(sorted(in_records.items()))), in_rules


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


def load(reach: Reach, matches: Iterable[Match], limit: int) -> list[Record]:
    """Read the best matches that are visible, in their order, and say why each matched."""
    records: list[Record] = []
    for batch in batched(matches, limit):
        by_id = {match.id: match for match in batch}
        in_force = {record.pk: record for record in _in_force(ids=list(by_id))}
        for record in (in_force[pk] for pk in by_id if pk in in_force):
            record.project = reach.projects[-1 if record.is_workspace_wide else 0]
            record.matched = by_id[record.pk].explained(record)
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
