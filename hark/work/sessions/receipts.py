"""Note what each session was told."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from hark.lib import clock
from hark.lib.rows import insert
from hark.projects.access import Access
from hark.records.models import Record, Revision
from hark.records.reach import reach_of
from hark.work.models import Receipt, Session
from hark.work.sessions import tellings
from hark.work.sessions.lifecycle import CallInfo, for_reading


def leave_receipt(
    session: Session,
    call: str,
    revisions: Iterable[UUID],
    *,
    rules: Iterable[UUID] = (),
    listed: Iterable[UUID] = (),
    commits: Iterable[str] = (),
    characters: int | None = None,
) -> None:
    """`rules` are the records that it told, and `listed` the revisions that it only named."""
    receipt = Receipt(
        session=session,
        call=call,
        revisions=list(dict.fromkeys(map(str, revisions))),
        listed=list(map(str, listed)),
        commits=list(commits),
        characters=characters,
    )
    insert(receipt)
    if not session.was_just_seen:
        Session.objects.filter(pk=session.pk, ending="").update(last_seen_at=clock.now())
    tellings.count(session.project_id, [(rule, call, receipt.at) for rule in rules])


def leave_private_receipt(
    access: Access, session: Session, call: str, revisions: list[UUID]
) -> None:
    if revisions and (memory := access.memory):
        memory.private_receipts.create(session=session, call=call, revisions=[*map(str, revisions)])


def leave_receipt_for(
    access: Access,
    call_info: CallInfo,
    call: str,
    records: list[Record],
    *,
    with_pending: bool = False,
) -> None:
    """For a call that read these records, if it belongs to a session."""
    if session := for_reading(access, call_info):
        within = {each.pk for each in reach_of(access.project).projects}
        records = [each for each in records if each.is_personal or each.project_id in within]
        served = [
            revision
            for record in records
            for revision in (record.revision_id, record.pending_id if with_pending else None)
            if revision
        ]
        if any(record.is_personal for record in records):
            leave_private_receipt(access, session, call, served)
        else:
            rules = [each.pk for each in records if each.spec.is_rule and each.was_approved]
            with transaction.atomic():
                leave_receipt(session, call, served, rules=rules)


def seen_by(session: Session) -> set[UUID]:
    """The revisions that the session was served, or wrote itself."""
    receipts = session.receipts.values_list("revisions", flat=True)
    written = Revision.objects.filter(session_id=session.pk).values_list("pk", flat=True)
    return {UUID(each) for served in receipts for each in served} | set(written)
