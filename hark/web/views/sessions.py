"""Agents' sessions, and exactly what each was told."""

from uuid import UUID

from django.http import HttpResponse

from hark.errors import NotFound
from hark.web.visit import Visit, project_view
from hark.work.models import Activity


@project_view()
def sessions(visit: Visit) -> HttpResponse:
    rows = visit.project.sessions.select_related("user", "handoff").order_by("-started_at")
    return visit.render("project/sessions.html", page=visit.page(rows, 50))


@project_view()
def session(visit: Visit, id: UUID) -> HttpResponse:
    session = visit.project.sessions.filter(pk=id).first()
    if session is None:
        raise NotFound("This project has no such session.")
    page = visit.page(session.receipts.all(), 20)
    revisions = visit.project.revisions.select_related("record__project")
    served = revisions.in_bulk({each for receipt in page for each in receipt.revisions})
    return visit.render(
        "project/session.html",
        session=session,
        page=page,
        receipts=[
            (receipt, [served[UUID(each)] for each in receipt.revisions if UUID(each) in served])
            for receipt in page
        ],
        activity=session.activity.exclude(kind=Activity.Kind.TOLD).reverse()[:200],
        writes=revisions.filter(session_id=session.pk).order_by("created_at")[:100],
    )
