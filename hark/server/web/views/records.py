"""One record, its earlier revisions, and search."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from hark.common.errors import NotFound
from hark.server.erasure import records as erasure
from hark.server.projects.access import access_to, find_memory, list_with_workspace_rules
from hark.server.records.checking.breaches import breaches_of
from hark.server.records.history.endings import endings_of
from hark.server.records.history.predecessors import predecessors
from hark.server.records.kinds import KINDS
from hark.server.records.models import Applicability, Change, Promotion, Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.reading import queries
from hark.server.records.reading.refs import by_refs, find_named, parse_ref, project_and_ref
from hark.server.records.reading.remarks import thread_of
from hark.server.records.review import staleness
from hark.server.records.review.inbox import as_cards
from hark.server.records.review.undo import last_undoable
from hark.server.records.review.workspace_rules import standings
from hark.server.records.search.finding import search_for_a_person
from hark.server.transfer.imports.following.review import attach_sources
from hark.server.web.outcomes import RevisionKey
from hark.server.web.paging import paged
from hark.server.web.views import stories
from hark.server.web.visit import Visit, person, project_view
from hark.server.work.models import STOPS
from hark.server.work.plan.surroundings import surroundings_of
from hark.server.work.reports.lessons import with_promotions
from hark.server.work.sessions.rule_use import with_use
from hark.server.work.sessions.sayings import attach_sayings

HISTORY_PAGE_SIZE = 20

_EVENTS = ("superseded", "reinstated", "undone", "pinned", "unpinned")  # that add no revision


@project_view()
def records(visit: Visit) -> HttpResponse:
    params = visit.request.GET
    query = params.get("q", "")
    kind = params.get("kind", "")
    status = params.get("status", "")
    ref = query.strip()
    if parts := project_and_ref(ref):
        return redirect("record", *parts)
    if parse_ref(ref) and (matches := by_refs(visit.project.records.all(), [ref])):
        return redirect(matches[0])
    if query.strip() and not status:
        matches = search_for_a_person(visit.access, query, kind=kind, limit=30)
        ended = queries.holding_words(queries.ended_rules(visit.project), query)
        ended = ended.filter(kind=kind) if kind else ended
        matches += [rule for rule in ended[:10] if rule not in matches]
        return visit.render("project/records.html", records=matches, kinds=KINDS.values())
    listed = queries.list_records(visit.access, kind=kind, status=status)
    named = find_named(listed, query)
    listed = listed.filter(pk__in=named) if named else queries.holding_words(listed, query)
    page = visit.page(listed, 50)
    return visit.render("project/records.html", records=page, page=page, kinds=KINDS.values())


@project_view(or_memory=True)
def record(visit: Visit, ref: str) -> HttpResponse:
    if ref.upper().startswith("WS-") and (rule := queries.find_workspace_rule(visit.access, ref)):
        return redirect(rule)
    record = queries.get_record(visit.access, ref)
    revisions = queries.history(record)
    page = visit.page(revisions, HISTORY_PAGE_SIZE)
    loaded = {revision.pk: revision for revision in page}
    current_ids = list(dict.fromkeys(filter(None, [record.revision_id, record.pending_id])))
    loaded |= revisions.in_bulk([pk for pk in current_ids if pk not in loaded])
    shown, *pending = (loaded[pk] for pk in current_ids)
    next_older = revisions.filter(number__lt=page[-1].number).first() if page.has_next else None
    attach_sayings(as_cards([shown, *pending]))
    attach_sources(list(loaded.values()))
    verdict = _undoable(record)
    tellings = record.told.rules_in_full().counts_by_moment() if record.spec.is_rule else []
    return visit.render(
        "project/record.html",
        record=record,
        revision=shown,
        proposals=pending,
        undoable=verdict
        and RevisionKey(verdict.record_id, verdict.subject or 0, position=verdict.position),
        last_verdict=verdict,
        workspace_rule=_workspace_successor(record),
        ending=endings_of([record]).get(record.pk),
        use=with_use(Record.objects.filter(pk=record.pk)).get() if record.spec.is_rule else None,
        predecessors=predecessors([record])[record.pk],
        tellings=tellings,
        stops=[count for count in tellings if count["moment"] in STOPS],
        breaches=breaches_of(record)[:20] if record.spec.is_rule else [],
        original=queries.original_of(shown),
        may_erase=erasure.right_to_erase(visit.project) in visit.access.rights,
        erasure=record.changes.filter(verb="erased").first() if record.is_erased else None,
        is_clearing=record.is_erased and erasure.is_clearing_traces(),
        lessons=with_promotions(record) if shown.lessons else [],
        stale_rule=staleness.stale_rules(visit.project).filter(record=record).first(),
        commits=staleness.commits_since_accepted(record, limit=20),
        around=surroundings_of(record) if record.kind == "feature" else None,
        thread=thread_of(record),
        standings=standings(visit.actor, record) if record.is_workspace_wide else [],
        page=page,
        history=_history(record, page, next_older),
        may_reinstate=erasure.has_lost_its_successor(record),
    )


def _undoable(record: Record) -> Change | None:
    """Return the last verdict, if it can be undone. That which superseded a rule is on another."""
    if verdict := last_undoable(record):
        return verdict
    verdict = last_undoable(record.superseded_by) if record.superseded_by else None
    return verdict if verdict and verdict.position == record.changed_position else None


def _workspace_successor(record: Record) -> Record | None:
    """Return the workspace rule that has taken this one's place."""
    if record.applicability != Applicability.RETIRED or not record.spec.is_rule:
        return None
    promotions = Promotion.objects.filter(
        retirement__record=record, retirement__state=Acceptance.ACCEPTED
    )
    return Record.objects.in_force().filter(revisions__in=promotions.values("copy")).first()


