"""What has happened: the timeline and its filters, past dates, and charts."""

from datetime import datetime, time, timedelta
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

from hark.server.core import clock
from hark.server.records.history import past
from hark.server.records.models import Record
from hark.server.records.reading import areas
from hark.server.records.review import inbox
from hark.server.repos.actions import linked_repositories
from hark.server.repos.activity import observed_publications, observed_tags, repository_ids
from hark.server.web.charts import weekly_charts
from hark.server.web.forms import PastForm, TimelineForm, parse_moment
from hark.server.web.visit import Visit, project_view
from hark.server.work import timelines
from hark.server.work.reports.lessons import list_lessons
from hark.server.work.sessions.weeks import MAX_READ, recent_weeks

_FILTERS = {
    "": "Everything",
    "handoffs": "Handoffs",
    "sessions": "Sessions",
    "commits": "Commits",
    "verdicts": "Verdicts",
    "lessons": "Lessons",
    "notes": "Notes",
    "unreviewed": "In force unreviewed",
}
_END_OF_SECOND = timedelta(microseconds=999_999)


@project_view()
def timeline(visit: Visit) -> HttpResponse:
    project = visit.project
    params = visit.request.GET
    filters = _FILTERS if project.is_ordinary else {}
    only = params["only"] if params.get("only") in filters else ""
    context: dict[str, Any] = {"filters": filters, "only": only}
    if only == "lessons":
        page = visit.page(list_lessons(project), 30)
        return visit.render("project/activity.html", page=page, **context)

    form = TimelineForm(params)
    if form.is_valid():
        with form.showing_refusals():
            context |= _timeline(visit, only, **form.cleaned_data)
    if only == "commits":
        repositories = repository_ids(project)
        context["publications"] = observed_publications(repositories)[:10]
        context["tags"] = observed_tags(repositories)[:10]
        context["is_linked"] = bool(linked_repositories(project))
    return visit.render("project/activity.html", form=form, **context)


def _timeline(visit: Visit, only: str, *, path: str, area: str, until: Any) -> dict[str, Any]:
    project = visit.project
    scope = timelines.of_path(project, path) if path else None
    found = areas.get_area(project, area) if area and not path else None
    scope = timelines.of_area(project, area) if found else scope
    before = parse_moment(visit.request.GET.get("before"))
    if until and not before:
        next_day = until + timedelta(days=1)
        before = datetime.combine(next_day, time(), timezone.get_current_timezone())

    timeline = timelines.timeline(project, only, scope, before)
    records = [entry for entry in timeline.entries if isinstance(entry, Record)]
    for record in records:
        record.revision.record = record
    inbox.attach_conflicts([record.revision for record in records])
    return {"timeline": timeline, "scope": scope, "area": found}


@project_view()
def past_dates(visit: Visit) -> HttpResponse:
    """Show what was in force at a moment or, given an earlier one too, what changed between."""
    project = visit.project
    form = PastForm(visit.request.GET or None, initial={"at": clock.now()})
    if form.is_bound and not form.is_valid():
        return visit.render("project/past.html", form=form)
    chosen = form.cleaned_data if form.is_bound else {}
    moment = _end_of_second(chosen.get("at")) or clock.now()
    context: dict[str, Any] = {"form": form, "moment": moment}
    if since := chosen.get("since"):
        page = visit.page(
            past.changed_between(visit.access, since, moment).order_by("-position"), 20
        )
        context |= {"since": since, "differences": past.differences(project, page, since)}
    else:
        page = visit.page(past.as_of(visit.access, moment).order_by("-position"), 30)
        context["records"] = past.rewound(project, page)
    return visit.render("project/past.html", page=page, **context)


def _end_of_second(moment: datetime | None) -> datetime | None:
    """Include all of the second that a person typed, since a form has only whole seconds."""
    return moment + _END_OF_SECOND if moment and not moment.microsecond else moment


@project_view()
def charts(visit: Visit) -> HttpResponse:
    weeks = recent_weeks(visit.project)
    estimated = [week.monday for week in weeks if week.is_estimated]
    return visit.render(
        "project/charts.html", charts=weekly_charts(weeks), estimated=estimated, max_read=MAX_READ
    )
