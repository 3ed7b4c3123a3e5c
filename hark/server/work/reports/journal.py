"""An agent's single writes, placed in its session."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from django.db import transaction
from django.db.models import Q

from hark.common.errors import Invalid
from hark.server.projects.access import Access
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.reading.queries import find_workspace_rule, get_record
from hark.server.records.writing import edits
from hark.server.records.writing.destination import find_destination, workspace_rules
from hark.server.records.writing.request import Origin, WriteRequest, validate_write
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.writer import save_write
from hark.server.work.models import Session
from hark.server.work.plan import features
from hark.server.work.plan.closing import Proof, checked_refs, close_refs
from hark.server.work.sessions import lifecycle, receipts, sayings
from hark.server.work.sessions.lifecycle import CallInfo


def add_entry(access: Access, entry: edits.Entry, call_info: CallInfo) -> WriteResult:
    if not (entry.kind or entry.revises):
        raise Invalid(f"Send kind, unless revises. It is one of: {', '.join(KINDS)}.", field="kind")
    to = find_destination(access, entry)
    says_nothing = not (entry.content.given() or entry.cleared or entry.except_paths)
    if says_nothing and to.revises and to.revises.kind == "next_up" and not access.actor.is_person:
        return features.toggle(access, to.revises.ref, done=False, evidence=[], call_info=call_info)
    session = None
    if to.is_personal or to.access.project != access.project:
        if entry.content.closes:
            raise Invalid("Only a record of the project closes its items.", field="closes")
        origin = lifecycle.private_origin(access, call_info)
    else:
        session = None if access.actor.is_person else lifecycle.for_writing(access, call_info)
        if session and to.revises and entry.base_revision is None:
            entry = replace(entry, base_revision=_newest_seen(session, to.revises))
        origin = lifecycle.origin(access, session, call_info, call="entry")
    refs = checked_refs(access.project, entry.content.closes)
    entry = replace(entry, content=replace(entry.content, closes=refs))
    request = edits.entry_request(to.access, entry, to.revises, to.tied_to)
    if to.access.project.holds_workspace_rules and access.project.is_ordinary:
        session = lifecycle.for_reading(access, call_info)
    if entry.except_paths and (asked := _already_asked(access, request)):
        return _write_and_note(access, session, lambda: WriteResult(asked, is_repeat=True))
    if refs:
        return _write_and_close(access, request, origin, session)
    return _write(to.access, request, origin, session)


def _already_asked(access: Access, request: WriteRequest) -> Revision | None:
    """Return the exception, pending or rejected, that has these paths and this reason."""
    record = request.revises
    assert record is not None
    standing = Q(pk=record.pending_id)
    if not access.actor.is_person:
        standing |= Q(state=Acceptance.REJECTED, base=record.revision_id)
    alike = record.revisions.filter(standing, change_note=request.change_note).order_by("-number")
    return next((asked for asked in alike if asked.content == request.content), None)


def _write(
    access: Access, request: WriteRequest, origin: Origin, session: Session | None
) -> WriteResult:
    save = partial(save_write, access, validate_write(access, request), origin)
    return _write_and_note(access, session, save) if request.kind.is_rule else save()


def _write_and_note(
    access: Access, session: Session | None, write: Callable[[], WriteResult]
) -> WriteResult:
    """Store a rule together with the fact that this conversation proposed it."""
    if session is None or access.actor.is_person:
        return write()
    with transaction.atomic():
        lifecycle.locked(session)  # before the ledger, in the order that hooks take
        written = write()
        sayings.note_saying(session, written.revision, is_repeat=written.is_repeat)
    return written


def _write_and_close(
    access: Access, request: WriteRequest, origin: Origin, session: Session | None
) -> WriteResult:
    refs = request.content.closes
    validated = validate_write(access, request)
    cited = validated.request.content.evidence
    proof = Proof(cited, validated.findings) if cited else Proof.of_session(session)
    with transaction.atomic():
        written = _write_and_note(access, session, partial(save_write, access, validated, origin))
        closed = close_refs(access, replace(origin, idempotency_key=""), refs, proof)
    return replace(written, closed=closed)


def supersede(
    access: Access,
    name: str,
    content: Content,
    call_info: CallInfo,
    cleared: frozenset[str] = frozenset(),
) -> WriteResult:
    session = lifecycle.for_writing(access, call_info)
    if old := find_workspace_rule(access, name):
        origin = lifecycle.private_origin(access, call_info)
        access = workspace_rules(access)
    else:
        old = get_record(access, name)
        origin = lifecycle.origin(access, session, call_info, call="supersede")
    request = edits.successor(old, edits.inheriting(old, content, cleared))
    return _write(access, request, origin, session)


def _newest_seen(session: Session, record: Record) -> int | None:
    """Return the revision that an agent builds on unless it says: the last that it was shown."""
    seen = receipts.seen_by(session)
    if record.pending and record.pending_id in seen and not record.pending_is_stale:
        return record.pending.number
    if record.revision_id in seen:
        return record.revision.number
    # A change that was rejected has left the text as it was.
    texts = record.revisions.exclude(state=Acceptance.REJECTED, base=record.revision_id)
    return max((n for pk, n in texts.values_list("pk", "number") if pk in seen), default=None)
