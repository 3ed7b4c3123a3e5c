"""A project's first five minutes."""

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect

from hark.server.accounts.actor import Right
from hark.server.records.kinds import CONSTRAINTS
from hark.server.repos.actions import linked_repositories
from hark.server.telling.brief import preview
from hark.server.telling.request import BriefRequest
from hark.server.web.forms import ConstraintForm
from hark.server.web.visit import Visit, project_view
from hark.server.work.onboarding import first_caller, record_constraint


@project_view(Right.PROPOSE)
def start(visit: Visit) -> HttpResponse:
    actor = visit.actor
    project = visit.project
    form = ConstraintForm(visit.request.POST or None)
    if form.is_valid():
        with form.showing_refusals():
            record = record_constraint(visit.access, **form.cleaned_data)
            return redirect(f"{visit.request.path}#brief" if record.is_in_force else record)
    constraints = project.records.whole().in_force().filter(kind__in=CONSTRAINTS)
    constraint = constraints.order_by("-pinned", "created_position").first()
    return visit.render(
        "project/start.html",
        status=form.status,
        form=form,
        caller=first_caller(project),
        is_signed_in=actor.user.grants.exists()
        or actor.user.tokens.exclude(last_used_at=None).exists(),
        constraint=constraint,
        brief=preview(visit.access, BriefRequest()) if constraint else None,
        repository=linked_repositories(project),
        mcp_url=settings.HARK_MCP_URL,
    )
