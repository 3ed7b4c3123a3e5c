"""An agent's single writes, placed in its session."""

from dataclasses import replace

from hark.accounts.actor import Actor
from hark.projects.models import Project
from hark.records.fields import Content
from hark.records.models import Record
from hark.records.reading.queries import get_record
from hark.records.writing import edits, personal
from hark.records.writing.result import WriteResult
from hark.records.writing.writer import write_record
from hark.work.models import Session
from hark.work.sessions import lifecycle, receipts
from hark.work.sessions.lifecycle import CallInfo


def add_entry(
    actor: Actor, project: Project, entry: edits.Entry, call_info: CallInfo
) -> WriteResult:
    if personal.is_meant_for_memory(actor, project, entry):
        return personal.remember(actor, project, entry, retry_key=call_info.idempotency_key)
    session = None if actor.is_person else lifecycle.for_writing(actor, project, call_info)
    if session and entry.revises and entry.base_revision is None:
        record = get_record(actor, project, entry.revises)
        entry = replace(entry, base_revision=_newest_seen(session, record))
    origin = lifecycle.origin(actor, project, session, call_info, call="entry")
    return write_record(actor, project, edits.entry_request(actor, project, entry), origin)


def supersede(
    actor: Actor, project: Project, name: str, content: Content, call_info: CallInfo
) -> WriteResult:
    session = lifecycle.for_writing(actor, project, call_info)
    old = get_record(actor, project, name)
    origin = lifecycle.origin(actor, project, session, call_info, call="supersede")
    return write_record(
        actor, project, edits.successor(old, edits.with_scope_of(old, content)), origin
    )


def _newest_seen(session: Session, record: Record) -> int | None:
    """The revision that an agent builds on when it does not say: the last that it was shown."""
    seen = receipts.seen_by(session)
    if record.pending and record.pending_id in seen and not record.pending_is_stale:
        return record.pending.number
    if record.revision_id in seen:
        return record.revision.number
    numbers = [number for pk, number in record.revisions.values_list("pk", "number") if pk in seen]
    return max(numbers, default=None)
