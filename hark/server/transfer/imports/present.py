"""Present a batch as JSON."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import QuerySet
from typing_extensions import TypedDict

from hark.server.accounts.actor import Actor
from hark.server.core.fast import iterate
from hark.server.records.models import Record
from hark.server.transfer.imports.accepting import visible_items
from hark.server.transfer.imports.models import Batch, Item
from hark.server.transfer.imports.questions import Question, questions
from hark.server.transfer.imports.sources import earlier_files

# All that `_json` reads. A batch may list thousands of records, whose texts it does not show.
_COLUMNS = [
    *("path", "source_status", "date", "successor", "is_personal", "notes", "outcome"),
    *("revision__title", "revision__record__kind", "revision__record__number"),
    *("revision__record__is_personal", "revision__record__is_workspace_wide"),
]


class ItemJSON(TypedDict):
    path: str
    kind: str
    title: str
    source_status: str
    date: str | None
    superseded_by: str | None
    personal: bool
    warnings: list[str]
    id: str
    ref: str
    outcome: str


class SkippedJSON(TypedDict):
    path: str
    reason: str


class BatchJSON(TypedDict):
    batch: str
    state: str
    url: str
    waiting: int
    items: list[ItemJSON]
    skipped: list[SkippedJSON]
    earlier_files: list[str]


def batch_json(actor: Actor, batch: Batch) -> BatchJSON:
    """Return the batch. While Hark is at work, its lists are empty and `waiting` counts down."""
    items = visible_items(actor, batch)
    is_opening = batch.way == Batch.Way.CHECKOUT and batch.is_at_work and not batch.files
    return BatchJSON(
        batch=str(batch.pk),
        state=batch.state,
        url=settings.HARK_BASE_URL + batch.get_absolute_url(),
        waiting=items.filter(outcome=Item.Outcome.WAITING).count(),
        items=[] if batch.is_at_work else [*_written(items), *map(_unsure, questions(items))],
        skipped=[] if batch.is_at_work else _skipped(items),
        earlier_files=earlier_files(batch) if is_opening else [],
    )


def _written(items: QuerySet[Item]) -> Iterator[ItemJSON]:
    written = items.exclude(revision=None).select_related("revision__record")
    for item in iterate(written.only(*_COLUMNS)):
        if revision := item.revision:
            yield _json(item, revision.record, revision.record.kind, revision.title, item.notes)


def _skipped(items: QuerySet[Item]) -> list[SkippedJSON]:
    rows = items.filter(outcome=Item.Outcome.SKIPPED).values_list("path", "notes")
    return [SkippedJSON(path=path, reason="; ".join(notes)) for path, notes in rows]


def _unsure(question: Question) -> ItemJSON:
    """Present an item that has no record yet, with the id and ref of the first it may update."""
    item = question.item
    refs = " or ".join(record.ref for record in question.namesakes)
    warning = f"it may update {refs}, or be new" if refs else "the record of its name has gone"
    first = next(iter(question.namesakes), None)
    return _json(item, first, question.kind, question.content.title, [*item.notes, warning])


def _json(item: Item, record: Record | None, kind: str, title: str, notes: list[str]) -> ItemJSON:
    return ItemJSON(
        path=item.path,
        kind=kind,
        title=title,
        source_status=item.source_status,
        date=item.date.isoformat() if item.date else None,
        superseded_by=item.successor or None,
        personal=item.is_personal,
        warnings=notes,
        id=str(record.pk) if record else "",
        ref=record.ref if record else "",
        outcome=item.outcome,
    )
