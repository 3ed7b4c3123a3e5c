"""What awaits a reviewer: the inbox, the feed and the table of proposed directives."""

from collections.abc import Sequence

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hark.common import limits
from hark.server.accounts.actor import Actor, Right
from hark.server.core.ledger.models import Chain
from hark.server.projects.access import list_projects
from hark.server.projects.models import Project
from hark.server.records.models import Record
from hark.server.records.reading.queries import capped_count
from hark.server.records.review import authors, curation, inbox, staleness
from hark.server.records.review.feed import FEED, list_feed
from hark.server.transfer.imports.questions import batches_with_questions
from hark.server.web.outcomes import RevisionKey, judge_each, respond
from hark.server.web.paging import page_number, paged
from hark.server.web.visit import Visit, person, project_view

INBOX_PAGE_SIZE = 30
FEW_CARDS = 8
FIRST_CARDS = 3
STALE_RULES_SHOWN = 10
DIRECTIVES_PAGE_SIZE = 100


def whole_inbox(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    projects = list(inbox.reviewed_by(actor))
    state = _state([*projects, *list_projects(actor)])
    if request.GET.get("unless") == state:
        return HttpResponse(status=204)
    context: dict[str, object] = {"may": {"review": True}, "projects": projects, "state": state}
    context["verdicts"] = authors.on_proposals_of(actor)[:INBOX_PAGE_SIZE]
    return render(request, "inbox.html", context | _waiting(request, actor, projects))


@project_view()
def project_inbox(visit: Visit) -> HttpResponse:
    state = _state([visit.project])
    if visit.request.GET.get("unless") == state:
        return HttpResponse(status=204)
    waiting = _waiting(visit.request, visit.actor, [visit.project])
    return visit.render("inbox.html", status=200, state=state, **waiting)


def _state(projects: Sequence[Project]) -> str:
    """It moves with every write to these projects, so a page that asks for news costs little."""
    return str(Chain.objects.filter(project__in=projects).aggregate(sum=Sum("position"))["sum"])


def _waiting(request: HttpRequest, actor: Actor, projects: list[Project]) -> dict[str, object]:
    is_snoozed = "snoozed" in request.GET
    is_sent_back = "asked" in request.GET
    is_aside = is_snoozed or is_sent_back
    sent_back = inbox.sent_back(projects)
    listed = sent_back if is_sent_back else inbox.waiting(actor, projects, snoozed=is_snoozed)
    page = paged(request, listed.values_list("pk", flat=True), INBOX_PAGE_SIZE)
    if not page and page.number > 1:  # it has been cleared, and the rest has not
        page = page_number(1, listed.values_list("pk", flat=True), INBOX_PAGE_SIZE)
    revisions = inbox.as_cards(inbox.read_pending(list(page)))
    stale_rules = staleness.stale_rules(*projects).select_related(
        "record__project", "revision__record"
    )
    shown = (
        []
        if is_aside or page.number > 1
        else list(stale_rules.order_by("record__created_position")[:STALE_RULES_SHOWN])
    )
    groups = inbox.by_session(revisions)
    ids = [str(each.pk) for group in groups for each in group] + [str(each.pk) for each in shown]
    asked = request.GET.get("item")
    current = asked if asked in ids else next(iter(ids), None)
    is_whole = "Hark-Cards" in request.headers or len(ids) <= FEW_CARDS
    return {
        "page": page,
        "groups": groups,
        "confirmable": _confirmable(actor, projects) if page and not is_aside else [],
        "stale_rules": shown,
        "current": current,
        # The page's script fetches the others, once these are on the screen.
        "carded": ids if is_whole else ids[ids.index(str(current)) :][:FIRST_CARDS],
        "curated": _curated(projects) if page else [],
        "unanswered": batches_with_questions(actor, projects)[:3],
        "is_snoozed": is_snoozed,
        "is_sent_back": is_sent_back,
        "sent_back": capped_count(sent_back),
        "snoozed": inbox.count_snoozed(actor, projects),
    }


def _confirmable(actor: Actor, projects: list[Project]) -> list[str]:
    reports = inbox.confirmable(actor, projects).values_list("record", "number")
    return [str(RevisionKey(*each)) for each in reports[: limits.LIST_ITEMS]]


def _curated(projects: list[Project]) -> list[tuple[Project, int]]:
    counts = dict(curation.waiting(projects).values_list("project").annotate(n=Count("pk")))
    return [(project, counts[project.pk]) for project in projects if project.pk in counts]


@project_view()
def feed(visit: Visit) -> HttpResponse:
    page = visit.page(list_feed(visit.project, visit.request.GET.get("only", "")), 15)
    for record in page:
        record.revision.record = record
    inbox.with_conflicts([record.revision for record in page])
    return visit.render("project/feed.html", page=page, filters=FEED)


@project_view()
def directives(visit: Visit) -> HttpResponse:
    if visit.request.method == "POST":
        return _judge_directives(visit)
    waiting = curation.waiting([visit.project]).order_by("record__kind", "record__number")
    page = visit.page(waiting.values_list("pk", flat=True), DIRECTIVES_PAGE_SIZE)
    return visit.render(
        "project/curation.html",
        page=page,
        revisions=inbox.read_pending(list(page)),
        uncurated=visit.project.records.in_force().needing_curation().count(),
    )


def _judge_directives(visit: Visit) -> HttpResponse:
    visit.access.require(Right.REVIEW)
    request = visit.request
    is_rejection = "reject" in request.POST

    def judge_one(actor: Actor, record: Record, key: RevisionKey) -> None:
        verdict = curation.reject if is_rejection else curation.accept
        verdict(actor, record, revision=key.revision)

    verb = "Rejected" if is_rejection else "Accepted"
    return respond(request, lambda: judge_each(request, verb, judge_one, noun="directives"))
