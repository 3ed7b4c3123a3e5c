"""A person's own memory, which follows them across projects."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.projects.access import access_to, get_project, list_projects
from hark.server.projects.actions import open_memory
from hark.server.records.reading import queries
from hark.server.records.review import verdicts
from hark.server.records.review.inbox import read_pending
from hark.server.web.visit import Visit, person, project_view
from hark.server.work.models import Receipt


def memory(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    own = open_memory(actor)
    visit = Visit(request, access_to(actor, own))
    in_force = own.records.whole().in_force().order_by("-kind", "-changed_position")
    private = Receipt.objects.filter(session__user=actor.user, is_private=True).order_by("-pk")
    receipts = private.exclude(told=None).select_related("session__project")
    return visit.render(
        "memory.html",
        pending=read_pending(list(queries.awaiting_review(own).values_list("pk", flat=True)[:20])),
        page=visit.page(in_force, 50),
        past=own.records.whole()
        .exclude(pk__in=in_force.values("pk"))
        .filter(pending=None)
        .order_by("-changed_position")[:20],
        projects=list(list_projects(actor)),
        receipts=receipts.prefetch_related("told__record")[:5],
    )


@require_POST
@project_view(Right.REVIEW, or_memory=True)
def tie(visit: Visit, ref: str) -> HttpResponse:
    record = queries.get_record(visit.access, ref)
    code = visit.request.POST.get("to")
    project = get_project(visit.actor, code) if code else None
    verdicts.tie(visit.actor, record, to=project)
    where = f"only in {project.code}" if project else "in all your projects"
    messages.success(visit.request, f"{record.ref} now holds {where}.")
    return redirect("memory")
