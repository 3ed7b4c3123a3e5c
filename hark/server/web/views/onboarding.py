"""A project's first steps, and the preview of what an agent would be told."""

from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from hark.server.accounts.actor import Right
from hark.server.records.kinds import CONSTRAINTS
from hark.server.records.search.finding import check_change
from hark.server.repos.actions import linked_repositories
from hark.server.repos.linking import may_link_a_folder
from hark.server.repos.names import repos_of
from hark.server.telling.brief import preview
from hark.server.telling.request import BriefRequest
from hark.server.web.forms import ConfirmForm, ConstraintForm, PreviewForm
from hark.server.web.visit import Visit, project_view
from hark.server.work.onboarding import confirm_project, first_caller, record_constraint


@project_view(Right.PROPOSE)
def start(visit: Visit) -> HttpResponse:
    user = visit.actor.user
    project = visit.project
    form = ConstraintForm(visit.request.POST or None)
    if form.is_valid():
        with form.showing_refusals():
            record = record_constraint(visit.access, **form.cleaned_data)
            return redirect(f"{visit.request.path}#brief" if record.is_in_force else record)
    constraints = project.records.whole().in_force().filter(kind__in=CONSTRAINTS)
    constraint = constraints.order_by("-pinned", "created_position").first()
    used_tokens = user.tokens.exclude(last_used_at=None)
    return visit.render(
        "project/start.html",
        form=form,
        caller=first_caller(project),
        is_signed_in=user.grants.exists() or used_tokens.exists(),
        constraint=constraint,
        brief=preview(visit.access, BriefRequest()) if constraint else None,
        repository=linked_repositories(project),
        mcp_url=settings.HARK_MCP_URL,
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
    return visit.render("project/confirm.html", form=form)


@project_view()
def brief_preview(visit: Visit) -> HttpResponse:
    form = PreviewForm(visit.request.GET, {repo.key: repo.name for repo in repos_of(visit.project)})
    context: dict[str, Any] = {}
    if form.is_valid():
        with form.showing_refusals():
            access = replace(visit.access, repo=form.cleaned_data.pop("repo", ""))
            given = {name: value for name, value in form.cleaned_data.items() if value}
            wanted = BriefRequest(**given)
            brief = preview(access, wanted)
            told_revisions = {item.told.revision for item in brief.items if item.told}
            bearing = []
            if wanted.task or wanted.paths:
                bearing = check_change(access, paths=wanted.paths, intent=wanted.task)
            context = {
                "brief": brief,
                "limit": wanted.sizes.characters,
                "tokens": round(len(brief.text) / 4),
                "bearing": [(rule, rule.revision_id in told_revisions) for rule in bearing],
            }
    return visit.render("project/preview.html", form=form, **context)
