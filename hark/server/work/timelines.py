"""What has happened in a project, an area or a path: records, commits and sessions."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet

from hark.common import limits
from hark.common.text import globs
from hark.server.projects.models import Project
from hark.server.records.fields import FIELDS
from hark.server.records.history import past
from hark.server.records.kinds import KINDS, RULES
from hark.server.records.models import Applicability, Change, Record, RecordQuerySet, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.reading import areas
from hark.server.records.reading.queries import awaiting_review, ended_rules
from hark.server.records.review.undo import VERDICTS
from hark.server.records.search.ranking import Ranker
from hark.server.repos.activity import repository_ids, touching
from hark.server.repos.models import Commit
from hark.server.work.models import Session
from hark.server.work.sessions.log import list_sessions, sessions_editing, with_counts

ROWS_A_PAGE = 30
CARDS_A_PAGE = 10
SCOPES_SEARCHED = 500  # of the rules that have ended, and of the proposals

# Records that need no review, and that a person may still accept or reject
_WHOLE_RECORDS = {
    "handoffs": Q(kind="handoff"),
    "notes": Q(kind__in=["note", "attempt", "ship"]),
    "unreviewed": Q(
        kind__in=[name for name in KINDS if name not in RULES],
        acceptance__in=[Acceptance.AUTO_APPROVED, Acceptance.OBSERVED],
    ),
}

Entry = Change | Commit | Record | Session


class Scope(NamedTuple):
    """The records and paths that a timeline is narrowed to."""

    records: RecordQuerySet
    paths: list[str]

    @property
    def in_force(self) -> RecordQuerySet:
        records = self.records.whole().select_related("project")
        return records.in_force().order_by("-pinned", "-changed_position")[:20]


@dataclass(frozen=True)
class Timeline:
    entries: list[Entry]  # newest first
    older_than: datetime | None  # where the next page starts


def of_area(project: Project, name: str) -> Scope:
    """An area's paths are those of its records in force."""
    revisions = project.revisions.filter(area_key__gt="", area_key__in=areas.keys_of(project, name))
    records = Record.objects.filter(revision__in=revisions)
    scopes = records.in_force().exclude(revision__scope_paths=[]).order_by("-changed_position")
    listed = scopes.values_list("revision__scope_paths", flat=True)[: limits.LIST_ITEMS]
    return Scope(records, sorted({path for scope in listed for path in scope})[: limits.LIST_ITEMS])


def of_path(project: Project, path: str) -> Scope:
    path = limits.clean_name("path", path, limits.PATH)
    matches = Ranker(reach_of(project), "", [path]).rank(FIELDS["scope_paths"].kinds)
    covering = [match.id for match in matches if match.by_path]
    # The search index has only what is in force.
    ended = ended_rules(project).values_list("pk", "revision__scope_paths")[:SCOPES_SEARCHED]
    proposed = awaiting_review(project).values_list("record", "scope_paths")[:SCOPES_SEARCHED]
    covering += [pk for pk, scope in [*ended, *proposed] if scope and globs.overlap(scope, [path])]
    own = list(project.records.among(covering).values_list("pk", flat=True))
    return Scope(Record.objects.filter(pk__in=own), [path])


def timeline(project: Project, only: str, scope: Scope | None, before: datetime | None) -> Timeline:
    """Return one page. `only` is empty, or names one sort of entry."""
    size = CARDS_A_PAGE if only in _WHOLE_RECORDS else ROWS_A_PAGE
    sources: list[tuple[QuerySet[Entry], str]] = []
    if only in _WHOLE_RECORDS:
        sources.append((_records(project, _WHOLE_RECORDS[only], scope), "occurred_at"))
    if only in ("", "verdicts"):
        sources.append((_changes(project, scope, only_verdicts=bool(only)), "at"))
    if only in ("", "commits"):
        sources.append((_commits(project, scope), "at"))
    if only in ("", "sessions"):
        sources.append((_sessions(project, scope), "started_at"))

    # Find where the page ends first, so that only its own rows are loaded whole.
    if before:
        sources = [(rows.filter(**{f"{time}__lt": before}), time) for rows, time in sources]
    moments = [list(rows.values_list(time, flat=True)[: size + 1]) for rows, time in sources]
    newest = sorted((moment for some in moments for moment in some), reverse=True)
    if not newest:
        return Timeline([], None)
    # A page ends between two moments, so that "older than" loses none of a tie.
    last = newest[:size][-1]
    entries = [
        entry
        for (rows, time), some in zip(sources, moments, strict=True)
        if some and some[0] >= last
        for entry in rows.filter(**{f"{time}__gte": last})[: limits.LIST_ITEMS]
    ]
    entries.sort(key=lambda entry: entry.at, reverse=True)
    return Timeline(entries, last if len(newest) > size else None)


def _records(project: Project, match: Q, scope: Scope | None) -> RecordQuerySet:
    records = project.records.whole().filter(match, applicability=Applicability.CURRENT)
    if scope:
        handoffs = _sessions(project, scope).order_by().values("handoff")
        records = records.filter(Q(pk__in=scope.records.values("pk")) | Q(pk__in=handoffs))
    return records.exclude(acceptance=Acceptance.REJECTED).newest_first()


def _changes(project: Project, scope: Scope | None, *, only_verdicts: bool) -> QuerySet[Change]:
    changes = project.changes.all()
    if scope:
        changes = Change.objects.filter(record__in=scope.records.values("pk"))
    if only_verdicts:
        changes = changes.filter(verb__in=[*VERDICTS, "reinstated", "undone"])
    return past.with_texts(changes.select_related("record__project")).order_by("-at", "-position")


def _commits(project: Project, scope: Scope | None) -> QuerySet[Commit]:
    commits = Commit.objects.filter(repository__in=repository_ids(project), is_work=True)
    return (touching(commits, scope.paths) if scope else commits).prefetch_related("tags")


def _sessions(project: Project, scope: Scope | None) -> QuerySet[Session]:
    if scope is None:
        return list_sessions(project)
    wrote = Revision.objects.filter(record__in=scope.records.values("pk")).values("session_id")
    edited = sessions_editing(project, scope.paths)
    return with_counts(Session.objects.filter(Q(pk__in=wrote) | Q(pk__in=edited)))
