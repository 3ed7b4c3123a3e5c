"""Note what each session was told. Nothing else writes `Receipt` and `Told` rows."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from hark.server.core import clock
from hark.server.core.database import repeating_cursor
from hark.server.core.fast import insert_and_read_id
from hark.server.projects.access import as_uuid
from hark.server.records.models import Record, Revision, Verdict
from hark.server.records.policy import APPROVED
from hark.server.records.reach import reach_of
from hark.server.work.models import Moment, Receipt, Session, Told

What = Told.What
# The names that receipts give to calls. Archives hold them, so they do not change.
CALLS = {
    "the prompt hook": Moment.PROMPT,
    "the edit hook": Moment.EDIT,
    "a check's refusal": Moment.REFUSAL,
    "a check at the stop": Moment.STOP,
    "check_change": Moment.CHECK,
    "context_search": Moment.SEARCH,
    "context_read": Moment.READ,
    "news": Moment.NEWS,
    "a hook": Moment.PROMPT,
}
# Plain SQL, because every brief adds some thirty rows.
_ADD = """
    INSERT INTO work_told (receipt_id, record_id, revision_id, what, number, in_full, moment)
    VALUES (%s, %s, %s, %s, %s, %s, %s)
"""


class Telling(NamedTuple):
    """A `Told` row that is yet to be stored."""

    record: UUID
    revision: UUID
    what: str = What.TEXT
    in_full: bool = True
    number: int = 0
    is_for_the_task: bool = False  # of a rule in a brief, as against told to every session

    @classmethod
    def of(cls, record: Record, *, in_full: bool = True) -> "Telling":
        """Return the telling of the text that the record shows."""
        what = What.RULE if record.spec.is_rule and record.is_in_force else What.TEXT
        return cls(record.pk, record.revision_id, what, in_full)

    @classmethod
    def of_warning(cls, handoff: Record, line: int) -> "Telling":
        return cls(handoff.pk, handoff.revision_id, What.WARNING, in_full=False, number=line)

    @classmethod
    def of_proposal(cls, revision: Revision) -> "Telling":
        """Return a telling with a key of its own, so that the rule's acceptance is still news."""
        return cls(revision.record_id, revision.pk, What.PROPOSAL, number=revision.number)

    @classmethod
    def of_verdict(cls, verdict: Verdict) -> "Telling":
        ids = (verdict.revision.record_id, verdict.revision_id)
        return cls(*ids, What.VERDICT, in_full=verdict.awaits_a_revision, number=verdict.position)

    @property
    def key(self) -> str:
        """Return the key that a `common.selection.Item` has for the same thing."""
        if self.what in (What.RULE, What.TEXT):
            return str(self.revision) if self.in_full else f"{self.revision}:named"
        return f"{self.revision}:{self.what}:{self.number}"


def brief_call(mode: str) -> str:
    """Return the name that a receipt gives to a brief. Archives hold it, as they do `CALLS`."""
    return f"{mode} brief"


def leave_receipt(receipt: Receipt, tellings: Iterable[Telling]) -> None:
    """Store a receipt and what it told. Call this in a transaction."""
    insert_and_read_id(receipt)
    is_a_brief = receipt.call.endswith(" brief")
    moment = Moment.BRIEF if is_a_brief else CALLS.get(receipt.call, Moment.LIST)
    rows = [
        (
            receipt.pk,
            record.hex,
            revision.hex,
            str(what),
            number,
            in_full,
            str(Moment.TASK if for_task else moment),
        )
        for record, revision, what, in_full, number, for_task in dict.fromkeys(tellings)
    ]
    if rows:
        with repeating_cursor() as cursor:
            cursor.executemany(_ADD, rows)


def note_call(session: Session, call: str, tellings: Iterable[Telling], **facts: object) -> None:
    """Leave a receipt for a call that is being answered now. `facts` are more of its fields."""
    leave_receipt(Receipt(session=session, call=call, **facts), tellings)
    if not session.was_just_seen:
        Session.objects.filter(pk=session.pk, ending="").update(last_seen_at=clock.now())


def note_reading(session: Session, call: str, records: list[Record], *, with_pending: bool) -> None:
    """Leave a receipt for a call that read these records."""
    within = {project.pk for project in reach_of(session.project).projects}
    tellings = []
    for record in records:
        if record.is_personal or record.project_id in within:
            tellings.append(Telling.of(record, in_full=call != "context_list"))
            if with_pending and record.pending_id:
                tellings.append(Telling(record.pk, record.pending_id))
    with transaction.atomic():
        note_call(session, call, tellings, is_private=any(r.is_personal for r in records))


def note_keys(
    session: Session, moment: str, keys: Sequence[str], at: datetime | None = None
) -> None:
    """Leave a receipt for the items that `common.selection` chose, here or in a hook."""
    call = next((call for call in CALLS if CALLS[call] == moment), "the prompt hook")
    projects = reach_of(session.project).projects
    revisions = Revision.objects.filter(project__in=projects).select_related("record")
    known = revisions.in_bulk(list(filter(None, (as_uuid(key[:36]) for key in keys))))
    tellings = [
        telling_of(known[pk], key[37:]) for key in keys if (pk := as_uuid(key[:36])) in known
    ]
    leave_receipt(Receipt(session=session, call=call, at=at or clock.now()), tellings)


def telling_of(revision: Revision, suffix: str = "") -> Telling:
    """Turn an item's key back into a telling. `suffix` is what follows the revision's id."""
    what, _, number = suffix.partition(":")
    record = revision.record
    if what == What.PROPOSAL:
        return Telling.of_proposal(revision)
    if what in (What.WITHDRAWAL, What.VERDICT, What.WARNING) and number.isdecimal():
        # Whoever is asked for changes may build on the text. No other verdict gives it whole.
        in_full = what == What.VERDICT and record.pending_id == revision.pk
        return Telling(record.pk, revision.pk, what, in_full, int(number[:18]))
    is_a_rule = record.spec.is_rule and revision.state in APPROVED
    return Telling(record.pk, revision.pk, What.RULE if is_a_rule else What.TEXT, not what)


def seen_by(session: Session) -> set[UUID]:
    """Return the revisions that the session was served, or wrote itself."""
    told = Told.objects.of_session(session).exclude(
        what__in=[What.WITHDRAWAL, What.VERDICT, What.WARNING], in_full=False
    )
    written = Revision.objects.filter(session_id=session.pk).values_list("pk", flat=True)
    return {*told.values_list("revision", flat=True), *written}
