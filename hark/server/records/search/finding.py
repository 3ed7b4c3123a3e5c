"""Search, `check_change` and the conflict check, which share one ranking."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

from django.db.models import Q

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.text import globs
from hark.common.text.plain import excerpt
from hark.common.text.scorer import Query
from hark.common.text.words import option_terms, terms
from hark.server.accounts.actor import Right
from hark.server.projects.access import Access, access_to, list_projects
from hark.server.projects.models import Project, State
from hark.server.projects.trust import TrustLevel
from hark.server.records.fields import Content
from hark.server.records.kinds import BRIEFED_RULES, CONSTRAINTS, KINDS, PERSONAL, RULES, get_kind
from hark.server.records.models import Record, RecordQuerySet, Revision
from hark.server.records.policy import Acceptance, approves_reports
from hark.server.records.reach import keys_of, reach_of
from hark.server.records.reading import personal
from hark.server.records.reading.positions import last_changed
from hark.server.records.reading.refs import (
    find_named,
    is_a_name,
    parse_ref,
    project_and_ref,
    without_project_code,
)
from hark.server.records.search.ranking import Match, Ranker, load, with_pairs

_BACKGROUND = ("feature", "note")
_SCANNED_FIELDS = ("title", "directive", "body", "rationale")
MAX_BY_WORDS = 3  # of what `check_change` finds besides what covers its paths
MAX_RELATED = 3
MAX_COMPARED = 250_000  # characters of a text, for the conflict check
WORTH_LISTING = 0.4  # a search's result needs this share of the best score
MAX_JUDGED = 10  # of the best matches, for whether a text is on their topic


@dataclass(frozen=True)
class Topic:
    """The rules that a text is about, as of a ledger position."""

    as_of: int
    rules: list[Record]
    names_rejected_of: frozenset[str]  # refs

    def rules_beside(self, revision: Revision) -> list[Record]:
        """Return the closest rules, other than the revision's own and the one that it replaces."""
        own = (revision.record, revision.supersedes)
        return [rule for rule in self.rules if rule not in own][:MAX_RELATED]

    def conflicts_of(self, revision: Revision) -> tuple[list[str], list[str]]:
        """Return what the revision is to store as `may_conflict_with` and `names_rejected_of`."""
        refs = [rule.ref for rule in self.rules_beside(revision)]
        named = [ref for ref in refs if ref in self.names_rejected_of]
        return list(dict.fromkeys([*revision.declared_conflicts, *refs])), named


def search(access: Access, query: str, *, kind: str = "", limit: int = 10) -> list[Record]:
    access.require(Right.READ)
    limits.check_text("query", query)
    kinds = [get_kind(kind).name] if kind else list(KINDS)
    reach = reach_of(access.project)
    query = without_project_code(query, access.project.code)
    ranker = Ranker(reach, with_pairs(reach, query), globs.paths_in(query))
    results = load(reach, _until_the_scores_fall(ranker.rank(kinds), ranker.words, limit), limit)
    if ranker.words and not is_a_name(query):
        return results
    in_force = Record.objects.whole().in_force().reaching(reach).filter(kind__in=kinds)
    if is_a_name(query):
        return _named_first(in_force, query, results)[:limit]
    # The index leaves out such words as "R" and "IT".
    return _holding_as_typed(in_force, query, limit, whole_words=True)


def _until_the_scores_fall(matches: list[Match], words: set[str], limit: int) -> Iterator[Match]:
    """Drop the weak matches, but none that covers a path or holds every word."""
    best = max((match.score for match in matches), default=0)
    kept = (
        match
        for match in matches
        if match.by_path
        or match.score >= WORTH_LISTING * best
        or all(f" {word} " in f" {' '.join(match.document)} " for word in words)
    )
    return islice(kept, limit * 2)  # some may have left force since they were ranked


def _holding_as_typed(
    records: RecordQuerySet, query: str, limit: int, *, whole_words: bool
) -> list[Record]:
    """Scan the records' own text for each of the query's words, which is slow beside the index."""
    words = query[: limits.TITLE].split()[:10]
    records = records.exclude(acceptance=Acceptance.OBSERVED)  # those are told in git's words
    for word in words:
        holds = [Q(**{f"revision__{name}__icontains": word}) for name in _SCANNED_FIELDS]
        records = records.filter(Q(*holds, _connector=Q.OR))
        if whole_words:
            pattern = rf"(^|\W){re.escape(word)}(\W|$)"
            holds = [Q(**{f"revision__{name}__regex": pattern}) for name in _SCANNED_FIELDS]
            records = records.filter(Q(*holds, _connector=Q.OR))
    results = list(records.order_by("-created_position")[:limit]) if words else []
    for record in results:
        record.matched = f"as typed: {excerpt(' '.join(words), 100)}"
    return results


def search_workspace(access: Access, query: str, *, kind: str, limit: int) -> list[Record]:
    """Search every project. Each is ranked alone, so they take turns, the caller's first."""
    others = list_projects(access.actor).filter(workspace=access.project.workspace_id)
    others = others.filter(state=State.ACTIVE).exclude(pk=access.project.pk)
    columns = [search(access, query, kind=kind, limit=limit)]
    for project in others[: limits.LIST_ITEMS]:
        results = search(access_to(access.actor, project), query, kind=kind, limit=limit)
        columns.append([record for record in results if not record.is_workspace_wide])
    in_turns = chain.from_iterable(zip_longest(*columns))
    return [record for record in in_turns if record][:limit]


