"""Reading and writing records."""

from collections.abc import Callable

from django.contrib import messages
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import redirect

from hark.accounts.actor import Right
from hark.base.errors import NotFound
from hark.records import visibility
from hark.records.checking.breaches import breaches_of
from hark.records.checking.trials import with_trials
from hark.records.fields import Content
from hark.records.history.predecessors import predecessors
from hark.records.kinds import KINDS, PERSONAL, RULES, get_kind
from hark.records.models import Applicability
from hark.records.policy import Acceptance
from hark.records.reading import areas, queries
from hark.records.reading.refs import by_refs, find_named, parse_ref
from hark.records.review import erasure, staleness, verdicts
from hark.records.review.inbox import with_conflicts, with_steps
from hark.records.review.undo import last_undoable
from hark.records.search.finding import search_for_a_person
from hark.records.writing import edits
from hark.records.writing.request import WriteRequest
from hark.records.writing.result import WriteResult
from hark.records.writing.writer import write_record
from hark.web.outcomes import RevisionKey, written_message
from hark.web.record_forms import RecordForm
from hark.web.visit import Visit, project_view
from hark.work.plan.surroundings import surroundings_of
from hark.work.reports.lessons import lessons_of
from hark.work.sessions.tellings import STOPPING, with_times_told

HISTORY_PAGE = 20

_WRITTEN_BY_PEOPLE = [kind for kind in KINDS.values() if kind.has_a_form]
_FILTERS = {
    "": Q(acceptance=Acceptance.ACCEPTED, applicability=Applicability.CURRENT),
    "superseded": Q(applicability=Applicability.SUPERSEDED),
    "retired": Q(applicability=Applicability.RETIRED),
    "proposed": queries.STATUSES["candidate"],
    "rejected": queries.STATUSES["rejected"],
    "everything": Q(),
}
_ORDERS = {
    "most-told": ("-times_told",),
    "least-told": ("times_told",),
    "last-told": (F("last_told").desc(nulls_last=True),),
}


@project_view()
def records(visit: Visit) -> HttpResponse:
    query, kind, status = (visit.request.GET.get(name, "") for name in ("q", "kind", "status"))
    page = None
    if parse_ref(query.strip()) and (
        asked_for := by_refs(visit.project.records.all(), [query.strip()])
    ):
        return redirect(asked_for[0])
    if query.strip() and not status:
        found = search_for_a_person(visit.access, query, kind=kind, limit=30)
    else:
        listed = queries.list_records(visit.access, kind=kind, status=status)
        named = find_named(listed, query)
        listed = listed.filter(pk__in=named) if named else queries.holding_words(listed, query)
        page = visit.page(listed, 50)
        found = list(page)
    return visit.render("project/records.html", records=found, page=page, kinds=KINDS.values())


@project_view()
def decisions(visit: Visit) -> HttpResponse:
    project = visit.project
    asked = visit.request.GET
    rules = visibility.everything(project).filter(
        _FILTERS.get(asked.get("standing", ""), _FILTERS[""])
    )
    rules = rules.filter(kind=asked["kind"] if asked.get("kind") in RULES else "decision")
    if area := asked.get("area"):
        rules = rules.filter(revision__area_key__in=areas.keys_of(project, area))
    order = _ORDERS.get(asked.get("sort", ""), ())
    page = visit.page(with_times_told(rules).order_by(*order, "-occurred_at", "-number"), 30)
    chains = predecessors(page)
    return visit.render(
        "project/decisions.html",
        page=page,
        rows=[(record, chains[record.pk]) for record in page],
        kinds=[KINDS[name] for name in RULES],
        orders={name: name.replace("-", " ") for name in _ORDERS},
        standings=[name for name in _FILTERS if name],
        areas=areas.list_areas(project)[: areas.COMPARED],
    )


