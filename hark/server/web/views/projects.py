"""The list of projects, and a project's overview and plan."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hark.common import limits
from hark.server.accounts.actor import Right
from hark.server.core import clock
from hark.server.notices import catching_up
from hark.server.projects.access import get_project, list_projects
from hark.server.projects.actions import create_project
from hark.server.records.brief_groups import REPORTED, RULE
from hark.server.records.checking.breaches import being_broken
from hark.server.records.fields import FEATURE_STATUSES
from hark.server.records.kinds import PLAN_LISTS
from hark.server.records.models import Applicability
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.reading import queries
from hark.server.records.review import curation, inbox
from hark.server.repos.actions import linked_repositories
from hark.server.web.forms import AsOfForm, ProjectForm
from hark.server.web.visit import Visit, person, project_view, workspaces_with
from hark.server.work.onboarding import first_caller
from hark.server.work.plan import warnings
from hark.server.work.plan.features import with_progress
from hark.server.work.reports.handoffs import list_handoffs

SHOWN = 6


def projects(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    workspaces = workspaces_with(actor, Right.REVIEW)
    form = ProjectForm(request.POST or None, workspaces)
    if form.is_valid():
        with form.showing_refusals():
            name = form.cleaned_data["name"]
            workspace_id = form.cleaned_data["workspace"]
            return redirect(
                "start", create_project(actor, name=name, workspace_id=workspace_id).code
            )
    reachable = list_projects(actor).select_related("workspace")
    pending = inbox.waiting(actor, list(reachable))
    counts = pending.order_by().values_list("project").annotate(n=Count("pk"))
    waiting = dict(counts)
    context = {
        "projects": [(project, waiting.get(project.pk, 0)) for project in reachable],
        "catch_up": catching_up.look(actor, catching_up.followed_by(actor)),
        "workspaces": list({each.workspace: None for each in reachable}),
        "form": form if workspaces else None,
        "restoring": list(actor.user.restores.select_related("project")),
        "may_restore": bool(workspaces_with(actor, Right.MANAGE)),
    }
    return render(request, "projects.html", context, status=form.status)


@require_POST
def seen(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    code = request.POST.get("project", "")
    projects = [get_project(actor, code)] if code else catching_up.followed_by(actor)
    form = AsOfForm(request.POST)
    until = form.cleaned_data["at"] if form.is_valid() else None
    catching_up.mark_seen(actor, projects, until=until or clock.now())
    return redirect(projects[0] if code else "projects")


def by_id(request: HttpRequest, id: UUID) -> HttpResponse:
    return redirect(get_project(person(request), str(id)))


@project_view()
def overview(visit: Visit) -> HttpResponse:
    project = visit.project
    if project.holds_workspace_rules:
        return redirect("decisions", project.code)
    in_force = project.records.whole().in_force()
    plan = {
        heading: list(
            in_force.filter(brief_group=kind).order_by("occurred_at", "number")[: SHOWN * 3]
        )
        for kind, heading in PLAN_LISTS.items()
    }
    rules = in_force.filter(brief_group=RULE).order_by("-pinned", "-changed_position")
    standing = warnings.distinct(
        warnings.standing(project).select_related("handoff__project")[:200]
    )
    shown = standing if "warnings" in visit.request.GET else standing[:SHOWN]
    under_way = in_force.filter(brief_group="feature", revision__feature_status="in_progress")
    exported_files = list(project.exported_files.all())
    return visit.render(
        "project/overview.html",
        summary=in_force.filter(brief_group="summary").order_by("occurred_at").first(),
        phase=in_force.filter(brief_group="phase").order_by("occurred_at").first(),
        plan={heading: records for heading, records in plan.items() if records},
        handoff=list_handoffs(project).first(),
        rules=rules[:SHOWN],
        work=queries.recent_work(reach_of(project), in_force.described_ships(), limit=SHOWN),
        catch_up=catching_up.look(visit.actor, [project]),
        warnings=shown,
        more_warnings=len(standing) > len(shown),
        reported=queries.capped_count(project.records.filter(brief_group=REPORTED)),
        features=with_progress(project, under_way.order_by("number")[:SHOWN]),
        curated=curation.waiting([project]).count(),
        uncurated=in_force.needing_curation().count(),
        broken=being_broken(project)[:SHOWN],
        repositories=linked_repositories(project),
        export_problems=[file for file in exported_files if file.problem],
        waiting_exports={file.repo: file for file in exported_files if file.is_waiting}.values(),
        has_agent=bool(first_caller(project)),
    )


@project_view()
def features(visit: Visit) -> HttpResponse:
    project = visit.project
    current = project.records.whole().filter(applicability=Applicability.CURRENT)
    current = current.exclude(acceptance=Acceptance.REJECTED).order_by("-number")
    every = with_progress(project, current.filter(kind="feature")[: limits.LIST_ITEMS * 2])
    columns = {
        status: [pair for pair in every if pair[0].revision.feature_status == status]
        for status in FEATURE_STATUSES
    }
    page = visit.page(current.filter(kind="spark"), 30)
    return visit.render("project/features.html", columns=columns, page=page)


@require_POST
@project_view(Right.REVIEW)
def warning(visit: Visit) -> HttpResponse:
    ref, key, choice = (visit.request.POST.get(name, "") for name in ("ref", "key", "choice"))
    made = warnings.judge(visit.access, ref, key=key, choice=choice)
    outcome = "still stands" if choice == "keep" else "is dismissed"
    messages.success(visit.request, f"{ref} is now {made.ref}." if made else f"{ref} {outcome}.")
    return redirect(visit.project)
