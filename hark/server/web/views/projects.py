"""The list of projects, and a project's overview."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.core import clock
from hark.server.notices import catching_up
from hark.server.projects.access import get_project, list_memberships, list_projects
from hark.server.projects.actions import create_project
from hark.server.records.reading.queries import capped_count
from hark.server.records.review import curation, inbox
from hark.server.repos.actions import linked_repositories
from hark.server.web.forms import ProjectForm, parse_moment
from hark.server.web.visit import Visit, person, project_view
from hark.server.work.first_steps import first_steps
from hark.server.work.sessions import presence


def projects(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    memberships = list_memberships(actor, Right.REVIEW)
    form = ProjectForm(request.POST or None, memberships)
    if form.is_valid():
        with form.showing_refusals():
            data = form.cleaned_data
            project = create_project(actor, name=data["name"], workspace_id=data["workspace"])
            return redirect(project)
    reachable = list_projects(actor).select_related("workspace")
    counts = inbox.count_by_project(actor, list(reachable))
    context = {
        "projects": [(project, counts.get(project.pk, 0)) for project in reachable],
        "catch_up": catching_up.look(actor, catching_up.followed_by(actor)),
        "form": form if memberships else None,
        "restoring": list(actor.user.restores.select_related("project")),
        "may_restore": list_memberships(actor, Right.MANAGE).exists(),
    }
    return render(request, "projects.html", context, status=form.status)


@require_POST
def seen(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    code = request.POST.get("project", "")
    projects = [get_project(actor, code)] if code else catching_up.followed_by(actor)
    until = parse_moment(request.POST.get("at")) or clock.now()
    catching_up.mark_seen(actor, projects, until=until)
    return redirect(projects[0] if code else "projects")


def by_id(request: HttpRequest, id: UUID) -> HttpResponse:
    return redirect(get_project(person(request), str(id)))


@project_view()
def overview(visit: Visit) -> HttpResponse:
    project = visit.project
    if project.holds_workspace_rules:
        return redirect("rules", project.code)
    summary = project.records.whole().in_force().filter(brief_group="summary")
    exported_files = list(project.exported_files.all())
    works = presence.unmerged_work(project.pk, presence.tag(project))
    may_set_up = Right.PROPOSE in visit.access.rights
    steps = first_steps(project, visit.actor.user) if may_set_up else None
    return visit.render(
        "project/overview.html",
        summary=summary.order_by("occurred_at").first(),
        steps=None if steps is None or steps.are_finished else steps,
        catch_up=catching_up.look(visit.actor, [project]),
        curated=capped_count(curation.waiting([project])),
        at_work=[work for work in works if work.session.is_open],
        overlaps=presence.overlaps(works),
        repositories=linked_repositories(project),
        export_problems=[file for file in exported_files if file.problem],
        waiting_exports={file.repo: file for file in exported_files if file.is_waiting}.values(),
    )