def _history(
    record: Record, revisions: list[Revision], next_older: Revision | None
) -> list[tuple[Revision, Revision | None, list[Change]]]:
    """Return each revision with the text that it changed, and what befell the record meanwhile."""
    numbers = [revision.number for revision in revisions]
    changes = record.changes.filter(verb__in=_EVENTS, shown__in=numbers).order_by("-position")
    events = list(changes[:100])
    return [
        (
            revision,
            revision.base or older,
            [event for event in events if event.shown == revision.number],
        )
        for revision, older in zip(revisions, [*revisions[1:], next_older], strict=False)
    ]


@project_view(or_memory=True)
def revision(visit: Visit, ref: str, number: int) -> HttpResponse:
    """Show an earlier revision. The current and the proposed one are on the record's page."""
    record = queries.get_record(visit.access, ref)
    is_pending = record.pending and record.pending.number == number
    if record.is_erased or record.revision.number == number or is_pending:
        return redirect(record)
    shown = queries.history(record).filter(number=number).first()
    if shown is None:
        raise NotFound(f"{record.ref} has no revision {number}.")
    return visit.render("project/revision.html", record=record, revision=shown)


def search(request: HttpRequest) -> HttpResponse:
    """Search all of a person's projects. Each is ranked by its own words, so they stay apart."""
    actor = person(request)
    query = request.GET.get("q", "").strip()
    projects = [*list_with_workspace_rules(actor), find_memory(actor)] if query else []
    page = paged(request, [project for project in projects if project], 20)
    results = []
    for project in page:
        matches = search_for_a_person(access_to(actor, project), query, limit=15)
        # A workspace's rules are listed once, and not under each project.
        if records := [record for record in matches if record.project_id == project.pk]:
            results.append((project, records[:5]))
    leads = [
        lead for project in page if project.is_ordinary for lead in stories.leads(project, query)
    ]
    if len(leads) == 1 and not results:
        return redirect(leads[0].url)
    found = {"query": query, "page": page, "results": results, "leads": leads}
    return render(request, "search.html", found)
