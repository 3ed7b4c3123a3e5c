"""Store what a transition has changed, with all that follows from it, and append its event."""

from hark.server.core.fast import insert, update
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import Gate
from hark.server.projects.actions import note_reach_changed
from hark.server.records import handoff_lines
from hark.server.records.brief_groups import update_brief_group
from hark.server.records.checking import breaches
from hark.server.records.kinds import BRIEFED_RULES, CONSTRAINTS, EXPORTED
from hark.server.records.models import Applicability, Change, Original, Record, Revision
from hark.server.records.search.index import reindex
from hark.server.records.writing.sharing import spread
from hark.server.repos.actions import queue_export

Row = Record | Revision | Original | Change


def save_and_log(
    gate: Gate, action: str, *rows: Row, note: str = "", subject: Revision | None = None
) -> None:
    """Save the rows in the order given, then follow up on those whose force has changed."""
    with_a_new_mark = []
    for row in rows:
        if isinstance(row, Record):
            row.done &= row.applicability == Applicability.RETIRED
            was_marked = row.source_changed
            update_brief_group(row)
            if row.source_changed != was_marked:
                with_a_new_mark.append(row)
        if row._state.adding:
            insert(row)
        else:
            update(row)
    records = [row for row in rows if isinstance(row, Record)]
    revisions = [row for row in rows if isinstance(row, Revision)]
    changed = [record for record in records if record.changed_position == gate.next_position]
    for record in changed:
        is_new = record.created_position == gate.next_position
        reindex(record, is_new=is_new)
        if record.kind in BRIEFED_RULES and (record.revision.checks or not is_new):
            breaches.follow(record)
    for record in records:
        if record.kind == "handoff":
            handoff_lines.follow(record, is_new=record.created_position == gate.next_position)
    for revision in revisions:
        if revision.finishes and revision.evidence:
            queue_export(revision.project)  # given merged evidence, the files say it is done
    if any(revision.checks for revision in revisions):
        enqueue(Task.TRY_CHECKS, revisions[0].project_id)
    if changed:
        project = changed[-1].project
        if not gate.has_queued_export and any(record.kind in EXPORTED for record in changed):
            queue_export(project)
            gate.has_queued_export = True
        has_moved_a_constraint = any(record.kind in CONSTRAINTS for record in changed)
        if has_moved_a_constraint and not gate.has_queued_recheck:
            gate.has_queued_recheck = project.revisions.pending().exists()
            if gate.has_queued_recheck:
                enqueue(Task.CHECK_CONFLICTS, project.pk)
    subject = subject or (revisions[-1] if revisions else None)
    gate.append(action, *rows, *_store_changes(gate, action, records, note, subject))
    if shared := [record for record in changed if record.is_workspace_wide]:
        spread(gate, shared[0].project, shared)
    for record in with_a_new_mark:
        _announce_mark(gate, record)


def note_source_changed(gate: Gate, record: Record, *, has_changed: bool) -> None:
    """Mark a record whose source has changed, although no proposal can say so yet."""
    record.source_changed = has_changed
    record.save(update_fields=["source_changed"])
    gate.append("record.source_changed")
    _announce_mark(gate, record)


def _announce_mark(gate: Gate, record: Record) -> None:
    """Have the hooks fetch the rule again. Its text is the same, so it is no news."""
    note_reach_changed(gate, record.project)
    if not record.source_changed:  # a rejection, for one, must undo an edit of Hark's own files
        queue_export(record.project)


def _store_changes(
    gate: Gate, action: str, records: list[Record], note: str, subject: Revision | None
) -> list[Change]:
    """Store a `Change` for each record. The last was acted on; the others are side effects."""
    *others, acted_on = records
    verbs = {other: _side_effect_on(other) for other in others}
    verbs[acted_on] = action.partition(".")[2]
    changes = [
        Change(
            project_id=record.project_id,
            record=record,
            position=gate.next_position,
            verb=verb,
            by=gate.actor_name,
            note=note if record is acted_on else "",
            cause=gate.cause,
            subject=subject.number if subject and record is acted_on else None,
            shown=record.revision.number,
            pending=record.pending.number if record.pending else None,
            acceptance=record.acceptance,
            applicability=record.applicability,
            superseded_by=record.superseded_by.ref if record.superseded_by else "",
            pinned=record.pinned,
            judged_by=str(record.revision.decided_by or ""),
            judged_at=record.revision.decided_at,
        )
        for record, verb in verbs.items()
    ]
    for change in changes:
        insert(change)
    return changes


def _side_effect_on(record: Record) -> str:
    return "reinstated" if record.applicability == Applicability.CURRENT else record.applicability
