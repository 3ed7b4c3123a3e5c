"""The ways a revision's state changes, and what each does to its record.

Callers hold the gate and have checked the actor's rights. Each function appends one event.
"""

from django.db.models import Q

from hark.common.errors import Conflict
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.core.ledger.gate import Gate
from hark.server.projects.models import Project
from hark.server.records.kinds import STEPS
from hark.server.records.models import Applicability, Original, Record, Revision, Unjudged
from hark.server.records.policy import Acceptance
from hark.server.records.writing.saving import Row, save_and_log
from hark.server.records.writing.shown import Seen, steps_judged_with


def queue(gate: Gate, revision: Revision, original: Original | None = None) -> None:
    """Make a new revision its record's pending one. Text in force stays in force."""
    record = revision.record
    replaced = _close_pending(record, Unjudged.REPLACED)
    record.pending = revision
    if not record.was_approved:
        _set_shown(record, revision)
        record.applicability = Applicability.CURRENT
    if original:
        original.revision = revision
    save_and_log(gate, "revision.proposed", *replaced, revision, *filter(None, [original]), record)


def accept(
    gate: Gate,
    revision: Revision,
    seen: Seen,
    *,
    keep_pending: bool = False,
    replacing: Record | None = None,
) -> None:
    """Give effect, in a person's name, to the revision that they saw or to one that they wrote."""
    _take_effect(gate, revision, Acceptance.ACCEPTED, seen.by, keep_pending, replacing)


def approve(gate: Gate, revision: Revision, acceptance: Acceptance) -> None:
    """Give effect to a revision that needs no person."""
    _take_effect(gate, revision, acceptance, None)


def _take_effect(
    gate: Gate,
    revision: Revision,
    acceptance: Acceptance,
    by: User | None,
    keep_pending: bool = False,
    replacing: Record | None = None,
) -> None:
    """Put the revision's text in force, or retire its record."""
    record = revision.record
    rows: list[Row] = []
    if record.pending_id == revision.pk:
        record.pending = None
    elif not keep_pending:
        rows += _close_pending(record, Unjudged.REPLACED)
    revision.set_verdict(acceptance, by, clock.now())
    if revision.retires:
        if not record.was_approved:
            _set_shown(record, revision)
        record.applicability = Applicability.RETIRED
        record.done = revision.finishes
        record.pinned = False
        action = "record.done" if revision.finishes else "record.retired"
    else:
        if revision.supersedes_id and not record.was_approved:
            rows += _supersede(gate, Record.objects.get(pk=revision.supersedes_id), revision)
        if replacing:
            rows += _replace(gate, replacing, record)
        _set_shown(record, revision)
        record.applicability = Applicability.CURRENT
        action = f"revision.{acceptance}"
    record.changed_position = gate.next_position
    save_and_log(gate, action, *rows, revision, record)
    with gate.following_up():
        if revision.finishes and record.kind == "next_up":
            _withdraw_twins(gate, record)
        for step in _steps_to_judge(record):
            if revision.retires:
                withdraw(gate, step.record)
            else:
                _take_effect(gate, step, acceptance, by)


def file_as_history(
    gate: Gate, revision: Revision, seen: Seen, *, successor: Record | None, superseded: bool
) -> None:
    """Accept that an imported rule once held, without putting it in force for an instant."""
    record = revision.record
    revision.set_verdict(Acceptance.ACCEPTED, seen.by, clock.now())
    _set_shown(record, revision)
    record.pending = None
    record.pinned = False
    record.superseded_by = successor
    record.applicability = Applicability.SUPERSEDED if superseded else Applicability.RETIRED
    record.changed_position = gate.next_position
    save_and_log(gate, f"record.{record.applicability}", revision, record)


def reject(gate: Gate, revision: Revision, *, by: User, reason: str) -> None:
    """Refuse a pending revision, or take back one that took effect without a person."""
    record = revision.record
    rows: list[Row] = []
    displaced = None
    revision.set_verdict(Acceptance.REJECTED, by, clock.now())
    revision.verdict_reason = reason
    if record.pending_id == revision.pk:
        record.pending = displaced = _reopen_displaced(revision) if revision.finishes else None
        if not record.was_approved:
            _set_shown(record, displaced or revision)
    else:
        _set_shown(record, revision.base or revision)
        record.changed_position = gate.next_position
        if not record.was_approved:
            rows += _restore_superseded(gate, record)
            if record.pending and record.pending.retires:  # nothing is left to retire
                rows += _close_pending(record, Unjudged.REPLACED)
            elif record.pending:  # a later proposal outlives the text that it was built on
                _set_shown(record, record.pending)
    rows += [revision, *filter(None, [displaced]), record]
    save_and_log(gate, "revision.rejected", *rows, note=reason, subject=revision)
    with gate.following_up():
        for step in _steps_to_judge(record):
            reject(gate, step, by=by, reason=reason)


