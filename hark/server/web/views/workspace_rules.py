"""The way to a workspace's rules, and how they stand in its projects."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.common.errors import NotFound
from hark.server.accounts.actor import Actor, Right
from hark.server.projects.actions import open_workspace_rules
from hark.server.records.models import Record
from hark.server.records.reading.queries import find_workspace_rule
from hark.server.records.review import workspace_rules
from hark.server.web.outcomes import Outcome, RevisionKey, respond
from hark.server.web.views.verdicts import verdict_view
from hark.server.web.visit import Visit, person, project_view


def rules(request: HttpRequest, id: UUID) -> HttpResponse:
    return redirect("decisions", open_workspace_rules(person(request), id).code)


@verdict_view()
def share(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    rule, retired = workspace_rules.promote(actor, record, data["shown"])
    message = f"{record.ref} is now {rule.ref}, and holds in all of the workspace's projects."
    return Outcome(message, [RevisionKey(record.pk, retired.number)])


@require_POST
@project_view(Right.MANAGE)
def exception(visit: Visit, ref: str) -> HttpResponse:
    posted = visit.request.POST
    rule = find_workspace_rule(visit.access, ref)
    if rule is None:
        raise NotFound("This project's workspace has no such rule.")

    def act() -> Outcome:
        reason = None if "lift" in posted else posted.get("reason", "")
        workspace_rules.set_exception(visit.access, rule, reason=reason)
        holds = "holds again" if reason is None else "no longer holds"
        return Outcome(f"{rule.ref} {holds} in {visit.project.code}.")

    return respond(visit.request, act, rule)
