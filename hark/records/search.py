"""Find records in force. The database finds candidates; `text.scorer` ranks them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from hark import limits
from hark.accounts.actor import Actor, Right
from hark.errors import Invalid
from hark.projects.access import require
from hark.projects.models import Project
from hark.records import fulltext, visibility
from hark.records.content import Content
from hark.records.kinds import CONSTRAINTS, KINDS, RULES, get_kind
from hark.records.models import IndexSize, Record, SearchEntry, WordCount
from hark.text import globs, scorer
from hark.text.words import terms

QUERY_TERMS = 48
RARE_CANDIDATES = 300  # every record with one of the query's rarer terms is read
COMMON_CANDIDATES = 100  # of those with only common terms, the newest are
RELATED = 3
_TERMS_A_LOOKUP = 900


class _Candidate(NamedTuple):
    record_id: UUID
    kind: str
    number: int
    document: scorer.Document


@dataclass(frozen=True)
class Match:
    record_id: UUID
    kind: str
    by_path: bool
    on_topic: bool


@dataclass(frozen=True)
class Topic:
    as_of: int
    rules: list[Record]

    def refs(self, *, besides: Iterable[Record | None]) -> tuple[str, ...]:
        skipped = set(besides)
        return tuple(rule.ref for rule in self.rules if rule not in skipped)[:RELATED]


def search(
    actor: Actor, project: Project, query: str, *, kind: str = "", limit: int = 10
) -> list[Record]:
    require(actor, Right.READ, project)
    limits.check_text("query", query)
    kinds = [get_kind(kind).name] if kind else list(KINDS)
    return load(visibility.in_force(project), rank(project, text=query, kinds=kinds), limit)


def check_change(actor: Actor, project: Project, *, paths: list[str], intent: str) -> list[Record]:
    """The rules and failed attempts that bear on a change."""
    require(actor, Right.READ, project)
    limits.check_list("paths", paths, limits.PATH)
    limits.check_text("intent", intent)
    if not paths and not intent.strip():
        raise Invalid("Send the paths that you will change, your intent, or both.", field="paths")
    matches = rank(project, text=intent, paths=paths, kinds=[*RULES, "attempt"])
    # A rule that covers the paths is never dropped in favour of a short list.
    covering = sum(match.by_path for match in matches)
    return load(visibility.in_force(project), matches, min(max(covering, 10), limits.LIST_ITEMS))


def on_topic_of(project: Project, content: Content) -> Topic:
    """The decisions and non-goals that a text is about, and so may conflict with."""
    as_of = constraints_position(project)
    text = "\n".join([*content.prose(), *content.keywords, content.scope_area, *content.links])
    matches = rank(project, text=text, paths=content.scope_paths, kinds=CONSTRAINTS)
    related = [match for match in matches if match.on_topic or match.by_path]
    # Two more than are shown, since a text's own record and its predecessor may be among them.
    return Topic(as_of, load(visibility.in_force(project), related, RELATED + 2))


def constraints_position(project: Project) -> int:
    """The ledger position at which the decisions and non-goals in force last changed."""
    constraints = project.records.filter(kind__in=CONSTRAINTS)
    return int(constraints.aggregate(last=Max("changed_position", default=0))["last"])


def rank(
    project: Project, *, text: str, kinds: Sequence[str], paths: Sequence[str] = ()
) -> list[Match]:
    """Best first: records whose scope covers a path, then by score, then by ref."""
    statistics, frequency = _statistics(project, set(terms(text)), set(kinds) <= set(RULES))
    query = set(frequency)
    candidates = _by_words(project, kinds, frequency)
    covering = _by_paths(project, kinds, paths)
    ranked = sorted(
        (candidates | covering).values(),
        key=lambda each: (
            each.record_id not in covering,
            -scorer.score(query, each.document, statistics),
            each.kind,
            -each.number,
        ),
    )
    return [
        Match(
            record_id=each.record_id,
            kind=each.kind,
            by_path=each.record_id in covering,
            on_topic=each.kind in CONSTRAINTS
            and scorer.shares_topic(query, each.document, statistics),
        )
        for each in ranked
    ]


def load(visible: QuerySet[Record], matches: Sequence[Match], limit: int) -> list[Record]:
    """Read the best matches that are visible, in their order."""
    records: list[Record] = []
    for start in range(0, len(matches), limit):
        ids = [match.record_id for match in matches[start : start + limit]]
        found = visible.in_bulk(ids)
        records += [found[each] for each in ids if each in found]
        if len(records) >= limit:
            break
    return records[:limit]


def _statistics(
    project: Project, query: set[str], rules_only: bool
) -> tuple[scorer.Statistics, dict[str, int]]:
    """Also return how many searched records hold each term, for the terms that any do."""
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
    searched = {term: rules if rules_only else records for term, records, rules in counts}
    return statistics, {term: count for term, count in searched.items() if count}


def _by_words(
    project: Project, kinds: Sequence[str], frequency: dict[str, int]
) -> dict[UUID, _Candidate]:
    rarest = sorted(frequency, key=lambda term: (frequency[term], term))[:QUERY_TERMS]
    totals = accumulate(frequency[term] for term in rarest)
    split = sum(total <= RARE_CANDIDATES for total in totals)
    rare, common = rarest[:split], rarest[split:]
    found = _read(project, kinds, fulltext.holding(rare), RARE_CANDIDATES) if rare else {}
    if common:
        found |= _read(project, kinds, fulltext.holding(common), COMMON_CANDIDATES)
    if len(common) > 1:
        found |= _read(project, kinds, fulltext.holding(common, every=True), COMMON_CANDIDATES)
    return found


def _by_paths(
    project: Project, kinds: Sequence[str], paths: Sequence[str]
) -> dict[UUID, _Candidate]:
    if not paths:
        return {}
    scoped = SearchEntry.objects.filter(project=project, kind__in=kinds).exclude(paths="")
    covering = [
        pk
        for pk, patterns in scoped.order_by("-pk").values_list("pk", "paths")
        if globs.overlap(patterns.split("\n"), paths)
    ][:RARE_CANDIDATES]
    return _read(project, kinds, Q(pk__in=covering), RARE_CANDIDATES)


def _read(project: Project, kinds: Sequence[str], which: Q, limit: int) -> dict[UUID, _Candidate]:
    entries = SearchEntry.objects.filter(which, project=project, kind__in=kinds).order_by("-pk")
    rows = entries.values_list("record_id", "kind", "record__number", "title", "cues", "text")
    return {
        record_id: _Candidate(record_id, kind, number, scorer.Document(title, cues, text))
        for record_id, kind, number, title, cues, text in rows[:limit]
    }
