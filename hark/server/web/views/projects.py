"""The list of projects, and a project at a glance."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.core import clock
from hark.server.notices import catching_up
from hark.server.projects.access import get_project, list_projects
from hark.server.projects.actions import create_project
from hark.server.records.brief_groups import REPORTED, RULE
from hark.server.records.checking.breaches import being_broken
from hark.server.records.kinds import PLAN_LISTS
from hark.server.records.reach import reach_of
from hark.server.records.reading import queries
from hark.server.records.review import curation, inbox
from hark.server.repos.actions import linked_repositories
from hark.server.repos.activity import every_repository, observed_publications, observed_tags
from hark.server.repos.linking import may_link_a_folder
from hark.server.repos.models import Commit
from hark.server.web.forms import AsOfForm, ConfirmForm, ProjectForm
from hark.server.web.visit import Visit, person, project_view, workspaces_with
from hark.server.work.onboarding import confirm_project, first_caller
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


@project_view(Right.REVIEW)
def confirm(visit: Visit) -> HttpResponse:
    project = visit.project
    if not project.is_draft:
        return redirect("review", project.code)
    initial = {"name": project.name, "location": project.proposed_path}
    form = ConfirmForm(visit.request.POST or None, initial=initial)
    if not may_link_a_folder(visit.access):
        del form.fields["location"]
    if form.is_valid():
        with form.showing_refusals():
            confirm_project(visit.access, **form.cleaned_data)
            messages.success(visit.request, "Confirmed. What the agent inferred is yours to judge.")
            return redirect("start", project.code)
    return visit.render("project/confirm.html", status=form.status, form=form)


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
