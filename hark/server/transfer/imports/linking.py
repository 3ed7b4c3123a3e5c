"""Work out which imported decision supersedes which, within a batch and across earlier ones."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from hark.common.formats.documents.links import successors
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.documents.places import in_number_order
from hark.server.core.fast import iterate
from hark.server.records.models import Applicability
from hark.server.transfer.imports.models import Batch, Item
from hark.server.transfer.imports.sources import identify

_COLUMNS = ("path", "anchor", "source_status", "superseded_by", "supersedes")


def link(batch: Batch) -> None:
    """Give each item its record, its rank and its successor, unless an earlier run has."""
    if batch.is_linked:
        return
    decisions = Item.objects.filter(
        batch__project=batch.project, batch__repo=batch.repo, form="decision"
    )
    decisions = decisions.exclude(key="").defer("found")
    earlier = iterate(decisions.exclude(revision=None))
    in_batch = {item.name: item for item in iterate(decisions.filter(batch=batch))}
    by_key = {item.key: item for item in [*earlier, *in_batch.values()]}
    newest = {item.name: item for item in by_key.values()} | in_batch  # each under its last path
    links = successors([_as_parsed(item) for item in newest.values()])
    links |= _logs_to_split(newest, in_batch)
    earlier_duplicate = batch.items.filter(
        key=OuterRef("key"), is_personal=OuterRef("is_personal"), pk__lt=OuterRef("pk")
    )
    with transaction.atomic():
        twins = batch.items.filter(Exists(earlier_duplicate)).exclude(key="")
        if not batch.has_full_paths:  # two files of one upload may well have the same name
            twins = twins.filter(form="record")
        twins.skip("an earlier entry has the same id or path")
        if batch.way != Batch.Way.COMMIT:  # where git has said which file is which
            identify(batch)
        _rank(list(in_batch.values()))
        for path, successor in links.items():
            old = newest[path]
            key = newest[successor].key
            if path in in_batch:
                Item.objects.filter(pk=old.pk).update(successor=key)
            elif successor in in_batch:  # listed again, since this batch would take it out of force
                old.pk = None
                old.batch = batch
                old.found = None
                old.successor = key
                old.outcome = Item.Outcome.UNCHANGED
                old.is_ticked = old.is_left_out = False
                old.namesakes = []
                old.updates = None
                old.doubt = ""
                old.save(force_insert=True)
        named = batch.items.filter(form="record").exclude(superseded_by="")
        named.update(successor=F("superseded_by"))
        Batch.objects.filter(pk=batch.pk).update(is_linked=True)


def _logs_to_split(newest: dict[str, Item], in_batch: dict[str, Item]) -> dict[str, str]:
    """Map each log that is stored as one record to an entry of it, which supersedes it."""
    links = {}
    by_weight = sorted(in_batch.values(), key=lambda item: item.source_status != "accepted")
    for entry in by_weight:
        whole = None if entry.path in in_batch or entry.path in links else newest.get(entry.path)
        record = whole.revision.record if whole and whole.revision else None
        if record and record.applicability == Applicability.CURRENT:
            links[entry.path] = entry.name
            note = f"{record.ref} holds this whole file, and gives way to its entries"
            Item.objects.filter(pk=entry.pk).update(notes=[*entry.notes, note])
    return links


def _rank(decisions: list[Item]) -> None:
    """Rank the decisions by file name, so that the first becomes D-1 however they arrived."""
    in_order = sorted(decisions, key=lambda item: (in_number_order(item.path), item.pk))
    if in_order != decisions:
        for rank, item in enumerate(in_order):
            item.rank = rank
        Item.objects.bulk_update(in_order, ["rank"], batch_size=200)


def _as_parsed(item: Item) -> ParsedRecord:
    named: dict[str, Any] = {name: getattr(item, name) for name in _COLUMNS}
    return ParsedRecord(form="decision", kind="decision", original="", title="", **named)
