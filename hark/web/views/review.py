"""The review queue, the handoff feed, and verdicts."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from hark.accounts.actor import Right
from hark.errors import Conflict, Invalid
from hark.records import edits, queries, review, staleness, visibility
from hark.records.models import Citation, Record, Revision
from hark.records.propose import propose
from hark.web.forms import VerdictForm
from hark.web.visit import Visit, project_view
from hark.work.handoffs import list_handoffs


@project_view()
def queue(visit: Visit) -> HttpResponse:
    pending = (
        queries.awaiting_review(visit.project)
        .select_related("author", "record__project", "record__revision", "record__pending")
        .select_related("supersedes__revision", "supersedes__project")
        .prefetch_related(
            Prefetch("citations", Citation.objects.select_related("commit", "publication"))
        )
    )
    page = visit.page(queries.in_review_order(pending), 20)
    doubts = staleness.doubts(visit.project).select_related("record__project", "revision")
    return visit.render(
        "project/review.html",
        page=page,
        items=with_conflicts(visit, list(page)),
        doubts=doubts.order_by("record__created_position")[:20],
    )


@project_view()
def handoffs(visit: Visit) -> HttpResponse:
    page = visit.page(list_handoffs(visit.project), 10)
    for handoff in page:
        handoff.revision.record = handoff
    items = with_conflicts(visit, [handoff.revision for handoff in page])
    return visit.render("project/handoffs.html", page=page, items=items)


def with_conflicts(visit: Visit, revisions: list[Revision]) -> list[tuple[Revision, list[Record]]]:
    """Pair each revision with the rules still in force that it may conflict with."""
    refs = {ref for revision in revisions for ref in revision.may_conflict_with}
    found = queries.by_refs(visibility.in_force(visit.project), sorted(refs))
    rules = {rule.ref: rule for rule in found}
    return [(each, [rules[r] for r in each.may_conflict_with if r in rules]) for each in revisions]


@require_POST
@project_view(Right.REVIEW, or_memory=True)
def accept(visit: Visit, ref: str) -> HttpResponse:
    def act(record: Record, data: dict[str, Any]) -> str:
        ref, _, seen = data["replacing"].partition("/")
        old = (
            review.Seen(queries.get_record(visit.actor, visit.project, ref), int(seen))
            if ref
            else None
        )
        review.accept(
            visit.actor,
            record,
            revision=data["revision"],
            next_steps=data["next_steps"],
            replacing=old,
        )
        return f"Accepted {record.ref}." + (f" {ref} is superseded." if old else "")

    return _act_on(visit, ref, act)


@require_POST
@project_view(Right.REVIEW, or_memory=True)
def reject(visit: Visit, ref: str) -> HttpResponse:
    def act(record: Record, data: dict[str, Any]) -> str:
        review.reject(visit.actor, record, revision=data["revision"], reason=data["reason"])
        return f"Rejected {record.ref}. An agent that proposes it again is told why."

    return _act_on(visit, ref, act)


@require_POST
@project_view(Right.REVIEW)
def promote(visit: Visit, ref: str) -> HttpResponse:
    def act(record: Record, data: dict[str, Any]) -> str:
        rule = review.promote(visit.actor, record, revision=data["revision"], lesson=data["lesson"])
        return f"{rule.ref} is now a convention. Agents get it from their next call."

    return _act_on(visit, ref, act)


@require_POST
@project_view(Right.REVIEW)
def pin(visit: Visit, ref: str) -> HttpResponse:
    def act(record: Record, data: dict[str, Any]) -> str:
        pinned = "unpin" not in visit.request.POST
        review.set_pinned(visit.actor, record, pinned=pinned)
        return f"{record.ref} now leads every brief." if pinned else f"Unpinned {record.ref}."

    return _act_on(visit, ref, act)


@require_POST
@project_view(Right.REVIEW)
def reaffirm(visit: Visit, ref: str) -> HttpResponse:
    def act(record: Record, data: dict[str, Any]) -> str:
        revision, review_by = data["revision"], data["review_by"]
        staleness.reaffirm(visit.actor, record, revision=revision, review_by=review_by)
        return f"Reaffirmed {record.ref}."

    return _act_on(visit, ref, act)


@require_POST
@project_view(Right.PROPOSE, or_memory=True)
def retire(visit: Visit, ref: str) -> HttpResponse:
    def act(record: Record, data: dict[str, Any]) -> str:
        proposal = edits.retirement(record, base_revision=data["revision"], reason=data["reason"])
        if propose(visit.actor, visit.project, proposal).record.is_in_force:
            return f"Proposed to retire {record.ref}. A reviewer decides."
        return f"{record.ref} is no longer in force. Its page can bring it back."

    return _act_on(visit, ref, act)


def _act_on(visit: Visit, ref: str, act: Callable[[Record, dict[str, Any]], str]) -> HttpResponse:
    request, record = visit.request, queries.get_record(visit.actor, visit.project, ref)
    form = VerdictForm(request.POST)
    if not form.is_valid():
        raise Invalid("The form did not say which revision you saw. Reload the page.")
    try:
        messages.success(request, act(record, form.cleaned_data))
    except Conflict as conflict:
        reason = form.cleaned_data["reason"]
        messages.error(request, f"{conflict} You wrote: {reason}" if reason else str(conflict))
        return redirect(record)
    back = request.POST.get("back", "")
    is_here = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if is_here else record)
