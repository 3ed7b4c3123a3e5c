"""What a person does to a record with one press."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_POST

from hark.accounts.actor import Actor, Right
from hark.base import limits
from hark.base.errors import Conflict, Invalid, Refusal
from hark.records.models import Record
from hark.records.reading import queries
from hark.records.review import inbox, staleness, verdicts
from hark.records.review.undo import undo as undo_verdict
from hark.records.writing import edits
from hark.records.writing.writer import propose
from hark.web.forms import VerdictForm
from hark.web.outcomes import Mark, Outcome, read_marks, respond
from hark.web.visit import Visit, person, project_view

Act = Callable[[Actor, Record, dict[str, Any]], Outcome]


def _pressed(right: Right = Right.REVIEW) -> Callable[[Act], Callable[..., HttpResponseBase]]:
    """Make a view of a function that takes the record, and what its form said."""

    def decorate(act: Act) -> Callable[..., HttpResponseBase]:
        @wraps(act)
        def view(visit: Visit, ref: str) -> HttpResponse:
            record = queries.get_record(visit.actor, visit.project, ref)
            form = VerdictForm(visit.request.POST)
            return respond(visit.request, lambda: act(visit.actor, record, form.said()), record)

        return require_POST(project_view(right, or_memory=True)(view))

    return decorate


@_pressed()
def accept(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    ref, _, seen = said["replacing"].partition("/")
    old = verdicts.Seen(queries.get_record(actor, record.project, ref), int(seen)) if ref else None
    verdicts.accept(
        actor, record, revision=said["revision"], next_steps=said["next_steps"], replacing=old
    )
    message = f"Accepted {record.ref}." + (f" {ref} is superseded." if old else "")
    return Outcome(message, [Mark(record.pk, said["revision"])])


@_pressed()
def amend(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    seen = record.revisions.filter(number=said["revision"]).first() or record.revision
    content = replace(seen.content, **{name: said[name] for name in ("title", "rationale", "body")})
    written = verdicts.amend(actor, record, content, revision=said["revision"])
    if written.is_repeat:
        raise Conflict(f"{record.ref} already says that, so reject the proposal instead.")
    return Outcome(
        f"Accepted {record.ref}, with your changes.", [Mark(record.pk, written.revision.number)]
    )


@_pressed()
def reject(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    verdicts.reject(actor, record, revision=said["revision"], reason=said["reason"])
    was_pending = record.pending and record.pending.number == said["revision"]
    verb = "Rejected" if was_pending else "Took back"
    return Outcome(f"{verb} {record.ref}.", [Mark(record.pk, said["revision"])])


@_pressed()
def snooze(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    inbox.snooze(actor, record, revision=said["revision"], wake=said["lift"])
    if said["lift"]:
        return Outcome(f"{record.ref} is back in your inbox.")
    return Outcome(f"Snoozed {record.ref} for a day.", [Mark(record.pk, said["revision"], True)])


@_pressed()
def promote(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    rule = verdicts.promote(actor, record, revision=said["revision"], lesson=said["lesson"])
    was_judged_too = record.kind != "handoff" and record.pending == record.revision
    mark = (
        Mark(record.pk, said["revision"]) if was_judged_too else Mark(rule.pk, rule.revision.number)
    )
    return Outcome(f"{rule.ref} is now a convention.", [mark])


@_pressed()
def pin(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    verdicts.set_pinned(actor, record, pinned=not said["lift"])
    return Outcome(
        f"Unpinned {record.ref}." if said["lift"] else f"{record.ref} now leads every brief."
    )


@_pressed()
def reaffirm(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    written = staleness.reaffirm(
        actor, record, revision=said["revision"], review_by=said["review_by"]
    )
    return Outcome(f"Reaffirmed {record.ref}.", [Mark(record.pk, written.revision.number)])


@_pressed(Right.PROPOSE)
def retire(actor: Actor, record: Record, said: dict[str, Any]) -> Outcome:
    proposal = edits.retirement(record, base_revision=said["revision"], reason=said["reason"])
    written = propose(actor, record.project, proposal)
    if written.record.is_in_force:
        return Outcome(f"Proposed to retire {record.ref}. A reviewer decides.")
    return Outcome(
        f"{record.ref} is no longer in force.", [Mark(record.pk, written.revision.number)]
    )


@require_POST
def accept_many(request: HttpRequest) -> HttpResponse:
    def accept_one(actor: Actor, record: Record, mark: Mark) -> None:
        verdicts.accept_report(actor, record, revision=mark.revision)

    return respond(request, lambda: _each(request, "Accepted", accept_one))


@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    def take_back(actor: Actor, record: Record, mark: Mark) -> None:
        if mark.is_snooze:
            inbox.snooze(actor, record, revision=mark.revision, wake=True)
        else:
            undo_verdict(actor, record, revision=mark.revision)

    return respond(request, lambda: _each(request, "Undone:", take_back)._replace(undo=()))


def _each(request: HttpRequest, verb: str, act: Callable[[Actor, Record, Mark], object]) -> Outcome:
    """One item's refusal does not hold up the others, and is reported."""
    actor, marks = person(request), read_marks(request.POST.getlist("items"))
    if not 0 < len(marks) <= limits.LIST_ITEMS:
        raise Invalid("Tick the reports to accept first.")
    done, refused = {}, {}
    for mark in marks:
        try:
            record = queries.get_record_by_id(actor, mark.record_id)
            act(actor, record, mark)
            done[mark] = record.ref
        except Refusal as refusal:
            refused[mark] = refusal
    reasons = list(dict.fromkeys(map(str, refused.values())))
    if not done:
        raise refused[marks[0]] if len(reasons) == 1 else Conflict(" ".join(reasons))
    what = ", ".join(done.values()) if len(done) <= 3 else f"{len(done)} reports"
    return Outcome(" ".join([f"{verb} {what}.", *reasons]), list(done), list(refused))
