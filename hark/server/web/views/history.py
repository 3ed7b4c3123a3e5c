"""How the record came to be: timelines, areas, past moments, commits and the ledger."""

from datetime import datetime, timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import is_queued
from hark.server.core.ledger.models import Verification
from hark.server.projects.access import as_uuid
from hark.server.projects.actions import request_verification
from hark.server.records.history import past
from hark.server.records.reading import areas
from hark.server.repos.actions import linked_repositories
from hark.server.repos.activity import observed_publications, observed_tags, repository_ids
from hark.server.repos.models import Commit
from hark.server.web.forms import AsOfForm, SpanForm, parse_moment
from hark.server.web.visit import Visit, project_view
from hark.server.work import timelines

_END_OF_SECOND = timedelta(microseconds=999_999)


@project_view()
def timeline(visit: Visit) -> HttpResponse:
    path = visit.request.GET.get("path", "").strip()
    before = parse_moment(visit.request.GET.get("before"))
    if path:
        timeline = timelines.of_path(visit.project, path, before=before)
    else:
        timeline = timelines.of_project(visit.project, before=before)
    return visit.render("project/timeline.html", timeline=timeline, path=path)


@project_view()
def as_of(visit: Visit) -> HttpResponse:
    form = AsOfForm(visit.request.GET or None, initial={"at": clock.now()})
    moment = _end_of_second(form.cleaned_data["at"] if form.is_valid() else None) or clock.now()
    page = visit.page(past.as_of(visit.access, moment), 50)
    records = past.rewound(visit.project, page)
    return visit.render("project/as_of.html", form=form, moment=moment, page=page, records=records)


@project_view()
def changes(visit: Visit) -> HttpResponse:
    a_week_ago = clock.now() - timedelta(days=7)
    form = SpanForm(visit.request.GET or None, initial={"since": a_week_ago})
    span = form.cleaned_data if form.is_valid() else {}
    since = span.get("since") or a_week_ago
    page = None
    differences = []
    with form.showing_refusals():
        changed = past.changed_between(visit.access, since, _end_of_second(span.get("until")))
        page = None if form.errors else visit.page(changed, 30)
        differences = past.differences(visit.project, page or [], since)
    return visit.render("project/changes.html", form=form, page=page, differences=differences)


def _end_of_second(moment: datetime | None) -> datetime | None:
    """Include all of the second that a person typed, since a form has only whole seconds."""
    return moment + _END_OF_SECOND if moment and not moment.microsecond else moment


@project_view()
def ledger(visit: Visit) -> HttpResponse:
    project = visit.project
    if visit.request.method == "POST":
        request_verification(visit.access)
        return redirect("ledger", project.code)
    page = visit.page(project.chain.events.order_by("-position"), 50)
    user_ids = {pk for event in page if (pk := as_uuid(event.actor.partition(":")[2]))}
    names = {}
    for user in User.objects.filter(pk__in=user_ids):
        names[f"person:{user.pk}"] = str(user)
        names[f"agent:{user.pk}"] = f"An agent of {user}"
    events = []
    for event in page:
        refs = [key.split()[1] for key in event.rows if key.startswith("record ")]
        events.append((event, names.get(event.actor, "Hark"), refs))
    return visit.render(
        "project/ledger.html",
        page=page,
        events=events,
        verification=Verification.objects.filter(chain=project.chain_id).first(),
        is_verifying=is_queued(Task.VERIFY_PROJECT, project.pk),
    )


@project_view()
def activity(visit: Visit) -> HttpResponse:
    repositories = repository_ids(visit.project)
    commits = Commit.objects.filter(repository__in=repositories, is_work=True)
    return visit.render(
        "project/activity.html",
        page=visit.page(commits.prefetch_related("tags"), 50),
        publications=observed_publications(repositories)[:10],
        tags=observed_tags(repositories)[:10],
        repository=linked_repositories(visit.project),
    )


@project_view()
def area_list(visit: Visit) -> HttpResponse:
    all_areas = areas.list_areas(visit.project)
    if name := visit.request.GET.get("name", "").strip():
        area = areas.get_area(visit.project, name)
        others = [other for other in all_areas[: areas.COMPARED] if other.key != area.key]
        before = parse_moment(visit.request.GET.get("before"))
        timeline = timelines.of_area(visit.project, name, before=before)
        return visit.render("project/area.html", area=area, others=others, timeline=timeline)
    offers = list(areas.likely_the_same(all_areas))[:10]
    return visit.render("project/areas.html", page=visit.page(all_areas, 50), offers=offers)


@require_POST
@project_view(Right.REVIEW)
def merge_areas(visit: Visit) -> HttpResponse:
    name = visit.request.POST.get("name", "")
    if into := visit.request.POST.get("into"):
        areas.merge(visit.access, name, into=into)
        messages.success(visit.request, f"Merged into {into}. Its page can split them again.")
    else:
        areas.unmerge(visit.access, name)
        messages.success(visit.request, f"{name} is an area of its own again.")
    return redirect("areas", visit.project.code)
