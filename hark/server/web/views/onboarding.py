"""A project's first steps, and the preview of what an agent would be told."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from hark.server.accounts.actor import Right
from hark.server.records.search.finding import check_change
from hark.server.repos.linking import may_link_a_folder
from hark.server.repos.names import repos_of
from hark.server.telling.brief import preview
from hark.server.telling.request import BriefRequest
from hark.server.web.forms import ConfirmForm, PreviewForm, RepositoryForm
from hark.server.web.views.settings import link_or_ask
from hark.server.web.visit import Visit, project_view
from hark.server.work.first_steps import first_steps
from hark.server.work.onboarding import confirm_project


@project_view(Right.PROPOSE)
def start(visit: Visit) -> HttpResponse:
    """Show the overview's checklist alone, and take its form. Its script polls this page."""
    form = RepositoryForm(visit.request.POST or None)
    if form.is_bound and (answer := link_or_ask(visit, form)):
        return answer
    steps = first_steps(visit.project, visit.actor.user)
    return visit.render("project/start.html", steps=steps, form=form)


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
            return redirect(project)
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
