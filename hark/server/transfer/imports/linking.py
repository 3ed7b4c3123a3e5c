"""Work out which imported decision supersedes which, within a batch and across earlier ones."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from hark.common.formats.documents.links import successors
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.documents.places import in_number_order
from hark.server.records.models import Applicability
from hark.server.transfer.imports.models import Batch, Item
from hark.server.transfer.imports.sources import identify

_COLUMNS = ("path", "anchor", "source_status", "superseded_by", "supersedes")


def link(batch: Batch) -> None:
    decisions = Item.objects.filter(
        batch__project=batch.project, batch__repo=batch.repo, form="decision"
    ).exclude(key="")
    earlier = decisions.exclude(revision=None).defer("found")
    own = {item.name: item for item in decisions.filter(batch=batch).defer("found")}
    newest = {item.name: item for item in earlier.iterator()} | own
    links = successors([_outline(item) for item in newest.values()])
    links |= _logs_to_split(newest, own)
    earlier_duplicate = batch.items.filter(
        key=OuterRef("key"), is_personal=OuterRef("is_personal"), pk__lt=OuterRef("pk")
    )
    with transaction.atomic():
        twins = batch.items.filter(Exists(earlier_duplicate)).exclude(key="")
        # Two files of one upload may well have the same name.
        (twins if batch.has_full_paths else twins.filter(form="record")).update(
            outcome=Item.Outcome.SKIPPED,
            notes=["an earlier entry has the same id or path"],
            found=None,
            key="",
        )
        identify(batch)
        _rank(list(own.values()))
        for path, successor in links.items():
            old = newest[path]
            key = newest[successor].key
            if path in own:
                Item.objects.filter(pk=old.pk).update(successor=key)
            elif successor in own:  # listed again, since this batch would take it out of force
                old.pk = None
                old.batch = batch
                old.found = None
                old.successor = key
                old.outcome = Item.Outcome.UNCHANGED
                old.is_ticked = old.is_left_out = False
                old.namesakes = []
                old.doubt = ""
                old.save(force_insert=True)
        for item in batch.items.filter(form="record").exclude(superseded_by="").defer("found"):
            Item.objects.filter(pk=item.pk).update(successor=item.superseded_by)
        Batch.objects.filter(pk=batch.pk).update(is_linked=True)


def _logs_to_split(newest: dict[str, Item], own: dict[str, Item]) -> dict[str, str]:
    """A log that is stored as one record is superseded by one of its entries that still holds."""
    links = {}
    by_weight = sorted(own.values(), key=lambda each: each.source_status != "accepted")
    for entry in by_weight:
        whole = None if entry.path in own or entry.path in links else newest.get(entry.path)
        record = whole.revision.record if whole and whole.revision else None
        if record and record.applicability == Applicability.CURRENT:
            links[entry.path] = entry.name
            note = f"{record.ref} holds this whole file, and gives way to its entries"
            Item.objects.filter(pk=entry.pk).update(notes=[*entry.notes, note])
    return links


def _rank(decisions: list[Item]) -> None:
    """Files arrive in any order, and the first record should become D-1."""
    in_order = sorted(decisions, key=lambda item: (in_number_order(item.path), item.pk))
    if in_order != decisions:
        for rank, item in enumerate(in_order):
            item.rank = rank
        Item.objects.bulk_update(in_order, ["rank"], batch_size=200)


def _outline(item: Item) -> ParsedRecord:
    named: dict[str, Any] = {name: getattr(item, name) for name in _COLUMNS}
    return ParsedRecord(form="decision", kind="decision", original="", title="", **named)
