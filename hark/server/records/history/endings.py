"""Who took a record out of force, when, and why."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from hark.server.records.history import past
from hark.server.records.models import Applicability, Change, Record

_ENDED = (Applicability.RETIRED, Applicability.SUPERSEDED)


class Ending(NamedTuple):
    by: str
    at: datetime
    why: str  # of a retirement. A successor has its own reason


def endings_of(records: Sequence[Record]) -> dict[UUID, Ending]:
    """Return, by record, the last ending of those that are retired or superseded."""
    ended = [record for record in records if record.applicability in _ENDED]
    changes = Change.objects.filter(record__in=ended, verb__in=_ENDED).order_by("position")
    return {
        change.record_id: Ending(change.by, change.at, change.why * (change.verb == "retired"))
        for change in past.with_texts(changes)
    }