def search_for_a_person(access: Access, query: str, *, kind: str = "", limit: int) -> list[Record]:
    """Search, but also for parts of words, and by name for a record that is not in force."""
    records = access.project.records.whole().filter(Q(kind=kind) if kind else Q())
    query = without_project_code(query, access.project.code)
    if project_and_ref(query):  # it names another project's record
        return []
    results = _named_first(records, query, search(access, query, kind=kind, limit=limit))
    return results[:limit] or _holding_as_typed(records.in_force(), query, limit, whole_words=False)


def _named_first(records: RecordQuerySet, query: str, results: list[Record]) -> list[Record]:
    ids = find_named(records, query)
    named = list(records.filter(pk__in=ids).order_by("number")) if ids else []
    for record in named:
        record.matched = "its ref" if parse_ref(query.strip()) else "the number of its source"
    return [*named, *(record for record in results if record not in named)]


def check_change(access: Access, *, paths: list[str], intent: str) -> list[Record]:
    """Return the rules, failed attempts, features and notes that bear on a change."""
    access.require(Right.READ)
    limits.check_list("paths", paths, limits.PATH)
    limits.check_text("intent", intent)
    if not paths and not intent.strip():
        raise Invalid("Send the paths that you will change, your intent, or both.", field="paths")
    text, paths = with_paths(intent, paths)
    reach = reach_of(access.project, access.repo or "")
    ranker = Ranker(reach, text, paths)
    matches = []
    for kinds in ([*RULES, "attempt"], _BACKGROUND):
        bearing = ranker.for_a_task(kinds)
        matches += bearing[: MAX_BY_WORDS + sum(match.by_path for match in bearing)]
    return load(reach, matches, limits.LIST_ITEMS)


def rules_covering(access: Access, path: str) -> list[Record]:
    """Return the rules in force whose paths, or whose checks' paths, cover a file."""
    access.require(Right.READ)
    limits.check_text("path", path, limits.PATH)
    reach = reach_of(access.project, access.repo or "")
    matches = Ranker(reach, "", [globs.only(path)]).rank(BRIEFED_RULES)
    return load(reach, matches, limits.LIST_ITEMS)


def with_paths(task: str, paths: list[str]) -> tuple[str, list[str]]:
    """Add the files' names to a task's words, and the files that the task names to its paths."""
    names = [path.rpartition("/")[2].partition(".")[0] for path in paths[:10]]
    relative = [form for path in paths for form in globs.from_the_top(path)]
    return "\n".join([task, *names]), [*relative, *globs.paths_in(task)]


def on_topic_of(project: Project, kind: str, content: Content) -> Topic:
    """Find the decisions and non-goals that a text is about.

    A handoff is checked only where it could be approved unread, and never for the files it names.
    """
    as_of = constraints_position(project)
    if not as_of or (kind == "handoff" and not approves_reports(TrustLevel(project.trust_level))):
        return Topic(as_of, [], frozenset())
    if kind == "handoff":
        content = replace(content, what_changed="", scope_paths=[])
    parts = [*content.prose(), "\n".join(content.keywords), content.scope_area]
    text = _joined_within_limit([*parts, "\n".join(content.links)])
    paths = [*content.scope_paths, *globs.paths_in(f"{content.title} {content.body}")]
    if kind == "handoff":
        text, paths = globs.without_paths(text), []
    keys = keys_of(project, content)
    reach = reach_of(project, keys[0] if len(keys) == 1 else None)
    ranker = Ranker(reach, text, paths)
    matches = ranker.rank(CONSTRAINTS)
    # A rejected alternative counts however far down the words alone would put its decision.
    with_cues = (match for match in matches[MAX_JUDGED:] if match.document.cues)
    named = (match for match in with_cues if ranker.query.cue_named(match.document))
    related = chain((match for match in matches[:MAX_JUDGED] if match.is_on_topic), named)
    # Two more than are shown, since a text's own record and its predecessor may be among them.
    rules = load(reach, islice(related, MAX_RELATED + 2), MAX_RELATED + 2)
    return Topic(as_of, rules, _whose_rejected_it_names(content, ranker.query, rules))


def _joined_within_limit(texts: list[str]) -> str:
    is_long = sum(map(len, texts)) > MAX_COMPARED
    share = MAX_COMPARED // sum(map(bool, texts)) if is_long else MAX_COMPARED
    return "\n".join(text[:share] for text in texts)


def _whose_rejected_it_names(content: Content, query: Query, rules: list[Record]) -> frozenset[str]:
    """Return the rules whose rejected option the text names, other than to reject it too."""
    options = [
        (rule.ref, option_terms(alternative[: limits.PATH]))
        for rule in rules
        for alternative in rule.revision.rejected_alternatives
    ]
    named = [(ref, option) for ref, option in options if query.names(option)]
    prose = replace(content, rejected_alternatives=[]).prose() if named else []
    words = set(terms(_joined_within_limit(prose)))
    return frozenset(ref for ref, option in named if words.issuperset(option))


def constraints_position(project: Project) -> int:
    """Return the ledger position at which the decisions and non-goals in force last changed."""
    positions = last_changed(project, CONSTRAINTS)
    return max(*positions, project.reach_position if reach_of(project).shared else 0)


def search_personal(access: Access, query: str, *, limit: int) -> list[Record]:
    memory = access.memory
    if memory is None:
        return []
    in_force = set(personal.in_force(access).values_list("pk", flat=True))
    reach = reach_of(memory)
    matches = Ranker(reach, query).rank(PERSONAL)
    return load(reach, [match for match in matches if match.id in in_force], limit)
