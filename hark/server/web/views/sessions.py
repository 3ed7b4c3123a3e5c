"""Agents' sessions: exactly what each was told, and their log as a spreadsheet."""

from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import partial
from operator import attrgetter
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
from hark.server.web.visit import Visit, project_view
from hark.server.work.models import Activity, Told
from hark.server.work.sessions.log import list_sessions
from hark.server.work.stories.reading import commits_of

MAX_CHANGES = 20


@project_view()
def log(visit: Visit) -> StreamingHttpResponse:
    name = f"hark-{visit.project.code}-sessions.csv"
    rows = _log_rows(visit.project, timezone.get_current_timezone())
    return download(name, "text/csv; charset=utf-8", partial(write_csv, rows))


def _log_rows(project: Project, zone: tzinfo) -> Iterator[list[object]]:
    yes_or_no = {True: "yes", False: "no", None: ""}
    columns: dict[str, Callable[[Any], object]] = {
        "started_utc": lambda session: f"{session.started_at:%Y-%m-%d %H:%M:%S}",
        "agent": attrgetter("agent_name"),
        "person": attrgetter("user_name"),
        "branch": attrgetter("branch"),
        "ending": lambda session: session.ending or "open",
        "handoff": attrgetter("handoff"),
        "summary": lambda session: session.handoff and session.handoff.revision.title,
        "approach": attrgetter("approach"),
        "tests_before_ship": lambda session: yes_or_no[session.tests_before_ship],
        "failure": attrgetter("failure"),
        "files_edited": attrgetter("files"),
        "commits": attrgetter("commits"),
        "brief_characters": attrgetter("brief_characters"),
        "session_id": attrgetter("pk"),
        "started": lambda session: session.started_at.astimezone(zone).isoformat(" ", "seconds"),
    }
    yield list(columns)
    for session in list_sessions(project).iterator(200):
        yield [read_cell(session) for read_cell in columns.values()]


@project_view()
def session(visit: Visit, id: UUID) -> HttpResponse:
    project = visit.project
    session = list_sessions(project).filter(pk=id).first()
    if session is None:
        raise NotFound("This project has no such session.")
    told = Told.objects.exclude(what=Told.What.WARNING).select_related("revision__record__project")
    receipts = session.receipts.filter(is_private=False).prefetch_related(Prefetch("told", told))
    page = visit.page(receipts, 20)
    written = Revision.objects.filter(session_id=session.pk).select_related("record__project")
    shared = {reached.pk for reached in reach_of(project).projects}  # and not its person's memory
    brief = session.receipts.exclude(characters=None).first()
    since = brief.at if brief else session.started_at
    changed = past.changed_between(visit.access, since, None).exclude(record__kind="handoff")
    return visit.render(
        "project/session.html",
        session=session,
        page=page,
        since=since,
        differences=past.differences(
            project, list(changed.order_by("-position")[:MAX_CHANGES]), since
        ),
        activity=session.activity.exclude(kind=Activity.Kind.TOLD).reverse()[:200],
        commits=commits_of(session),
        writes=[
            revision
            for revision in written.order_by("created_at")[:100]
            if revision.project_id in shared
        ],
    )