def request_changes(gate: Gate, revision: Revision, *, comment: str) -> None:
    """Send a revision back. It stays pending, but no longer waits on a reviewer."""
    revision.comment = comment
    revision.set_urgency()
    save_and_log(gate, "revision.changes_requested", revision, revision.record, note=comment)


def take_back(gate: Gate, report: Revision) -> None:
    """Withdraw a report that an item is done, and restore the proposal that it displaced."""
    record = report.record
    rows = _close_pending(record, Unjudged.WITHDRAWN)
    if displaced := _reopen_displaced(report):
        record.pending = displaced
        rows.append(displaced)
        if not record.was_approved:
            _set_shown(record, displaced)
    save_and_log(gate, "revision.withdrawn", *rows, record, subject=report)


def withdraw(gate: Gate, record: Record) -> None:
    """End a record that only ever was a proposal."""
    withdrawn = _close_pending(record, Unjudged.WITHDRAWN)
    record.applicability = Applicability.WITHDRAWN
    save_and_log(gate, "record.withdrawn", *withdrawn, record)


def lapse(gate: Gate, record: Record) -> None:
    lapsed = _close_pending(record, Unjudged.LAPSED)
    if not record.was_approved and not record.superseded_by_id:
        record.applicability = Applicability.LAPSED
    save_and_log(gate, "revision.lapsed", *lapsed, record)


def pin(gate: Gate, record: Record, *, pinned: bool) -> None:
    record.pinned = pinned
    record.changed_position = gate.next_position
    save_and_log(gate, "record.pinned" if pinned else "record.unpinned", record)


def tie(gate: Gate, record: Record, *, to: Project | None) -> None:
    record.tied_to = to
    save_and_log(gate, "record.tied" if to else "record.untied", record)


def erase(gate: Gate, record: Record, blanked: list[Row], *, reason: str) -> None:
    record.pending = None
    record.pinned = False
    record.applicability = Applicability.ERASED
    record.changed_position = gate.next_position
    save_and_log(gate, "record.erased", *blanked, record, note=reason)


def redact(gate: Gate, record: Record, rewritten: list[Row]) -> None:
    """Log rows from which a secret has gone. The record stands as it did."""
    if record.was_approved:
        record.changed_position = gate.next_position
    save_and_log(gate, "record.redacted", *rewritten, record)


def reinstate(gate: Gate, record: Record) -> None:
    record.applicability = Applicability.CURRENT
    record.superseded_by = None
    record.changed_position = gate.next_position
    save_and_log(gate, "record.reinstated", record)


def undo(gate: Gate, revisions: list[Revision], records: list[Record]) -> None:
    """Log rows that `review.undo` has put back. The last of each is the one that was judged."""
    for record in records:
        record.changed_position = gate.next_position
    save_and_log(gate, "verdict.undone", *revisions, *records)


def _steps_to_judge(feature: Record) -> list[Revision]:
    """Return a feature's proposed steps, unless a revision of the feature is still pending."""
    return [] if feature.pending_id else steps_judged_with(feature)


def _withdraw_twins(gate: Gate, step: Record) -> None:
    """Withdraw proposals of a finished step, since accepting one would bring it back."""
    twins = Record.objects.filter(
        project=step.project_id,
        step_key=step.step_key,
        step_key__gt="",
        kind__in=STEPS,
        feature=None,
        acceptance=Acceptance.PROPOSED,
        applicability=Applicability.CURRENT,
    )
    for twin in twins:
        withdraw(gate, twin)


def _reopen_displaced(report: Revision) -> Revision | None:
    """Reopen and return the proposal that was pending when the item was first reported done."""
    record = report.record
    reports = record.revisions.filter(finishes=True).values("number")
    earlier = record.changes.filter(Q(pending=None) | ~Q(pending__in=reports))
    number = earlier.order_by("-position").values_list("pending", flat=True).first()
    displaced = record.revisions.filter(number=number or 0, state=Unjudged.REPLACED).first()
    if displaced:
        displaced.state = Acceptance.PROPOSED.value
    return displaced


def _set_shown(record: Record, revision: Revision) -> None:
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
