"""Where a record stands now, in the one word that a page or a mail shows beside it."""

from hark.server.records.kinds import KindClass
from hark.server.records.models import Applicability, Record
from hark.server.records.policy import Acceptance
from hark.server.records.reading.present import label

_NEED_NO_REVIEW = ("handoff", "spark")


def status_of(record: Record) -> str:
    """Return the word, or nothing where there is nothing to say. Agents get `label` instead."""
    if record.applicability != Applicability.CURRENT:
        return "Done" if record.done else record.applicability.capitalize()
    if record.is_reported_done:
        return "Reported done"
    if record.acceptance == Acceptance.PROPOSED and record.kind in _NEED_NO_REVIEW:
        return "Draft" if record.revision.is_draft else ""
    if record.acceptance == Acceptance.ACCEPTED and record.spec.plan_list:
        return "Open"
    if record.acceptance == Acceptance.ACCEPTED and record.spec.kind_class is KindClass.PLAN:
        return ""
    return label(record)
