"""The record as it stood at any moment, and what changed between two."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from hark.common.errors import Invalid
from hark.server.accounts.actor import Right
from hark.server.accounts.models import User
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.kinds import get_kind
from hark.server.records.models import (
    Applicability,
    Change,
    Record,
    Revision,
    left_in_force,
    prefetch_citations,
)
from hark.server.records.policy import Acceptance
from hark.server.records.reading.queries import STATUSES
from hark.server.records.reading.refs import by_refs


class Difference(NamedTuple):
    """How one record's force differs between two moments."""

    what: str
    before: Record | None
    after: Record


def position_at(project: Project, moment: datetime | None) -> int:
    """The ledger position of the last change by that moment; without one, of the last of all."""
    changes = project.changes.filter(at__lte=moment) if moment else project.changes.all()
    order = ("-at", "-position") if moment else ("-position",)
    return changes.order_by(*order).values_list("position", flat=True).first() or 0


def as_of(
    access: Access, moment: datetime, *, kind: str = "", status: str = ""
) -> QuerySet[Change]:
    """Each record's last change by then, filtered and ordered as `list_records` would have."""
    access.require(Right.READ)
    changes = _last_changes(access.project, position_at(access.project, moment))
    if kind:
        changes = changes.filter(record__kind=get_kind(kind).name)
    match = STATUSES.get(status, left_in_force())
    changes = changes.filter(match).annotate(created_position=F("record__created_position"))
    return changes.order_by("-created_position")


def changed_between(access: Access, since: datetime, until: datetime | None) -> QuerySet[Change]:
    """The last change of each record whose force, or text in force, differs. Newest first."""
    project = access.project
    access.require(Right.READ)
    if until and until < since:
        raise Invalid("until must not be before since.", field="until")
    start = position_at(project, since)
    held = _last_changes(project, start).filter(left_in_force(), record=OuterRef("record"))
    held_the_same = held.filter(
        shown=OuterRef("shown"), pinned=OuterRef("pinned"), acceptance=OuterRef("acceptance")
    )
    changes = _last_changes(project, position_at(project, until)).filter(position__gt=start)
    changes = changes.filter(
        (left_in_force() & ~Exists(held_the_same)) | (~left_in_force() & Exists(held))
    )
    return changes.annotate(created_position=F("record__created_position")).order_by(
        "-created_position"
    )


def differences(project: Project, changes: Sequence[Change], since: datetime) -> list[Difference]:
    earlier = _last_changes(project, position_at(project, since))
    earlier = earlier.filter(left_in_force(), record__in=[change.record_id for change in changes])
    before = {record.pk: record for record in rewound(project, list(earlier))}
    return [
        Difference(_what(before.get(after.pk), after), before.get(after.pk), after)
        for after in rewound(project, changes)
    ]


def rewound(project: Project, changes: Sequence[Change]) -> list[Record]:
    """The records as those changes left them. They are for showing, and must not be saved."""
    records = project.records.in_bulk([change.record_id for change in changes])
    wanted = {number for change in changes for number in (change.shown, change.pending or 0)}
    citations = prefetch_citations("citations")
    candidates = Revision.objects.filter(record__in=records, number__in=wanted)
    revisions = {
        (each.record_id, each.number): each
        for each in candidates.select_related("author").prefetch_related(citations)
    }
    refs = sorted({change.superseded_by for change in changes} - {""})
    successors = {each.ref: each for each in by_refs(project.records.all(), refs)}
    rejected = [change.record_id for change in changes if change.acceptance == Acceptance.REJECTED]
    rejections = Change.objects.filter(record__in=rejected, verb="rejected")
    reasons = {
        (pk, at): note for pk, at, note in rejections.values_list("record", "judged_at", "note")
    }
    for change in changes:
        record = records[change.record_id]
        record.revision = revisions[record.pk, change.shown]
        record.revision.record = record
        record.pending = revisions[record.pk, change.pending] if change.pending else None
        record.acceptance = change.acceptance
        record.pinned = change.pinned
        record.applicability = change.applicability
        record.done = change.verb == "done" or (record.done and change.verb == "retired")
        record.superseded_by = successors.get(change.superseded_by)
        if record.pending:
            _judge(record.pending, Acceptance.PROPOSED, "", None)
        _judge(record.revision, change.acceptance, change.judged_by, change.judged_at)
        record.revision.verdict_reason = reasons.get((record.pk, change.judged_at), "")
    return [records[change.record_id] for change in changes]


def timeline(project: Project) -> QuerySet[Change]:
    """Each with the `title` of the revision that it acted on."""
    acted_on = Revision.objects.filter(
        record=OuterRef("record"), number=Coalesce(OuterRef("subject"), OuterRef("shown"))
    )
    changes = project.changes.annotate(title=Subquery(acted_on.values("title")))
    return changes.select_related("record__project").order_by("-position", "-pk")


def _judge(revision: Revision, state: str, by: str, at: datetime | None) -> None:
    revision.state = state
    revision.decided_at = at
    revision.decided_by = User(name=by) if by else None
    revision.first_decided_by = ""
    revision.verdict_reason = revision.comment = ""


def _last_changes(project: Project, position: int) -> QuerySet[Change]:
    by_then = Change.objects.filter(position__lte=position)
    later = by_then.filter(record=OuterRef("record"), position__gt=OuterRef("position"))
    return by_then.filter(~Exists(later), project=project)


def _what(before: Record | None, after: Record) -> str:
    if before is None:
        return "added"
    if not after.is_in_force:
        return after.applicability if after.applicability != Applicability.CURRENT else "withdrawn"
    if before.revision.number != after.revision.number:
        return "revised"
    if before.pinned != after.pinned:
        return "pinned" if after.pinned else "unpinned"
    return after.acceptance
