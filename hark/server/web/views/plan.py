"""Features, sparks and warnings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.common import limits
from hark.server.accounts.actor import Right
from hark.server.records.fields import FEATURE_STATUSES
from hark.server.records.models import Applicability
from hark.server.records.policy import Acceptance
from hark.server.web.visit import Visit, project_view
from hark.server.work.plan import warnings
from hark.server.work.plan.features import with_progress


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
