"""What reviewers have said of a record's revisions, and of proposals that are close to another."""

from collections.abc import Sequence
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
from hark.server.records.models.revision import RevisionQuerySet
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.present import acceptance_of, label

MAX_COMPARED = 200  # of the newest rejections
MIN_LIKENESS = 0.5  # the share of two texts' words that they have in common
MAX_ALIKE = 2
COMMENT = 600  # characters
MAX_THREAD_REMARKS = 20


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
    """Present a verdict. At strict trust, leave out a title that nobody has accepted."""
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


def remarks_on(revisions: RevisionQuerySet) -> list[Remark]:
    """Return the remarks, oldest first. A revision may have been sent back, then rejected."""
    requests = Change.objects.filter(
        record=OuterRef("record"), subject=OuterRef("number"), verb=Verdict.Kind.CHANGES_REQUESTED
    ).order_by("-position")
    remarked: QuerySet[Revision] = revisions.remarked_on()
    annotated = remarked.annotate(
        asked_by=Subquery(requests.values("by")[:1]), asked_at=Subquery(requests.values("at")[:1])
    )
    remarks = []
    for revision in annotated.select_related("record__project", "decided_by").order_by("number"):
        judged = (revision.first_decided_by or str(revision.decided_by), revision.decided_at)
        if revision.requested_changes:
            asked = (revision.asked_by or "", revision.asked_at, revision.comment)
            remarks.append(Remark(revision, Verdict.Kind.CHANGES_REQUESTED, *asked))
        if revision.answer:
            remarks.append(Remark(revision, Verdict.Kind.ANSWERED, *judged, revision.answer))
        if revision.state == Acceptance.REJECTED:
            remarks.append(
                Remark(revision, Verdict.Kind.REJECTED, *judged, revision.verdict_reason)
            )
    return remarks


def thread_of(record: Record) -> list[Revision | Remark]:
    """Return the newest revisions that drew a remark or followed one, with those remarks."""
    if record.is_erased:
        return []
    remarked = record.revisions.remarked_on()
    numbers = list(
        remarked.order_by("-number").values_list("number", flat=True)[:MAX_THREAD_REMARKS]
    )
    if not numbers:
        return []
    shown = {record.revision.number, *numbers, *(number + 1 for number in numbers)}
    revisions = record.revisions.filter(number__in=shown)
    remarks = remarks_on(revisions)
    thread: list[Revision | Remark] = []
    for revision in revisions.select_related("author", "decided_by").order_by("number"):
        if not (revision.finishes and revision.comment):  # an answer is shown as a remark
            thread.append(revision)
        thread += [remark for remark in remarks if remark.revision == revision]
    return thread


def attach_remarks(revisions: list[Revision]) -> None:
    """Give each proposal the remarks on its earlier tries, and on proposals that are like it."""
    retried = [
        revision.record_id for revision in revisions if revision.number > 1 or revision.comment
    ]
    turned_down = Revision.objects.turned_down()
    remarks = remarks_on(turned_down.filter(record__in=retried)) if retried else []
    rejections = {revision.project_id: Rejections(revision.project_id) for revision in revisions}
    for revision in revisions:
        since = revision.record.revision.number if revision.record.was_approved else 0
        revision.remarks = [
            remark
            for remark in remarks
            if remark.revision.record_id == revision.record_id
            and since < remark.revision.number <= revision.number
        ]
        revision.alike = rejections[revision.project_id].close_to(revision)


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
        own_words = _words(revision.title, revision.directive) if self._texts else ()
        scores = {
            pk: max(map(_likeness, own_words, words))
            for pk, other, words in self._texts
            if other != record.pk
        }
        close = sorted(
            (pk for pk in scores if scores[pk] >= MIN_LIKENESS), key=lambda pk: -scores[pk]
        )
        if not close:
            return []
        remarks = remarks_on(Revision.objects.filter(pk__in=close[:MAX_ALIKE]))
        last_remarks = {remark.revision.pk: remark for remark in remarks}
        return list(last_remarks.values())


def likeness_of(one: Revision, other: Revision) -> float:
    """Return the share of their words that two revisions have in common."""
    words = (_words(revision.title, revision.directive) for revision in (one, other))
    return max(map(_likeness, *words))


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
    turned_down = Revision.objects.filter(is_sent_back | is_rejected, record__revision=F("pk"))
    newest = turned_down.exclude(record__kind="handoff").order_by("-created_at")
    return newest.values_list("pk", "record", "title", "directive")[:MAX_COMPARED]
