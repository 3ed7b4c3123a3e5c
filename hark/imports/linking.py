"""Work out which imported decision supersedes which, within a batch and across earlier ones."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from hark.formats.documents.links import successors
from hark.formats.documents.parsed import ParsedRecord
from hark.imports.models import Batch, Item

_COLUMNS = ("path", "source_status", "superseded_by", "supersedes")


def link(batch: Batch) -> None:
    decisions = Item.objects.filter(
        batch__project=batch.project, batch__repo=batch.repo, form="decision"
    ).exclude(key="")
    earlier = decisions.exclude(revision=None).defer("found")
    own = {item.path: item for item in decisions.filter(batch=batch).defer("found")}
    newest = {item.path: item for item in earlier.iterator()} | own
    links = successors([_outline(item) for item in newest.values()])
    earlier_duplicate = batch.items.filter(
        key=OuterRef("key"), is_personal=OuterRef("is_personal"), pk__lt=OuterRef("pk")
    )
    with transaction.atomic():
        batch.items.filter(Exists(earlier_duplicate)).exclude(key="").update(
            outcome=Item.Outcome.SKIPPED,
            notes=["an earlier entry has the same id or path"],
            found=None,
            key="",
        )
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
                old.is_ticked = False
                old.save(force_insert=True)
        for item in batch.items.filter(form="record").exclude(superseded_by="").defer("found"):
            Item.objects.filter(pk=item.pk).update(successor=item.superseded_by)
        Batch.objects.filter(pk=batch.pk).update(is_linked=True)


def _outline(item: Item) -> ParsedRecord:
    named: dict[str, Any] = {name: getattr(item, name) for name in _COLUMNS}
    return ParsedRecord(form="decision", kind="decision", original="", title="", **named)
