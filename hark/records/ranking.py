"""Rank a project's records in force. The database finds candidates; `text.scorer` orders them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from hark.projects.models import Project
from hark.records import fulltext
from hark.records.kinds import RULES
from hark.records.models import IndexSize, Record, SearchEntry, WordCount
from hark.text import globs, scorer
from hark.text.plain import excerpt
from hark.text.words import terms

LOOKED_UP = 48  # of a query's terms, the rarest
RARE_CANDIDATES = 300  # every record with one of the query's rarer terms is read
COMMON_CANDIDATES = 100  # of those with only common terms, the newest are
_TERMS_A_LOOKUP = 900


class Match(NamedTuple):
    record_id: UUID | str
    kind: str
    number: int
    document: scorer.Document
    by_path: bool
    query: scorer.Query

    @property
    def is_on_topic(self) -> bool:
        return self.by_path or self.query.is_about(self.document)

    def explained(self, record: Record) -> str:
        shares, query = self.query.shares(self.document), self.query
        strongest = sorted(shares, key=lambda term: -shares[term])[:6]
        in_title = [term for term in strongest if term in self.document.title.split()]
        cue = query.cue_named(self.document)
        is_rejected = (
            cue
            and f" {' '.join(cue)} "
            in f" {' '.join(terms(str(record.revision.rejected_alternatives)))} "
        )
        reasons = {
            "its paths": record.revision.scope_paths[:3] if self.by_path else [],
            "a rejected alternative" if is_rejected else "a keyword": query.as_written(cue),
            "its title": query.as_written(in_title),
            "its text": query.as_written(t for t in strongest if t not in [*in_title, *cue]),
        }
        return excerpt(
            "; ".join(f"{where}: {', '.join(what)}" for where, what in reasons.items() if what), 200
        )


def rank(
    project: Project, *, text: str, kinds: Sequence[str], paths: Sequence[str] = ()
) -> list[Match]:
    """Best first: records whose scope covers a path, then by score, then by ref."""
    statistics, in_rules = _statistics(project, set(terms(text)))
    rules, others = [k for k in kinds if k in RULES], [k for k in kinds if k not in RULES]
    in_others = {term: count - in_rules[term] for term, count in statistics.frequency.items()}
    rows = [
        *_by_words(fulltext.id_range(project.chain_id, rules=True), rules, in_rules),
        *_by_words(fulltext.id_range(project.chain_id, rules=False), others, in_others),
    ]
    covering = _by_paths(project, kinds, paths)
    query, by_path = (
        scorer.Query(text, statistics, statistics.frequency),
        {row[0] for row in covering},
    )
    matches = [
        Match(record_id, kind, number, scorer.Document(*texts), pk in by_path, query)
        for pk, record_id, kind, number, *texts in {
            row[0]: row for row in [*rows, *covering]
        }.values()
    ]
    matches.sort(key=lambda m: (not m.by_path, -query.score(m.document), m.kind, -m.number))
    return matches


def load(
    visible: QuerySet[Record], matches: Sequence[Match], limit: int, *, explain: bool = False
) -> list[Record]:
    """Read the best matches that are visible, in their order."""
    records: list[Record] = []
    for start in range(0, len(matches), limit):
        some = {UUID(str(match.record_id)): match for match in matches[start : start + limit]}
        found = visible.in_bulk(list(some))
        for record in (found[pk] for pk in some if pk in found):
            record.matched = some[record.pk].explained(record) if explain else ""
            records.append(record)
        if len(records) >= limit:
            break
    return records[:limit]


def _statistics(project: Project, query: set[str]) -> tuple[scorer.Statistics, dict[str, int]]:
    """Also return how many rules hold each term."""
    ordered = sorted(query)
    counts = [
        row
        for start in range(0, len(ordered), _TERMS_A_LOOKUP)
        for row in WordCount.objects.filter(
            project=project, term__in=ordered[start : start + _TERMS_A_LOOKUP], records__gt=0
        ).values_list("term", "records", "rules")
    ]
    size = (counts and IndexSize.objects.filter(project=project).first()) or IndexSize()
    statistics = scorer.Statistics(
        records=size.records,
        average_length=size.terms / max(size.records, 1),
        frequency={term: records for term, records, _ in counts},
    )
    return statistics, {term: rules for term, _, rules in counts}


def _by_words(ids: range, kinds: Sequence[str], frequency: dict[str, int]) -> Iterator[Any]:
    held = [term for term in frequency if frequency[term] and kinds]
    rare, common, room = [], [], RARE_CANDIDATES
    for term in sorted(held, key=lambda term: (frequency[term], term))[:LOOKED_UP]:
        if frequency[term] <= room:
            rare.append(term)
            room -= frequency[term]
        else:
            common.append(term)
    if rare:
        yield from fulltext.newest_holding(ids, kinds, [rare], RARE_CANDIDATES)
    if common:
        yield from fulltext.newest_holding(ids, kinds, [common], COMMON_CANDIDATES)
    if len(common) > 1:
        yield from fulltext.newest_holding(ids, kinds, [common[:1], common[1:]], COMMON_CANDIDATES)


def _by_paths(project: Project, kinds: Sequence[str], paths: Sequence[str]) -> list[Any]:
    if not paths:
        return []
    scoped = SearchEntry.objects.filter(project=project, kind__in=kinds).exclude(paths="")
    covering = [
        pk
        for pk, patterns in scoped.order_by("-pk").values_list("pk", "paths")
        if globs.overlap(patterns.split("\n"), paths)
    ][:RARE_CANDIDATES]
    return list(SearchEntry.objects.filter(pk__in=covering).values_list(*fulltext.COLUMNS))
