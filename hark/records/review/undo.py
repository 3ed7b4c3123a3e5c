"""Take a verdict back: its revision returns to where it was, and its effects are reversed."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Q

from hark.accounts.actor import Actor, Right
from hark.base import limits
from hark.base.errors import Conflict
from hark.jobs.names import Task
from hark.jobs.outbox import enqueue
from hark.projects.access import access_to
from hark.records.models import Applicability, Change, Record, Revision, Unjudged
from hark.records.policy import APPROVED, Acceptance
from hark.records.reading.refs import by_refs
from hark.records.writing import transitions

MOST_EFFECTS = limits.LIST_ITEMS + 2  # events: a handoff's next steps, and a successor
VERDICTS = ("accepted", "rejected", "retired", "done", "superseded")


def last_undoable(record: Record) -> int | None:
    """The number of the revision that was judged, if the record's last change was a verdict."""
    last = record.changes.latest("position")
    return last.subject if last.verb in VERDICTS and not last.cause else None


def undo(actor: Actor, record: Record, *, revision: int) -> Record:
    project = record.project
    with access_to(actor, project).gate(Right.REVIEW) as gate:
        judged = record.revisions.filter(number=revision).exclude(decided_by=None)
        verdict = (
            record.changes.filter(subject=revision, verb__in=VERDICTS).order_by("position").last()
        )
        if verdict is None or not judged.exists():
            raise Conflict(f"Revision {revision} of {record.ref} has no verdict to undo.")
        steps: dict[UUID, list[Change]] = defaultdict(list)
        effects = project.changes.filter(
            Q(position=verdict.position) | Q(cause=verdict.position),
            position__range=(verdict.position, verdict.position + MOST_EFFECTS),
        )
        for change in effects.order_by("position"):
            steps[change.record_id].append(change)
        records = []
        revisions = []
        for pk in sorted(steps, key=lambda pk: pk == record.pk):  # the judged one last
            each = project.records.get(pk=pk)
            _check_nothing_builds_on(each, steps[pk][-1])
            revisions += _put_back(each, steps[pk], was_judged=pk == record.pk)
            records.append(each)
        transitions.undo(gate, revisions, records)
        if record.spec.is_rule:
            enqueue(Task.CHECK_STALE, project.pk)
    return records[-1]


def _check_nothing_builds_on(record: Record, left_by: Change) -> None:
    now = record.changes.latest("position")
    if any(getattr(now, name) != getattr(left_by, name) for name in Change.STATE):
        raise Conflict(f"It is too late to undo: {record.ref} has changed since.")
    successors = record.project.revisions.filter(
        supersedes=record, state=Acceptance.PROPOSED, created_at__gt=left_by.at
    )
    if successor := successors.first():
        raise Conflict(f"It is too late to undo: {successor.record.ref} builds on {record.ref}.")


def _put_back(record: Record, steps: list[Change], *, was_judged: bool) -> list[Revision]:
    """Return the revisions that this changes, with any that becomes pending last."""
    before = record.changes.filter(position__lt=steps[0].position).order_by("position").last()
    if before is None and not was_judged:  # the verdict made it, and nothing is ever deleted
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
    by_number = {each.number: each for each in record.revisions.all()}
    touched = {number for step in steps for number in (step.subject, step.pending) if number}
    touched -= {before.pending}
    revisions = [by_number[number] for number in [*sorted(touched), before.pending] if number]
    for revision in revisions:
        revision.state = Unjudged.REPLACED
        revision.decided_at = None
        revision.decided_by = None
        revision.first_decided_by = ""
        revision.verdict_reason = ""
        if revision.number == before.pending:
            revision.state = Acceptance.PROPOSED
        elif revision.number == before.shown:  # it had taken effect without a person
            revision.state = before.acceptance
            revision.decided_at = before.judged_at
    record.revision = by_number[before.shown]
    record.pending = by_number[before.pending] if before.pending else None
    record.acceptance = before.acceptance
    record.applicability = before.applicability
    last = record.revisions.filter(retires=True, state__in=APPROVED).exclude(number__in=touched)
    record.done = bool(last.order_by("-number").values_list("finishes", flat=True).first())
    is_accepted = before.acceptance == Acceptance.ACCEPTED
    record.accepted_by = record.revision.decided_by if is_accepted else None
    record.pinned = before.pinned
    successors = by_refs(record.project.records.all(), [before.superseded_by])
    record.superseded_by = next(iter(successors), None)
    return revisions
