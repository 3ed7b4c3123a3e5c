"""Take a verdict back: its revision returns to where it was, and its effects are reversed."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Q

from hark.common import limits
from hark.common.errors import Conflict
from hark.server.accounts.actor import Actor, Right
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.projects.access import access_to
from hark.server.records.models import (
    Applicability,
    Change,
    Promotion,
    Record,
    Revision,
    Unjudged,
    Verdict,
)
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.refs import by_refs
from hark.server.records.review.promotion import was_promoted
from hark.server.records.writing import transitions

MAX_EFFECTS = limits.LIST_ITEMS + 2  # events: a handoff's next steps, and a successor
ASKED = Verdict.Kind.CHANGES_REQUESTED.value
VERDICTS = ("accepted", "rejected", "retired", "done", "superseded", ASKED)


def last_undoable(record: Record) -> Change | None:
    """Return the verdict that was the record's last change, or that led to it."""
    last = record.changes.latest("position")
    verdicts = record.changes.filter(verb__in=VERDICTS, cause=None).exclude(subject=None)
    if last.cause:
        return verdicts.filter(position=last.cause).first()
    return last if last.verb in VERDICTS and last.subject else None


def first_verdict(record_id: UUID, revision: int, *, after: int) -> int:
    """Return the position of a verdict just given. If another came first, no undo will fit."""
    verdicts = Change.objects.filter(
        record=record_id, subject=revision, verb__in=VERDICTS, position__gt=after
    )
    return verdicts.order_by("position").values_list("position", flat=True).first() or 0


def undo(actor: Actor, record: Record, *, revision: int, position: int) -> Record:
    """Undo the verdict at `position`, which may be 0 if the revision has only ever had one."""
    judged = record.revisions.filter(number=revision)
    promotion = Promotion.objects.filter(Q(retirement__in=judged) | Q(copy__in=judged)).first()
    if promotion:
        _standing_verdict(record, revision, position)
        return _undo_promotion(actor, promotion)
    return _undo(actor, record, revision, position)


def _undo_promotion(actor: Actor, promotion: Promotion) -> Record:
    """Retire the workspace's copy of a rule, and bring back the project's."""
    retirement = promotion.retirement
    rules = promotion.copy.project
    with access_to(actor, rules).gate(Right.REVIEW) as gate:
        copy = rules.records.get(pk=promotion.copy.record_id)
        if not copy.is_in_force or copy.revision_id != promotion.copy_id or copy.pending_id:
            raise Conflict(f"It is too late to undo: {copy.ref} has changed since.")
        copy.applicability = Applicability.RETIRED
        copy.pinned = False
        transitions.undo(gate, [], [copy])
        return _undo(actor, retirement.record, retirement.number, 0)


def _undo(actor: Actor, record: Record, revision: int, position: int) -> Record:
    project = record.project
    with access_to(actor, project).gate(Right.REVIEW) as gate:
        verdict = _standing_verdict(record, revision, position)
        steps: dict[UUID, list[Change]] = defaultdict(list)
        effects = project.changes.filter(
            Q(position=verdict.position) | Q(cause=verdict.position),
            position__range=(verdict.position, verdict.position + MAX_EFFECTS),
        )
        for change in effects.order_by("position"):
            steps[change.record_id].append(change)
        records = []
        revisions = []
        for pk in sorted(steps, key=lambda pk: pk == record.pk):  # the judged one last
            affected = project.records.get(pk=pk)
            _check_nothing_builds_on(affected, steps[pk][-1])
            revisions += _put_back(affected, steps[pk], was_judged=pk == record.pk)
            records.append(affected)
        if verdict.verb == ASKED:
            revisions[-1].comment = ""
            revisions[-1].set_urgency()
        Verdict.objects.filter(revision__record=record, position=verdict.position).delete()
        transitions.undo(gate, revisions, records)
        if record.spec.is_rule:
            enqueue(Task.CHECK_STALE, project.pk)
    return records[-1]


def _standing_verdict(record: Record, number: int, position: int) -> Change:
    revision = record.revisions.filter(number=number).first()
    verdicts = list(record.changes.filter(subject=number, verb__in=VERDICTS).order_by("position"))
    if revision and not revision.decided_by_id:
        verdicts = [
            change for change in verdicts if change.verb == ASKED and revision.requested_changes
        ]
    if not verdicts:
        raise Conflict(f"Revision {number} of {record.ref} has no verdict to undo.")
    last = verdicts[-1]
    if position != last.position and (position or len(verdicts) > 1):
        what = "asked for changes to" if last.verb == ASKED else "judged"
        raise Conflict(f"Nothing was undone: {last.by} has {what} {record.ref} since.")
    return last


def _check_nothing_builds_on(record: Record, left_by: Change) -> None:
    now = record.changes.latest("position")
    if any(getattr(now, name) != getattr(left_by, name) for name in Change.STATE):
        raise Conflict(f"It is too late to undo: {record.ref} has changed since.")
    successors = record.project.revisions.pending().filter(supersedes=record)
    if successor := successors.filter(created_at__gt=left_by.at).first():
        raise Conflict(f"It is too late to undo: {successor.record.ref} builds on {record.ref}.")


def _put_back(record: Record, steps: list[Change], *, was_judged: bool) -> list[Revision]:
    """Rewind a record to before `steps`. Return the changed revisions, any pending one last."""
    before = record.changes.filter(position__lt=steps[0].position).order_by("position").last()
    # The verdict made it, and nothing is ever deleted.
    if before is None and (not was_judged or was_promoted(record)):
        record.applicability = Applicability.RETIRED
        record.pinned = False
        return []
    before = before or Change(
        shown=1,
        pending=1,
        acceptance=Acceptance.PROPOSED,
        applicability=Applicability.CURRENT,
        pinned=False,
    )
    by_number = {revision.number: revision for revision in record.revisions.all()}
    touched = {number for step in steps for number in (step.subject, step.pending) if number}
    touched -= {before.pending}
    revisions = [by_number[number] for number in [*sorted(touched), before.pending] if number]
    for revision in revisions:
        revision.verdict_reason = ""
        if revision.number == before.pending:
            revision.set_verdict(Acceptance.PROPOSED)
        elif revision.number == before.shown:  # it had taken effect without a person
            revision.set_verdict(before.acceptance, at=before.judged_at)
        else:
            revision.set_verdict(Unjudged.REPLACED)
    record.revision = by_number[before.shown]
    record.pending = by_number[before.pending] if before.pending else None
    record.acceptance = before.acceptance
    record.applicability = before.applicability
    endings = record.revisions.filter(retires=True, state__in=APPROVED).exclude(number__in=touched)
    record.done = bool(endings.order_by("-number").values_list("finishes", flat=True).first())
    is_accepted = before.acceptance == Acceptance.ACCEPTED
    record.accepted_by = record.revision.decided_by if is_accepted else None
    record.pinned = before.pinned
    successors = by_refs(record.project.records.all(), [before.superseded_by])
    record.superseded_by = next(iter(successors), None)
    return revisions
