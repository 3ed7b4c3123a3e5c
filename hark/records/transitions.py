"""The ways a revision's state changes, and what each does to its record.

Callers hold the gate and have checked the actor's rights. Each function appends one event.
"""

from hark import clock
from hark.accounts.models import User
from hark.errors import Conflict
from hark.jobs.outbox import enqueue
from hark.ledger.gate import Gate
from hark.records.index import reindex
from hark.records.kinds import CONSTRAINTS
from hark.records.models import Applicability, Record, Revision, Unjudged
from hark.records.policy import Acceptance
from hark.repos.actions import queue_export

Row = Record | Revision


def queue(gate: Gate, revision: Revision) -> None:
    """Make a new revision its record's pending one. Text in force stays in force."""
    record = revision.record
    replaced = _close_pending(record, Unjudged.REPLACED)
    record.pending = revision
    if not record.was_approved:
        _show(record, revision)
        record.applicability = Applicability.CURRENT
    _log(gate, "revision.proposed", *replaced, revision, record)


def approve(
    gate: Gate,
    revision: Revision,
    acceptance: Acceptance,
    *,
    by: User | None = None,
    keep_pending: bool = False,
) -> None:
    """Give a revision its effect: its text in force, or its record retired."""
    record = revision.record
    rows: list[Row] = []
    if record.pending_id == revision.pk:
        record.pending = None
    elif not keep_pending:
        rows += _close_pending(record, Unjudged.REPLACED)
    _decide(revision, acceptance, by)
    if revision.retires:
        record.applicability, record.pinned = Applicability.RETIRED, False
    else:
        if revision.supersedes_id and not record.was_approved:
            rows += _supersede(gate, Record.objects.get(pk=revision.supersedes_id), revision)
        _show(record, revision)
        record.applicability = Applicability.CURRENT
    record.changed_position = gate.next_position
    _log(gate, f"revision.{acceptance}", *rows, revision, record)


def reject(gate: Gate, revision: Revision, *, by: User, reason: str) -> None:
    """Refuse a pending revision, or take back one that took effect without a person."""
    record = revision.record
    rows: list[Row] = []
    _decide(revision, Acceptance.REJECTED, by)
    revision.verdict_reason = reason
    if record.pending_id == revision.pk:
        record.pending = None
        if not record.was_approved:
            _show(record, revision)
    else:
        _show(record, revision.base or revision)
        record.changed_position = gate.next_position
        if not record.was_approved:
            rows += _restore_superseded(gate, record)
            # A later proposal outlives the text that it was built on.
            if record.pending:
                _show(record, record.pending)
    _log(gate, "revision.rejected", *rows, revision, record)


def lapse(gate: Gate, record: Record) -> None:
    lapsed = _close_pending(record, Unjudged.LAPSED)
    if not record.was_approved and not record.superseded_by_id:
        record.applicability = Applicability.LAPSED
    _log(gate, "revision.lapsed", *lapsed, record)


def pin(gate: Gate, record: Record, *, pinned: bool) -> None:
    record.pinned = pinned
    record.changed_position = gate.next_position
    _log(gate, "record.pinned" if pinned else "record.unpinned", record)


def _decide(revision: Revision, acceptance: Acceptance, by: User | None) -> None:
    revision.state, revision.decided_by, revision.decided_at = acceptance.value, by, clock.now()


def _show(record: Record, revision: Revision) -> None:
    record.revision, record.acceptance = revision, revision.state
    record.accepted_by = revision.decided_by if revision.state == Acceptance.ACCEPTED else None


def _close_pending(record: Record, state: Unjudged) -> list[Row]:
    pending, record.pending = record.pending, None
    if pending is None:
        return []
    pending.record, pending.state = record, state.value
    return [pending]


def _supersede(gate: Gate, old: Record, successor: Revision) -> list[Row]:
    by = successor.record
    if old.applicability != Applicability.CURRENT:
        if by.spec.is_rule:
            raise Conflict(f"{old.ref}, which this would supersede, is {old.applicability}.")
        return []
    changed_at = old.revision.decided_at
    if by.spec.is_rule and changed_at and changed_at > successor.created_at:
        raise Conflict(
            f"{old.ref} has been edited since this was proposed in its place. Read it again, "
            "then edit and accept."
        )
    old.applicability, old.superseded_by = Applicability.SUPERSEDED, by
    by.pinned, old.pinned = old.pinned, False
    old.changed_position = gate.next_position
    # An unreviewed handoff stays pending, in case its successor is taken back.
    return [*(_close_pending(old, Unjudged.REPLACED) if old.was_approved else []), old]


def _restore_superseded(gate: Gate, record: Record) -> list[Row]:
    restored = [old for old in record.superseded.all() if old.was_approved or old.pending_id]
    for old in restored:
        old.applicability, old.superseded_by = Applicability.CURRENT, None
        old.changed_position = gate.next_position
    return [*restored]


def _log(gate: Gate, action: str, *rows: Row) -> None:
    """Save the rows in the order given, then follow up on those whose force has changed."""
    for row in rows:
        row.save(force_insert=row._state.adding)
    changed = [
        row
        for row in rows
        if isinstance(row, Record) and row.changed_position == gate.next_position
    ]
    for record in changed:
        reindex(record)
    if changed:
        project = changed[-1].project
        queue_export(project)
        pending = project.revisions.filter(state=Acceptance.PROPOSED)
        if any(record.kind in CONSTRAINTS for record in changed) and pending.exists():
            enqueue("records.check_conflicts", project.pk)
    gate.append(action, *rows)
