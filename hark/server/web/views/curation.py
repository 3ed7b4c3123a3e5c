"""The table in which a reviewer goes through many proposed directives."""

from django.http import HttpResponse

from hark.server.accounts.actor import Actor, Right
from hark.server.records.models import Record
from hark.server.records.review import curation as actions
from hark.server.records.review.inbox import read_pending
from hark.server.web.outcomes import RevisionKey, judge_each, respond
from hark.server.web.visit import Visit, project_view

PAGE = 100


@project_view()
def curation(visit: Visit) -> HttpResponse:
    if visit.request.method == "POST":
        return _judge(visit)
    waiting = actions.waiting([visit.project]).order_by("record__kind", "record__number")
    page = visit.page(waiting.values_list("pk", flat=True), PAGE)
    return visit.render(
        "project/curation.html",
        page=page,
        revisions=read_pending(list(page)),
        uncurated=visit.project.records.in_force().needing_curation().count(),
    )


def _judge(visit: Visit) -> HttpResponse:
    visit.access.require(Right.REVIEW)
    request = visit.request
    is_rejection = "reject" in request.POST

    def judge_one(actor: Actor, record: Record, key: RevisionKey) -> None:
        verdict = actions.reject if is_rejection else actions.accept
        verdict(actor, record, revision=key.revision)

    verb = "Rejected" if is_rejection else "Accepted"
    return respond(request, lambda: judge_each(request, verb, judge_one, noun="directives"))
