"""Agents' sessions: the log, the weeks, and exactly what each was told."""

from collections.abc import Iterator
from datetime import tzinfo
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.http import HttpResponse, StreamingHttpResponse
from django.utils import timezone

from hark.common.errors import NotFound
from hark.common.formats.spreadsheet import write_csv
from hark.server.core.downloads import download
from hark.server.projects.models import Project
from hark.server.records.history import past
from hark.server.records.models import Revision
from hark.server.records.reach import reach_of
from hark.server.web.charts import weekly_charts
from hark.server.web.visit import Visit, project_view
from hark.server.work.models import Activity, Told
from hark.server.work.reports.lessons import list_lessons
from hark.server.work.sessions.log import list_sessions
from hark.server.work.sessions.weeks import recent_weeks

CHANGES_SHOWN = 20


@project_view()
def sessions(visit: Visit) -> HttpResponse:
    return visit.render("project/sessions.html", page=visit.page(list_sessions(visit.project), 50))


@project_view()
def log(visit: Visit) -> StreamingHttpResponse:
    name = f"hark-{visit.project.code}-sessions.csv"
    return download(
        name,
        "text/csv; charset=utf-8",
        partial(write_csv, _rows(visit.project, timezone.get_current_timezone())),
    )


def _rows(project: Project, zone: tzinfo) -> Iterator[list[object]]:
    yield [
        "started_utc",
        "agent",
        "person",
        "branch",
        "ending",
        "handoff",
        "summary",
        "approach",
        "tests_before_ship",
        "failure",
        "files_edited",
        "commits",
        "brief_characters",
        "session_id",
        "started",
    ]
    each: Any
    for each in list_sessions(project).iterator(200):
        tested = {True: "yes", False: "no", None: ""}[each.tests_before_ship]
        yield [
            f"{each.started_at:%Y-%m-%d %H:%M:%S}",
            each.agent_name,
            each.user_name,
            each.branch,
            each.ending or "open",
            each.handoff,
            each.handoff and each.handoff.revision.title,
            each.approach,
            tested,
            each.failure,
            each.files,
            each.commits,
            each.brief_characters,
            each.pk,
            timezone.localtime(each.started_at, zone).isoformat(" ", "seconds"),
        ]


@project_view()
def weekly(visit: Visit) -> HttpResponse:
    return visit.render("project/weekly.html", charts=weekly_charts(recent_weeks(visit.project)))


@project_view()
def lessons(visit: Visit) -> HttpResponse:
    return visit.render("project/lessons.html", page=visit.page(list_lessons(visit.project), 50))


@project_view()
def session(visit: Visit, id: UUID) -> HttpResponse:
    project = visit.project
    session = list_sessions(project).filter(pk=id).first()
    if session is None:
        raise NotFound("This project has no such session.")
    told = Told.objects.exclude(what=Told.What.WARNING).select_related("revision__record__project")
    receipts = session.receipts.filter(is_private=False).prefetch_related(Prefetch("told", told))
    page = visit.page(receipts, 20)
    revisions = Revision.objects.filter(project__in=reach_of(project).projects)
    revisions = revisions.select_related("record__project")
    brief = session.receipts.exclude(characters=None).first()
    since = brief.at if brief else session.started_at
    changed = past.changed_between(visit.access, since, None).exclude(record__kind="handoff")
    return visit.render(
        "project/session.html",
        session=session,
        page=page,
        since=since,
        differences=past.differences(project, list(changed[:CHANGES_SHOWN]), since),
        activity=session.activity.exclude(kind=Activity.Kind.TOLD).reverse()[:200],
        writes=revisions.filter(session_id=session.pk).order_by("created_at")[:100],
    )
