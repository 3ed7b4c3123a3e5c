"""The ways a revision's state changes, and what each does to its record.

Callers hold the gate and have checked the actor's rights. Each function appends one event.
"""

from hark.accounts.models import User
from hark.base.errors import Conflict
from hark.jobs.names import Task
from hark.jobs.outbox import enqueue
from hark.ledger.gate import Gate
from hark.lib import clock
from hark.lib.rows import insert
from hark.projects.models import Project
from hark.records.brief_groups import update_brief_group
from hark.records.checking import breaches
from hark.records.kinds import BRIEFED_RULES, CONSTRAINTS, EXPORTED
from hark.records.models import Applicability, Change, Original, Record, Revision, Unjudged
from hark.records.policy import Acceptance
from hark.records.search.index import reindex
from hark.repos.actions import queue_export

Row = Record | Revision | Original | Change


def queue(gate: Gate, revision: Revision, original: Original | None = None) -> None:
    """Make a new revision its record's pending one. Text in force stays in force."""
    record = revision.record
    replaced = _close_pending(record, Unjudged.REPLACED)
    record.pending = revision
    if not record.was_approved:
        _show(record, revision)
        record.applicability = Applicability.CURRENT
    if original:
        original.revision = revision
    _log(gate, "revision.proposed", *replaced, revision, *filter(None, [original]), record)


