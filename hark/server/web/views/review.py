"""What awaits a reviewer: the inbox, and the table of proposed directives."""

from typing import Any

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hark.common import limits
from hark.server.accounts.actor import Actor, Right
from hark.server.core.ledger.models import Chain
from hark.server.projects.access import list_projects
from hark.server.projects.models import Project
from hark.server.records.reading.queries import capped_count
from hark.server.records.review import authors, curation, inbox, staleness
from hark.server.transfer.imports.following import review as following
from hark.server.transfer.imports.questions import batches_with_questions
from hark.server.web.outcomes import RevisionKey, judge_ticked
from hark.server.web.paging import page_number, paged
from hark.server.web.visit import Visit, person, project_view
from hark.server.work.sessions.sayings import attach_sayings

INBOX_PAGE_SIZE = 20
MAX_STALE_RULES = 10
DIRECTIVES_PAGE_SIZE = 100


def whole_inbox(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    projects = list(inbox.reviewed_by(actor))
    state = _state([*projects, *list_projects(actor)])
    if request.GET.get("unless") == state:
        return HttpResponse(status=204)
    context = _inbox_context(request, actor, projects)
    context |= {"may": {"review": True}, "projects": projects, "state": state}
    context["verdicts"] = authors.on_proposals_of(actor)[:INBOX_PAGE_SIZE]
    return render(request, "inbox.html", context)


@project_view()
def project_inbox(visit: Visit) -> HttpResponse:
    state = _state([visit.project])
    if visit.request.GET.get("unless") == state:
        return HttpResponse(status=204)
    context = _inbox_context(visit.request, visit.actor, [visit.project])
    return visit.render("inbox.html", state=state, **context)


def _state(projects: list[Project]) -> str:
    """Return a value that every write to the projects changes, which makes polling cheap."""
    return str(Chain.objects.filter(project__in=projects).aggregate(sum=Sum("position"))["sum"])


def _inbox_context(request: HttpRequest, actor: Actor, projects: list[Project]) -> dict[str, Any]:
    is_snoozed = "snoozed" in request.GET
    is_sent_back = "asked" in request.GET
    is_main_list = not (is_snoozed or is_sent_back)
    sent_back = inbox.sent_back(projects)
    listed = sent_back if is_sent_back else inbox.waiting(actor, projects, snoozed=is_snoozed)
    listed_ids = listed.values_list("pk", flat=True)
    page = paged(request, listed_ids, INBOX_PAGE_SIZE)
    if not page and page.number > 1:  # this page has been cleared, and the rest has not
        page = page_number(1, listed_ids, INBOX_PAGE_SIZE)
    revisions = inbox.read_pending(page)
    by_commit = following.commit_cards(revisions) if is_main_list else {}
    commit_cards = list({card.pk: card for card in by_commit.values()}.values())
    cards = inbox.as_cards([revision for revision in revisions if revision.pk not in by_commit])
    attach_sayings(cards)
    following.attach_sources(cards)
    groups = inbox.by_session(cards)
    stale_rules = []
    if is_main_list and page.number == 1:
        stale = staleness.stale_rules(*projects).order_by("record__created_position")
        stale = stale.select_related("record__project", "revision__record")
        stale_rules = list(stale[:MAX_STALE_RULES])
    ids = [card.pk for card in commit_cards]
    ids += [str(revision.pk) for group in groups for revision in group]
    ids += [str(rule.pk) for rule in stale_rules]
    current = request.GET["item"] if request.GET.get("item") in ids else next(iter(ids), None)
    return {
        "page": page,
        "commit_cards": commit_cards,
        "groups": groups,
        "confirmable": _confirmable(actor, projects) if page and is_main_list else [],
        "stale_rules": stale_rules,
        "current": current,
        "curated": _directive_counts(projects) if page else [],
        "unanswered": batches_with_questions(actor, projects)[:3],
        "is_snoozed": is_snoozed,
        "is_sent_back": is_sent_back,
        "sent_back": capped_count(sent_back),
        "snoozed": inbox.count_snoozed(actor, projects),
    }


def _confirmable(actor: Actor, projects: list[Project]) -> list[str]:
    reports = inbox.confirmable(actor, projects).values_list("record", "number")
    return [str(RevisionKey(*report)) for report in reports[: limits.LIST_ITEMS]]


def _directive_counts(projects: list[Project]) -> list[tuple[Project, int]]:
    counts = dict(curation.waiting(projects).values_list("project").annotate(n=Count("pk")))
    return [(project, counts[project.pk]) for project in projects if project.pk in counts]


@project_view()
def directives(visit: Visit) -> HttpResponse:
    """Show many proposed directives in one table, and judge the rows that are ticked."""
    request = visit.request
    if request.method == "POST":
        visit.access.require(Right.REVIEW)
        if "reject" in request.POST:
            return judge_ticked(request, curation.reject, verb="Rejected", noun="directives")
        return judge_ticked(request, curation.accept, verb="Accepted", noun="directives")
    waiting = curation.waiting([visit.project]).order_by("record__kind", "record__number")
    page = visit.page(waiting.values_list("pk", flat=True), DIRECTIVES_PAGE_SIZE)
    return visit.render(
        "project/curation.html",
        page=page,
        revisions=inbox.read_pending(page),
        uncurated=curation.count_lacking(visit.project),
    )