@project_view(or_memory=True)
def record(visit: Visit, ref: str) -> HttpResponse:
    record = queries.get_record(visit.access, ref)
    revisions = queries.history(record)
    page = visit.page(revisions, HISTORY_PAGE)
    read = {each.pk: each for each in page}
    current = [*dict.fromkeys(filter(None, [record.revision_id, record.pending_id]))]
    read |= revisions.in_bulk([pk for pk in current if pk not in read])
    shown, *pending = (read[pk] for pk in current)
    beyond = revisions.filter(number__lt=page[-1].number).first() if page.has_next else None
    with_steps(with_trials(with_conflicts([shown, *pending])))
    undoable = last_undoable(record)
    tellings = list(record.tellings.all()) if record.spec.is_rule else []
    return visit.render(
        "project/record.html",
        record=record,
        revision=shown,
        proposals=pending,
        undoable=undoable and RevisionKey(record.pk, undoable),
        predecessors=predecessors([record])[record.pk],
        tellings=tellings,
        times_told=sum(each.times for each in tellings),
        last_told=max((each.last_at for each in tellings), default=None),
        stops=[each for each in tellings if each.door in STOPPING],
        breaches=breaches_of(record)[:20] if shown.checks else [],
        original=queries.original_of(shown),
        may_erase=erasure.right_to_erase(visit.project) in visit.access.rights,
        erasure=record.changes.filter(verb="erased").first() if record.is_erased else None,
        is_clearing=record.is_erased and erasure.is_clearing_traces(),
        lessons=lessons_of(record) if shown.lessons else [],
        stale_rule=staleness.stale_rules(visit.project).filter(record=record).first(),
        commits=staleness.commits_since_accepted(record, limit=20),
        around=surroundings_of(record) if record.kind == "feature" else None,
        page=page,
        history=list(zip(page, [*page[1:], beyond], strict=False)),
        may_reinstate=erasure.has_lost_its_successor(record),
    )


@project_view(or_memory=True)
def revision(visit: Visit, ref: str, number: int) -> HttpResponse:
    """Where a row of the past leads."""
    record = queries.get_record(visit.access, ref)
    if record.is_erased or number in (
        record.revision.number,
        record.pending and record.pending.number,
    ):
        return redirect(record)
    shown = queries.history(record).filter(number=number).first()
    if shown is None:
        raise NotFound(f"{record.ref} has no revision {number}.")
    return visit.render("project/revision.html", record=record, revision=shown)


@project_view(Right.PROPOSE, or_memory=True)
def new(visit: Visit) -> HttpResponse:
    kind = get_kind(visit.request.GET.get("kind", "decision"))
    offered = (
        [KINDS[name] for name in PERSONAL] if visit.project.is_personal else _WRITTEN_BY_PEOPLE
    )
    parent = visit.request.GET.get("parent", "") if kind.name == "next_up" else ""
    if kind.only_one and (existing := queries.the_only(visit.project, kind)):
        return redirect("edit", visit.project.code, existing.ref)
    form = RecordForm(visit.request.POST or None, kind, Content(parent=parent), None)
    return _write(
        visit,
        form,
        lambda: write_record(visit.access, WriteRequest(kind=kind, content=form.content)),
        heading=f"New {kind.noun}",
        kind=kind,
        kinds=offered,
    )


@project_view(Right.PROPOSE, or_memory=True)
def edit(visit: Visit, ref: str) -> HttpResponse:
    record = queries.get_record(visit.access, ref)
    wants_pending = "pending" in visit.request.GET
    base = record.pending if wants_pending and record.pending else record.revision
    form = RecordForm(visit.request.POST or None, record.spec, base.content, base.number)
    return _write(
        visit,
        form,
        lambda: verdicts.edit(
            visit.actor,
            record,
            form.content,
            revision=form.cleaned_data["base_revision"],
            of_proposal=wants_pending,
        ),
        heading=f"Edit {record.ref}",
        record=record,
        accepting=base.state == Acceptance.PROPOSED,
    )


@project_view(Right.PROPOSE)
def supersede(visit: Visit, ref: str) -> HttpResponse:
    old = queries.get_record(visit.access, ref)
    form = RecordForm(visit.request.POST or None, old.spec, edits.inheriting(old, Content()), None)
    return _write(
        visit,
        form,
        lambda: write_record(visit.access, edits.successor(old, form.content)),
        heading=f"Supersede {old.ref}",
        record=old,
        superseding=True,
    )


def _write(
    visit: Visit, form: RecordForm, write: Callable[[], WriteResult], **context: object
) -> HttpResponse:
    if form.is_valid():
        with form.showing_refusals():
            written = write()
            messages.success(visit.request, written_message(written))
            if visit.project.is_personal:
                return redirect(visit.project)
            is_from_queue = context.get("accepting") and Right.REVIEW in visit.access.rights
            if is_from_queue and written.record.kind != "handoff":
                return redirect("review", visit.project.code)
            if parent := written.revision.parent:
                return redirect("record", visit.project.code, parent)
            return redirect(written.record)
    return visit.render("project/write.html", status=form.status, form=form, **context)
