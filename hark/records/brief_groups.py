"""Where a brief looks for a record, and how many stand there. Both keep a brief's cost flat."""

import re
from collections import Counter
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet

from hark.lib.compiled_queries import Slot, prepared
from hark.records.kinds import STANDING_RULES
from hark.records.models import Applicability, Record, Tally
from hark.records.policy import Acceptance
from hark.records.visibility import UNREVIEWED_KINDS

RULE, DRAFT = "rule", "draft"  # any other shelf has the name of its kind
_WORKED = re.compile(r"(?is)(?:worked|works|succe)(?!.*\b(?:but|fail|until|broke))")
_ADD = """
    INSERT INTO records_tally (project_id, shelf, acceptance, records) VALUES (%s, %s, %s, %s)
    ON CONFLICT (project_id, shelf, acceptance)
    DO UPDATE SET records = records_tally.records + excluded.records
"""

Place = tuple[str, str]  # a shelf and an acceptance


def place(record: Record) -> Place:
    """Set the record's shelf from how it stands. No brief tells of one without."""
    revision, is_pending = record.revision, record.acceptance == Acceptance.PROPOSED
    is_shown = record.was_approved or (is_pending and record.kind in UNREVIEWED_KINDS)
    if not is_shown or record.applicability != Applicability.CURRENT:
        record.shelf = ""
    elif record.acceptance == Acceptance.OBSERVED or (
        record.kind == "attempt" and _WORKED.match(revision.outcome)
    ):
        record.shelf = ""  # the one is told as its commit, and the other warns of nothing
    elif is_pending and revision.is_draft:
        record.shelf = DRAFT
    else:
        record.shelf = RULE if record.kind in STANDING_RULES else record.kind
    record.branch = revision.branch if record.kind == "handoff" else ""
    return record.shelf, str(record.acceptance)


def reshelve(record: Record) -> None:
    """Call with the gate open, just before the record is saved."""
    moves = Counter([place(record)])
    if not record._state.adding:
        moves.subtract(_stored_place(record=record.pk))
    add_to_tallies(record.project_id, moves)


def add_to_tallies(project_id: UUID, moves: Counter[Place]) -> None:
    rows = [
        (project_id.hex, *where, step) for where, step in sorted(moves.items()) if where[0] and step
    ]
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(_ADD, rows)


@prepared
def tallies(project: Slot) -> QuerySet[Tally, tuple[str, str, int]]:
    return Tally.objects.filter(project=project).values_list("shelf", "acceptance", "records")


@prepared
def _stored_place(record: Slot) -> QuerySet[Record, Place]:
    return Record.objects.filter(pk=record).values_list("shelf", "acceptance")
