"""Remove a record's text from everywhere that Hark keeps it. The ledger shows that it happened."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Q, QuerySet

from hark.accounts.actor import Actor, Right
from hark.base import limits
from hark.base.errors import Conflict
from hark.jobs.names import Task
from hark.jobs.outbox import enqueue, is_queued
from hark.ledger.models import digest
from hark.projects.access import access_to
from hark.projects.models import Project
from hark.records import visibility
from hark.records.fields import Content
from hark.records.models import (
    ERASED_TITLE,
    CheckTrial,
    Citation,
    Original,
    Record,
    Revision,
    StaleRule,
    Statement,
    Unjudged,
    WordCount,
    new_salt,
)
from hark.records.policy import Acceptance
from hark.records.reading.queries import ERASED
from hark.records.writing import transitions
from hark.text.plain import ELLIPSIS
from hark.text.secrets import scrub

TELLING_TITLE = 12  # characters; a shorter title turns up in other records by chance

erasers: list[Callable[[Record], object]] = []  # filled by `hark.wiring`


def right_to_erase(project: Project) -> Right:
    return Right.MANAGE if project.is_archived else Right.REVIEW


def erase(actor: Actor, record: Record, *, reason: str) -> Record:
    """Only fingerprints stay, by which an import or an agent is kept from bringing it back."""
    project = record.project
    limits.check_text("reason", reason, limits.PATH)
    with access_to(actor, project).gate(right_to_erase(project)) as gate:
        record = project.records.get(pk=record.pk)
        if record.is_erased:
            raise Conflict(f"{record.ref} has already been erased.")
        for eraser in erasers:
            eraser(record)
        Citation.objects.filter(revision__record=record).delete()
        Statement.objects.filter(record=record).delete()
        CheckTrial.objects.filter(record=record).delete()
        StaleRule.objects.filter(record=record).delete()
        blanked = [row for revision in record.revisions.all() for row in _blank(revision)]
        for change in record.changes.exclude(note=""):  # a reviewer's reason for rejecting it
            change.note = ""
            change.salt = new_salt()
            blanked.append(change)
        trace = record.key and erased_key(record.key)
        # An earlier record of this key may have been erased, and one trace is enough.
        record.key = "" if trace and project.records.filter(key=trace).exists() else trace
        transitions.erase(gate, record, blanked, reason=scrub(reason.strip()).text)
        WordCount.objects.filter(project=project, records=0).delete()
        enqueue(Task.CLEAR_TRACES)
    return project.records.get(pk=record.pk)


@transaction.atomic
def erase_with_derived(actor: Actor, record: Record, refs: list[str], *, reason: str) -> None:
    """Erase a record, and those of `derived_from` it that `refs` names: all of them, or none."""
    for each in [record, *(each for each in derived_from(record) if each.ref in refs)]:
        erase(actor, each, reason=reason)


def erased_key(key: str) -> str:
    return f"erased/{digest(key)}"


def is_clearing_traces() -> bool:
    return is_queued(Task.CLEAR_TRACES)


def derived_from(record: Record) -> QuerySet[Record]:
    """Records that were made from this one, take its place, or quote its title."""
    match = Q(source=record.ref) | Q(source__startswith=f"{record.ref}, ") | Q(supersedes=record)
    for whole in set(record.revisions.order_by("-number").values_list("title", flat=True)[:20]):
        if len(title := whole.removesuffix(ELLIPSIS)) >= TELLING_TITLE:
            for field in ("title", "body", "rationale", "whats_next", "watch_out_for"):
                match |= Q(**{f"{field}__contains": title})
    related = record.project.revisions.filter(match).values("record")
    others = visibility.everything(record.project).exclude(ERASED).exclude(pk=record.pk)
    return others.filter(pk__in=related).order_by("created_position")[: limits.LIST_ITEMS]


def _blank(revision: Revision) -> list[transitions.Row]:
    for name, value in Content(title=ERASED_TITLE).values().items():
        setattr(revision, name, value)
    revision.change_note = revision.verdict_reason = revision.area_key = ""
    revision.salt = new_salt()  # without the old one, earlier events confirm no guess at the text
    if revision.state == Acceptance.PROPOSED:
        revision.state = Unjudged.ERASED
    original = Original.objects.filter(revision=revision).defer("text").first()
    if original is None:
        return [revision]
    original.revision = revision
    original.text = ""
    return [revision, original]