def approve(
    gate: Gate,
    revision: Revision,
    acceptance: Acceptance,
    *,
    by: User | None = None,
    keep_pending: bool = False,
    replacing: Record | None = None,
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
        record.applicability = Applicability.RETIRED
        record.pinned = False
    else:
        if revision.supersedes_id and not record.was_approved:
            rows += _supersede(gate, Record.objects.get(pk=revision.supersedes_id), revision)
        if replacing:
            rows += _replace(gate, replacing, record)
        _show(record, revision)
        record.applicability = Applicability.CURRENT
    record.changed_position = gate.next_position
    _log(
        gate,
        "record.retired" if revision.retires else f"revision.{acceptance}",
        *rows,
        revision,
        record,
    )


def file_as_history(
    gate: Gate, revision: Revision, *, by: User, successor: Record | None, superseded: bool
) -> None:
    """Accept that an imported rule once held, without putting it in force for an instant."""
    record = revision.record
    _decide(revision, Acceptance.ACCEPTED, by)
    _show(record, revision)
    record.pending = None
    record.pinned = False
    record.superseded_by = successor
    record.applicability = Applicability.SUPERSEDED if superseded else Applicability.RETIRED
    record.changed_position = gate.next_position
    _log(gate, f"record.{record.applicability}", revision, record)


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
            if record.pending and record.pending.retires:  # nothing is left to retire
                rows += _close_pending(record, Unjudged.REPLACED)
            elif record.pending:  # a later proposal outlives the text that it was built on
                _show(record, record.pending)
    _log(gate, "revision.rejected", *rows, revision, record, note=reason)


def lapse(gate: Gate, record: Record) -> None:
    lapsed = _close_pending(record, Unjudged.LAPSED)
    if not record.was_approved and not record.superseded_by_id:
        record.applicability = Applicability.LAPSED
    _log(gate, "revision.lapsed", *lapsed, record)


def pin(gate: Gate, record: Record, *, pinned: bool) -> None:
    record.pinned = pinned
    record.changed_position = gate.next_position
    _log(gate, "record.pinned" if pinned else "record.unpinned", record)


def tie(gate: Gate, record: Record, *, to: Project | None) -> None:
    record.tied_to = to
    _log(gate, "record.tied" if to else "record.untied", record)


def erase(gate: Gate, record: Record, blanked: list[Row], *, reason: str) -> None:
    record.pending = None
    record.pinned = False
    record.applicability = Applicability.ERASED
    record.changed_position = gate.next_position
    _log(gate, "record.erased", *blanked, record, note=reason)


def reinstate(gate: Gate, record: Record) -> None:
    record.applicability = Applicability.CURRENT
    record.superseded_by = None
    record.changed_position = gate.next_position
    _log(gate, "record.reinstated", record)


def undo(gate: Gate, revisions: list[Revision], records: list[Record]) -> None:
    """Log rows that `records.undo` has put back. The last of each is the one that was judged."""
    for record in records:
        record.changed_position = gate.next_position
    _log(gate, "verdict.undone", *revisions, *records)


def _decide(revision: Revision, acceptance: Acceptance, by: User | None) -> None:
    revision.state = acceptance.value
    revision.decided_by = by
    revision.decided_at = clock.now()
    revision.first_decided_by = ""


def _show(record: Record, revision: Revision) -> None:
    record.revision = revision
    record.acceptance = revision.state
    record.accepted_by = revision.decided_by if revision.state == Acceptance.ACCEPTED else None


def _close_pending(record: Record, state: Unjudged) -> list[Row]:
    pending = record.pending
    record.pending = None
    if pending is None:
        return []
    pending.record = record
    pending.state = state.value
    return [pending]


def _supersede(gate: Gate, old: Record, successor: Revision) -> list[Row]:
    by = successor.record
    if old.applicability != Applicability.CURRENT:
        if by.spec.is_rule and old.superseded_by_id != by.pk:
            raise Conflict(f"{old.ref}, which this would supersede, is {old.fate} already.")
        return []
    changed_at = old.revision.decided_at
    if by.spec.is_rule and changed_at and changed_at > successor.created_at:
        raise Conflict(
            f"{old.ref} has been edited since this was proposed in its place. Read it again, "
            "then edit and accept."
        )
    return _replace(gate, old, by)


def _replace(gate: Gate, old: Record, by: Record) -> list[Row]:
    old.applicability = Applicability.SUPERSEDED
    old.superseded_by = by
    by.pinned = by.pinned or old.pinned
    old.pinned = False
    old.changed_position = gate.next_position
    # An unreviewed handoff stays pending, in case its successor is taken back.
    return [*(_close_pending(old, Unjudged.REPLACED) if old.was_approved else []), old]


def _restore_superseded(gate: Gate, record: Record) -> list[Row]:
    superseded = record.superseded.filter(applicability=Applicability.SUPERSEDED)
    restored = [old for old in superseded if old.was_approved or old.pending_id]
    for old in restored:
        old.applicability = Applicability.CURRENT
        old.superseded_by = None
        old.changed_position = gate.next_position
    return [*restored]


def _log(gate: Gate, action: str, *rows: Row, note: str = "") -> None:
    """Save the rows in the order given, then follow up on those whose force has changed."""
    for row in rows:
        if isinstance(row, Record):
            update_brief_group(row)
        if row._state.adding:
            insert(row)
        else:
            row.save()
    changed = [
        row
        for row in rows
        if isinstance(row, Record) and row.changed_position == gate.next_position
    ]
    for record in changed:
        is_new = record.created_position == gate.next_position
        reindex(record, is_new=is_new)
        if record.kind in BRIEFED_RULES and (record.revision.checks or not is_new):
            breaches.follow(record)
    if with_checks := [row for row in rows if isinstance(row, Revision) and row.checks]:
        enqueue(Task.TRY_CHECKS, with_checks[0].project_id)
    if changed:
        project = changed[-1].project
        if not gate.has_queued_export and any(record.kind in EXPORTED for record in changed):
            queue_export(project)
            gate.has_queued_export = True
        has_moved_a_constraint = any(record.kind in CONSTRAINTS for record in changed)
        if has_moved_a_constraint and project.revisions.filter(state=Acceptance.PROPOSED).exists():
            enqueue(Task.CHECK_CONFLICTS, project.pk)
    gate.append(action, *rows, *_note_changes(gate, action, rows, note))


def _note_changes(gate: Gate, action: str, rows: tuple[Row, ...], note: str) -> list[Change]:
    """The last record is the one acted on. Any other has changed as a side effect."""
    *others, acted_on = (row for row in rows if isinstance(row, Record))
    numbers = [row.number for row in rows if isinstance(row, Revision)]
    verbs = {other: _side_effect_on(other) for other in others}
    changes = [
        Change(
            project_id=record.project_id,
            record=record,
            position=gate.next_position,
            verb=verb,
            by=gate.actor_name,
            note=note if record is acted_on else "",
            cause=gate.cause,
            subject=numbers[-1] if numbers and record is acted_on else None,
            shown=record.revision.number,
            pending=record.pending.number if record.pending else None,
            acceptance=record.acceptance,
            applicability=record.applicability,
            superseded_by=record.superseded_by.ref if record.superseded_by else "",
            pinned=record.pinned,
            judged_by=str(record.revision.decided_by or ""),
            judged_at=record.revision.decided_at,
        )
        for record, verb in {**verbs, acted_on: action.partition(".")[2]}.items()
    ]
    for change in changes:
        insert(change)
    return changes


def _side_effect_on(record: Record) -> str:
    return "reinstated" if record.applicability == Applicability.CURRENT else record.applicability
