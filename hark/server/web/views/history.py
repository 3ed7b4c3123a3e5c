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
from hark.server.repos.activity import every_repository, observed_publications, observed_tags
from hark.server.repos.models import Commit
from hark.server.web.forms import AsOfForm, SpanForm
from hark.server.web.visit import Visit, project_view
from hark.server.work import timelines

_ACTORS = {"person": "{}", "agent": "An agent of {}"}
_END_OF_SECOND = timedelta(microseconds=999_999)


@project_view()
def timeline(visit: Visit) -> HttpResponse:
    path = visit.request.GET.get("path", "").strip()
    before = older_than(visit)
    if path:
        found = timelines.of_path(visit.project, path, before=before)
    else:
        found = timelines.of_project(visit.project, before=before)
    return visit.render("project/timeline.html", timeline=found, path=path)


def older_than(visit: Visit) -> datetime | None:
    form = AsOfForm({"at": visit.request.GET.get("before")})
    return form.cleaned_data["at"] if form.is_valid() else None


@project_view()
def as_of(visit: Visit) -> HttpResponse:
    form = AsOfForm(visit.request.GET or None, initial={"at": clock.now()})
    moment = _inclusive(form.cleaned_data["at"] if form.is_valid() else None) or clock.now()
    page = visit.page(past.as_of(visit.access, moment), 50)
    records = past.rewound(visit.project, list(page))
    context = {"form": form, "moment": moment, "page": page, "records": records}
    return visit.render("project/as_of.html", status=form.status, **context)


@project_view()
def changes(visit: Visit) -> HttpResponse:
    a_week_ago = clock.now() - timedelta(days=7)
    form = SpanForm(visit.request.GET or None, initial={"since": a_week_ago})
    span = form.cleaned_data if form.is_valid() else {}
    since = span.get("since") or a_week_ago
    page = None
    differences = []
    with form.showing_refusals():
        changed = past.changed_between(visit.access, since, _inclusive(span.get("until")))
        page = None if form.errors else visit.page(changed, 30)
        differences = past.differences(visit.project, list(page or []), since)
    context = {"form": form, "page": page, "differences": differences}
    return visit.render("project/changes.html", status=form.status, **context)


def _inclusive(moment: datetime | None) -> datetime | None:
    """A form has whole seconds, and people mean all of that second."""
    return moment + _END_OF_SECOND if moment and not moment.microsecond else moment


@project_view()
def ledger(visit: Visit) -> HttpResponse:
    project = visit.project
    if visit.request.method == "POST":
        request_verification(visit.access)
        return redirect("ledger", project.code)
    page = visit.page(project.chain.events.order_by("-position"), 50)
    ids = {pk for event in page if (pk := as_uuid(event.actor.partition(":")[2]))}
    names = {
        f"{how}:{user.pk}": text.format(user)
        for user in User.objects.filter(pk__in=ids)
        for how, text in _ACTORS.items()
    }
    return visit.render(
        "project/ledger.html",
        page=page,
        events=[
            (
                event,
                names.get(event.actor, "Hark"),
                [key.split()[1] for key in event.rows if key.startswith("record ")],
            )
            for event in page
        ],
        verification=Verification.objects.filter(chain=project.chain_id).first(),
        is_verifying=is_queued(Task.VERIFY_PROJECT, project.pk),
    )


@project_view()
def activity(visit: Visit) -> HttpResponse:
    repositories = every_repository(visit.project)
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
    every = areas.list_areas(visit.project)
    if name := visit.request.GET.get("name", "").strip():
        area = areas.get_area(visit.project, name)
        return visit.render(
            "project/area.html",
            area=area,
            others=[each for each in every[: areas.COMPARED] if each.key != area.key],
            timeline=timelines.of_area(visit.project, name, before=older_than(visit)),
        )
    offers = list(areas.likely_the_same(every))[:10]
    return visit.render("project/areas.html", page=visit.page(every, 50), offers=offers)


@require_POST
@project_view(Right.REVIEW)
def merge_areas(visit: Visit) -> HttpResponse:
    name, into = (visit.request.POST.get(field, "") for field in ("name", "into"))
    if into:
        areas.merge(visit.access, name, into=into)
        messages.success(visit.request, f"Merged into {into}. Its page can split them again.")
    else:
        areas.unmerge(visit.access, name)
        messages.success(visit.request, f"{name} is an area of its own again.")
    return redirect("areas", visit.project.code)
