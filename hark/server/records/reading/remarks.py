"""What reviewers have said of a record's revisions, and of proposals that are close to another."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NotRequired
from uuid import UUID

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from typing_extensions import TypedDict

from hark.common.text.sentences import cut_at_a_word
from hark.common.text.words import terms
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records.models import Change, Record, Remark, Revision, Urgency, Verdict
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.present import acceptance_of, label

COMPARED = 200  # of the newest rejections
CLOSE = 0.5  # the share of two texts' words that they have in common
MOST_ALIKE = 2
COMMENT = 600
THREAD = 20
TURNED_DOWN = Q(Q(state=Acceptance.REJECTED) | Q(comment__gt=""), retires=False)


class VerdictJSON(TypedDict):
    ref: str
    title: NotRequired[str]
    verdict: str
    comment: NotRequired[str]
    by: str
    acceptance: str
    label: str
    note: NotRequired[str]


def verdict_json(project: Project, said: Remark | Verdict, *, limit: int = COMMENT) -> VerdictJSON:
    """At strict trust, it leaves out the title of what nobody has accepted."""
    revision = said.revision
    record = revision.record
    value = VerdictJSON(
        ref=record.ref,
        verdict=str(said.kind),
        by=cut_at_a_word(said.by, 40),
        acceptance=acceptance_of(revision),
        label=label(record, revision),
    )
    if revision.state in APPROVED or project.shows_unreviewed:
        value["title"] = cut_at_a_word(revision.title, 120)
    if said.comment:
        value["comment"] = cut_at_a_word(said.comment, limit)
    if said.kind == Verdict.Kind.REJECTED and revision.finishes:
        value["note"] = "What was rejected is the report that it is done."
    elif said.kind == Verdict.Kind.REJECTED and revision.base_id:
        value["note"] = "What was rejected is a change to it."
    return value


def remarks_on(revisions: QuerySet[Revision]) -> list[Remark]:
    """Oldest first. One revision may have been sent back, and later rejected."""
    asking = Change.objects.filter(
        record=OuterRef("record"), subject=OuterRef("number"), verb=Verdict.Kind.CHANGES_REQUESTED
    ).order_by("-position")
    said = revisions.filter(Q(state=Acceptance.REJECTED) | Q(comment__gt="")).annotate(
        asked_by=Subquery(asking.values("by")[:1]), asked_at=Subquery(asking.values("at")[:1])
    )
    remarks = []
    for each in said.select_related("record__project", "decided_by").order_by("number"):
        judged = (each.first_decided_by or str(each.decided_by), each.decided_at)
        if each.requested_changes:
            asked = (each.asked_by or "", each.asked_at)
            remarks.append(Remark(each, Verdict.Kind.CHANGES_REQUESTED, *asked, each.comment))
        if each.answer:
            remarks.append(Remark(each, Verdict.Kind.ANSWERED, *judged, each.answer))
        if each.state == Acceptance.REJECTED:
            remarks.append(Remark(each, Verdict.Kind.REJECTED, *judged, each.verdict_reason))
    return remarks


def thread_of(record: Record) -> list[Revision | Remark]:
    """Each revision that drew a remark or followed one, with those remarks. The newest few."""
    if record.is_erased:
        return []
    remarked = record.revisions.filter(Q(state=Acceptance.REJECTED) | Q(comment__gt=""))
    numbers = list(remarked.order_by("-number").values_list("number", flat=True)[:THREAD])
    if not numbers:
        return []
    shown = {record.revision.number, *numbers, *(number + 1 for number in numbers)}
    revisions = record.revisions.filter(number__in=shown)
    remarks = remarks_on(revisions)
    thread: list[Revision | Remark] = []
    for revision in revisions.select_related("author", "decided_by").order_by("number"):
        thread += [] if revision.finishes and revision.comment else [revision]
        thread += [each for each in remarks if each.revision == revision]
    return thread


def with_remarks(revisions: list[Revision]) -> list[Revision]:
    """Give each proposal what was said of it since its record's text in force, and of its like."""
    again = [each.record_id for each in revisions if each.number > 1 or each.comment]
    remarks = remarks_on(Revision.objects.filter(TURNED_DOWN, record__in=again)) if again else []
    rejections = {each.project_id: Rejections(each.project_id) for each in revisions}
    for each in revisions:
        since = each.record.revision.number if each.record.was_approved else 0
        each.remarks = [
            remark
            for remark in remarks
            if remark.revision.record_id == each.record_id
            and since < remark.revision.number <= each.number
        ]
        each.alike = rejections[each.project_id].close_to(each)
    return revisions


class Rejections:
    """A project's newest proposals that were rejected or sent back, read once for many texts."""

    def __init__(self, project_id: UUID) -> None:
        self.project_id = project_id

    @cached_property
    def _texts(self) -> list[tuple[UUID, UUID, Sequence[frozenset[str]]]]:
        rows = _turned_down(project=self.project_id)
        return [(pk, record, _words(title, directive)) for pk, record, title, directive in rows]

    def close_to(self, revision: Revision) -> list[Remark]:
        record = revision.record
        if revision.retires or record.kind == "handoff" or revision.state == Acceptance.ACCEPTED:
            return []
        own = _words(revision.title, revision.directive) if self._texts else ()
        scores = {
            pk: max(map(_likeness, own, words))
            for pk, other, words in self._texts
            if other != record.pk
        }
        close = sorted((pk for pk in scores if scores[pk] >= CLOSE), key=lambda pk: -scores[pk])
        if not close:
            return []
        return _last_of_each(remarks_on(Revision.objects.filter(pk__in=close[:MOST_ALIKE])))


def _last_of_each(remarks: Iterable[Remark]) -> list[Remark]:
    return list({each.revision.pk: each for each in remarks}.values())


@lru_cache(maxsize=4096)
def _words(title: str, directive: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(terms(title)), frozenset(terms(f"{title}\n{directive}"))


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return 2 * shared / (len(one) + len(other)) if shared > 1 or (shared and one == other) else 0


@compiled_query
def _turned_down(project: Param) -> QuerySet[Revision, tuple[UUID, UUID, str, str]]:
    is_sent_back = Q(project=project, state=Acceptance.PROPOSED, urgency=Urgency.WITH_AUTHOR)
    is_rejected = Q(project=project, state=Acceptance.REJECTED)
    whole = Revision.objects.filter(is_sent_back | is_rejected, record__revision=F("pk"))
    newest = whole.exclude(record__kind="handoff").order_by("-created_at")
    return newest.values_list("pk", "record", "title", "directive")[:COMPARED]
