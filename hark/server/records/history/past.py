"""The record as it stood at any moment, and what changed between two."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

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
    """Return the ledger position of the last change by that moment, or of the last of all."""
    changes = project.changes.order_by("-position")
    if moment:
        changes = changes.filter(at__lte=moment).order_by("-at", "-position")
    return changes.values_list("position", flat=True).first() or 0


def as_of(
    access: Access, moment: datetime, *, kind: str = "", status: str = ""
) -> QuerySet[Change]:
    """Return each record's last change by then, filtered and ordered as `list_records` does."""
    access.require(Right.READ)
    changes = _last_changes(position_at(access.project, moment)).filter(project=access.project)
    if kind:
        changes = changes.filter(record__kind=get_kind(kind).name)
    return _newest_record_first(changes.filter(STATUSES.get(status, left_in_force())))


def changed_between(access: Access, since: datetime, until: datetime | None) -> QuerySet[Change]:
    """Return the last change of each record whose force, or text in force, differs."""
    project = access.project
    access.require(Right.READ)
    if until and until < since:
        raise Invalid("until must not be before since.", field="until")
    start = position_at(project, since)
    was_in_force = _last_changes(start).filter(left_in_force(), record=OuterRef("record"))
    was_the_same = was_in_force.filter(
        shown=OuterRef("shown"), pinned=OuterRef("pinned"), acceptance=OuterRef("acceptance")
    )
    changes = _last_changes(position_at(project, until)).filter(project=project, position__gt=start)
    is_new_or_changed = left_in_force() & ~Exists(was_the_same)
    has_left_force = ~left_in_force() & Exists(was_in_force)
    return _newest_record_first(changes.filter(is_new_or_changed | has_left_force))


def _newest_record_first(changes: QuerySet[Change]) -> QuerySet[Change]:
    changes = changes.annotate(created_position=F("record__created_position"))
    return changes.order_by("-created_position")


def differences(project: Project, changes: Sequence[Change], since: datetime) -> list[Difference]:
    earlier = _last_changes(position_at(project, since))
    earlier = earlier.filter(left_in_force(), record__in=[change.record_id for change in changes])
    before = {record.pk: record for record in rewound(project, list(earlier))}
    return [
        Difference(_difference_verb(before.get(after.pk), after), before.get(after.pk), after)
        for after in rewound(project, changes)
    ]


def rewound(project: Project, changes: Sequence[Change]) -> list[Record]:
    """Return the records as those changes left them. They are for showing: never save them."""
    records = Record.objects.in_bulk([change.record_id for change in changes])
    numbers = {number for change in changes for number in (change.shown, change.pending or 0)}
    citations = prefetch_citations("citations")
    candidates = Revision.objects.filter(record__in=records, number__in=numbers)
    revisions = {
        (revision.record_id, revision.number): revision
        for revision in candidates.select_related("author").prefetch_related(citations)
    }
    refs = sorted({change.superseded_by for change in changes} - {""})
    successors = {record.ref: record for record in by_refs(project.records.all(), refs)}
    rejected = [change.record_id for change in changes if change.acceptance == Acceptance.REJECTED]
    rejections = Change.objects.filter(record__in=rejected, verb="rejected")
    reasons = {
        (pk, at): note for pk, at, note in rejections.values_list("record", "judged_at", "note")
    }
    for change in changes:
        record = records[change.record_id]
        record.project = project
        record.revision = revisions[record.pk, change.shown]
        record.revision.record = record
        record.pending = revisions[record.pk, change.pending] if change.pending else None
        record.acceptance = change.acceptance
        record.pinned = change.pinned
        record.applicability = change.applicability
        record.done = change.verb == "done" or (record.done and change.verb == "retired")
        record.superseded_by = successors.get(change.superseded_by)
        if record.pending:
            _rewind_verdict(record.pending, Acceptance.PROPOSED, "", None)
        _rewind_verdict(record.revision, change.acceptance, change.judged_by, change.judged_at)
        record.revision.verdict_reason = reasons.get((record.pk, change.judged_at), "")
    return [records[change.record_id] for change in changes]


def with_texts(changes: QuerySet[Change]) -> QuerySet[Any]:
    """Give each change the `title`, note (`why`) and `finishes` of the revision acted on."""
    acted_on = Revision.objects.filter(
        record=OuterRef("record"), number=Coalesce(OuterRef("subject"), OuterRef("shown"))
    )
    columns = {"title": "title", "why": "change_note", "finishes": "finishes"}
    return changes.annotate(**{name: Subquery(acted_on.values(columns[name])) for name in columns})


def _rewind_verdict(revision: Revision, state: str, by: str, at: datetime | None) -> None:
    revision.set_verdict(state, User(name=by) if by else None, at)
    revision.verdict_reason = revision.comment = ""


def _last_changes(position: int) -> QuerySet[Change]:
    by_then = Change.objects.filter(position__lte=position)
    later = by_then.filter(record=OuterRef("record"), position__gt=OuterRef("position"))
    return by_then.filter(~Exists(later))


def _difference_verb(before: Record | None, after: Record) -> str:
    if before is None:
        return "added"
    if not after.is_in_force:
        return after.applicability if after.applicability != Applicability.CURRENT else "withdrawn"
    if before.revision.number != after.revision.number:
        return "revised"
    if before.pinned != after.pinned:
        return "pinned" if after.pinned else "unpinned"
    return after.acceptance
