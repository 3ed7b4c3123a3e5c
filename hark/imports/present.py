"""A batch's JSON form."""

from django.conf import settings
from typing_extensions import TypedDict

from hark.accounts.actor import Actor
from hark.imports.accepting import visible_items
from hark.imports.models import Batch, Item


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


def batch_json(actor: Actor, batch: Batch) -> BatchJSON:
    """While Hark is at work on a batch, its lists are empty and `waiting` counts down."""
    items = visible_items(actor, batch)
    listed = items.none() if batch.is_at_work else items
    written = listed.exclude(revision=None).select_related("revision__record")
    written = written.defer("revision__body", "revision__rationale")
    return BatchJSON(
        batch=str(batch.pk),
        state=batch.state,
        url=settings.HARK_BASE_URL + batch.get_absolute_url(),
        waiting=items.filter(outcome=Item.Outcome.WAITING).count(),
        items=[_item(item) for item in written.iterator(200)],
        skipped=[
            SkippedJSON(path=item.path, reason="; ".join(item.notes))
            for item in listed.filter(outcome=Item.Outcome.SKIPPED)
        ],
    )


def _item(item: Item) -> ItemJSON:
    assert item.revision is not None
    record = item.revision.record
    return ItemJSON(
        path=item.path,
        kind=record.kind,
        title=item.revision.title,
        source_status=item.source_status,
        date=item.date.isoformat() if item.date else None,
        superseded_by=item.successor or None,
        personal=item.is_personal,
        warnings=item.notes,
        id=str(record.pk),
        ref=record.ref,
        outcome=item.outcome,
    )
