"""What has happened to an area or a path: its records, commits and sessions, newest first."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from hark.common import limits
from hark.common.text import globs
from hark.server.projects.models import Project
from hark.server.records.history import past
from hark.server.records.models import Change, Record, RecordQuerySet
from hark.server.records.reading import areas
from hark.server.repos.activity import MAX_COMMITS_SEARCHED, observed_commits, repository_ids
from hark.server.repos.models import Commit
from hark.server.work.models import Session
from hark.server.work.sessions.log import sessions_editing

PAGE_SIZE = 50
SCOPES_SEARCHED = 5000


@dataclass(frozen=True)
class Timeline:
    entries: list[Change | Commit | Session]
    older_than: datetime | None  # where the next page starts
    paths: list[str]
    in_force: list[Record]


def of_project(project: Project, *, before: datetime | None) -> Timeline:
    return _timeline(project, None, [], before)


def of_area(project: Project, name: str, *, before: datetime | None) -> Timeline:
    """An area's paths are those of its records in force."""
    records = project.records.filter(revision__area_key__in=areas.keys_of(project, name))
    scopes = project.records.whole().in_force().filter(pk__in=records.values("pk"))
    scopes = scopes.exclude(revision__scope_paths=[]).order_by("-changed_position")
    listed = scopes.values_list("revision__scope_paths", flat=True)[: limits.LIST_ITEMS]
    paths = sorted({path for scope in listed for path in scope})[: limits.LIST_ITEMS]
    return _timeline(project, records, paths, before)


def of_path(project: Project, path: str, *, before: datetime | None) -> Timeline:
    path = limits.clean_name("path", path, limits.PATH)
    scoped = project.records.exclude(revision__scope_paths=[]).order_by("-created_position")
    rows = scoped.values_list("pk", "revision__scope_paths")[:SCOPES_SEARCHED]
    covering = [pk for pk, scope in rows if globs.overlap(scope, [path])]
    return _timeline(project, project.records.filter(pk__in=covering), [path], before)


def _timeline(
    project: Project, records: RecordQuerySet | None, paths: list[str], before: datetime | None
) -> Timeline:
    changes = past.timeline(project)
    commits = observed_commits(repository_ids(project)).prefetch_related("tags")
    sessions = project.sessions.select_related("user", "handoff").order_by("-started_at")
    if before:
        changes = changes.filter(at__lt=before)
        commits = commits.filter(at__lt=before)
        sessions = sessions.filter(started_at__lt=before)
    in_force = []
    if records is not None:
        ids = records.values("pk")
        changes = changes.filter(record__in=ids)
        commits = commits.filter(pk__in=_touching(commits, paths))
        wrote = project.revisions.filter(record__in=ids).values("session_id")
        sessions = sessions.filter(Q(pk__in=wrote) | Q(pk__in=sessions_editing(project, paths)))
        current = project.records.whole().in_force().filter(pk__in=ids)
        in_force = list(current.order_by("-pinned", "-changed_position")[:20])
    entries: list[Change | Commit | Session] = [
        *changes.order_by("-at", "-position")[: PAGE_SIZE * 2],
        *commits[: PAGE_SIZE * 2],
        *sessions[: PAGE_SIZE * 2],
    ]
    entries.sort(key=lambda entry: entry.at, reverse=True)
    # A page ends between two moments, so that "older than" loses none of a tie.
    page = entries[:PAGE_SIZE]
    page += [entry for entry in entries[PAGE_SIZE:] if entry.at == page[-1].at]
    older_than = page[-1].at if len(entries) > len(page) else None
    return Timeline(page, older_than, paths, in_force)


def _touching(commits: QuerySet[Commit], patterns: list[str]) -> list[int]:
    rows = commits.values_list("pk", "paths")[:MAX_COMMITS_SEARCHED] if patterns else []
    covered = globs.Paths(path for _, paths in rows for path in paths).covered_by(patterns)
    return [pk for pk, paths in rows if not covered.isdisjoint(paths)]
