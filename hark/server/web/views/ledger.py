"""A project's ledger, and its verification."""

from django.http import HttpResponse
from django.shortcuts import redirect

from hark.server.accounts.models import User
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import is_queued
from hark.server.core.ledger.models import Verification
from hark.server.projects.access import as_uuid
from hark.server.projects.actions import request_verification
from hark.server.web.visit import Visit, project_view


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
