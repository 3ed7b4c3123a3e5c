"""Find a text wherever a project's records hold it: any field, revision or imported document."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

from hark.base import limits
from hark.projects.models import Project
from hark.records import visibility
from hark.records.fields import FIELDS
from hark.records.models import Original, Record
from hark.records.reading.queries import ERASED
from hark.text.plain import normal_form

_OF_A_REVISION = {name: field.label for name, field in FIELDS.items()} | {
    "change_note": "Note on the change",
    "verdict_reason": "Reason for rejecting",
    "comment": "A reviewer's comment",
}


class Copy(NamedTuple):
    record: Record
    places: list[str]


class Sought:
    """Texts to look for, whatever the case, spacing and Markdown escapes."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = set(filter(None, map(_bare, texts)))

    def is_in(self, value: object) -> bool:
        if isinstance(value, list | dict):
            return any(map(self.is_in, value.values() if isinstance(value, dict) else value))
        text = _bare(value) if value and isinstance(value, str) else ""
        return any(each in text for each in self.texts) if text else False


def find_copies(project: Project, sought: Sought) -> list[Copy]:
    """It reads every row, and asks the database nothing about the text, which might log that."""
    places: dict[UUID, dict[str, None]] = {}
    for record_id, place, value in _texts(project) if sought.texts else ():
        if sought.is_in(value):
            places.setdefault(record_id, {})[place] = None
    found = visibility.everything(project).in_bulk(places)
    ordered = sorted(found.values(), key=lambda record: record.created_position)
    return [Copy(record, [*places[record.pk]][: limits.LIST_ITEMS]) for record in ordered]


def _texts(project: Project) -> Iterator[tuple[UUID, str, object]]:
    revisions = project.revisions.values_list("record", "number", *_OF_A_REVISION)
    for record_id, number, *values in revisions.iterator(200):
        for label, value in zip(_OF_A_REVISION.values(), values, strict=True):
            if value:
                yield record_id, f"{label}, revision {number}", value
    originals = Original.objects.filter(revision__project=project)
    for record_id, text in originals.values_list("revision__record", "text").iterator(20):
        yield record_id, "The imported document", text
    for record_id, key in project.records.exclude(ERASED).exclude(key="").values_list("pk", "key"):
        yield record_id, "Its key", key
    for record_id, note in project.changes.exclude(note="").values_list("record", "note"):
        yield record_id, "A reviewer's reason", note


def _bare(text: str) -> str:
    return "".join(normal_form("NFKC", text).casefold().replace("\\", "").split())
