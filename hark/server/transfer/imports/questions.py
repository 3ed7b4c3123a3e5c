"""Where Hark cannot tell whether a file updates a record or is new, a person says which."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet

from hark.server.accounts.actor import Actor, Right
from hark.server.projects.access import access_to
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.models import Record, RecordQuerySet
from hark.server.transfer.imports import accepting, doubts, writing
from hark.server.transfer.imports.models import Batch, Item

NEW = "new"
LEAVE_OUT = "skip"


class Question(NamedTuple):
    item: Item
    kind: str
    content: Content
    namesakes: list[Record]

    @property
    def choices(self) -> list[tuple[Record, Content, str]]:
        """Return each namesake, with what it would then say and the answer that chooses it."""
        return [
            (record, writing.as_version_of(record, self.content), _answer_for(record))
            for record in self.namesakes
        ]


def questions(items: QuerySet[Item], limit: int | None = None) -> Iterator[Question]:
    unsure = items.filter(outcome=Item.Outcome.UNSURE).defer(None).order_by("rank", "pk")
    for item in unsure[:limit].iterator(50):
        request = writing.write_request(item)
        yield Question(item, request.kind.name, request.content, list(_namesakes(item)))


def batches_with_questions(actor: Actor, projects: Sequence[Project]) -> QuerySet[Batch]:
    visible = Q(is_personal=False) | Q(batch__author=actor.user)
    batches = Batch.objects.filter(project__in=projects)
    unsure = Item.objects.filter(visible, batch__in=batches, outcome=Item.Outcome.UNSURE)
    return batches.filter(pk__in=unsure.values("batch")).select_related("project")


def may_answer(actor: Actor, batch: Batch) -> bool:
    rights = access_to(actor, batch.project).rights
    return Right.REVIEW in rights or (Right.PROPOSE in rights and actor.user == batch.author)


def answer(actor: Actor, batch: Batch, answers: Mapping[int, str]) -> list[int]:
    """Write the items that were answered. Return those that say just what the person was shown."""
    if not may_answer(actor, batch):
        access_to(actor, batch.project).require(Right.REVIEW)
    unsure = accepting.visible_items(actor, batch).filter(outcome=Item.Outcome.UNSURE)
    bases = {}
    for item in unsure.filter(pk__in=answers):
        row = unsure.filter(pk=item.pk)
        chosen = {_answer_for(record): record for record in _namesakes(item)}.get(answers[item.pk])
        if answers[item.pk] == LEAVE_OUT:
            row.skip(f"{actor.user} left it out")
        elif answers[item.pk] != NEW and (obstacle := _why_not_update(batch, chosen)):
            row.update(notes=list(dict.fromkeys([*item.notes, obstacle])))
        else:
            row.update(outcome=Item.Outcome.WAITING, updates=chosen, is_answered=True)
            bases[item.pk] = chosen.revision_id if chosen and chosen.was_approved else None
    while bases and writing.write_next_items(batch):
        pass
    doubts.mark(batch)
    written = batch.items.filter(pk__in=bases, doubt="", revision__supersedes=None)
    return [pk for pk, base in written.values_list("pk", "revision__base") if base == bases[pk]]


def _why_not_update(batch: Batch, chosen: Record | None) -> str:
    if chosen is None:
        return "the record that you chose has changed meanwhile, so look at it again"
    if batch.items.filter(updates=chosen).exists():
        return f"another file of this import already updates {chosen.ref}"
    if chosen.pending and not chosen.pending.is_imported:
        return f"an edit of {chosen.ref} awaits review; settle that first"
    return ""


def _namesakes(item: Item) -> RecordQuerySet:
    records = Record.objects.filter(pk__in=item.namesakes, superseded_by=None).not_erased()
    return records.select_related("revision", "project").order_by("number")


def _answer_for(record: Record) -> str:
    """Return the answer that chooses the record. It names the revision that was shown."""
    return str(record.revision_id)
