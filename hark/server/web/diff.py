"""A word diff between two revisions, as pieces of text for a template to mark up."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Postfix, Prefix

from hark.server.records.field_types import Field
from hark.server.records.fields import FIELDS, Content

MAX_WORDS = 8000  # from the first change to the last; past this, old and new are shown whole
_WORD = re.compile(r"\s+|\w+|[^\w\s]")


class Piece(NamedTuple):
    change: str  # same, removed or added
    text: str


def as_text(field: Field, value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if field.name == "feature_status":
        return str(value).replace("_", " ")
    return "\n".join(field.lines(value)) if value else ""


def field_texts(content: Content, *, without: Collection[str]) -> list[tuple[Field, str]]:
    """Return the fields that have a value, each with that value as text."""
    return [
        (FIELDS[name], as_text(FIELDS[name], value))
        for name, value in content.given().items()
        if name not in without
    ]


def changes(old: Content, new: Content) -> dict[str, list[Piece]]:
    """Return the pieces of each field that differs, by the field's label."""
    before = old.values()
    after = new.values()
    return {
        field.label: list(_pieces(as_text(field, before[name]), as_text(field, after[name])))
        for name, field in FIELDS.items()
        if before[name] != after[name]
    }


def _pieces(old: str, new: str) -> Iterator[Piece]:
    removed = added = ""
    for is_same, old_text, new_text in _stretches(old, new):
        # A space that two changes share would chop them into single words.
        if is_same and not (new_text.isspace() and (removed or added)):
            yield from _changed(removed, added)
            yield Piece("same", new_text)
            removed = added = ""
        else:
            removed += old_text
            added += new_text
    yield from _changed(removed, added)


def _changed(removed: str, added: str) -> Iterator[Piece]:
    shared = " " if removed.endswith(" ") and added.endswith(" ") else ""
    if removed := removed.removesuffix(shared):
        yield Piece("removed", removed)
    if added := added.removesuffix(shared):
        yield Piece("added", added)
    if shared:
        yield Piece("same", shared)


def _stretches(old: str, new: str) -> Iterator[tuple[bool, str, str]]:
    before = _WORD.findall(old)
    after = _WORD.findall(new)
    start = Prefix.similarity(before, after)
    end = Postfix.similarity(before[start:], after[start:])
    if max(len(before), len(after)) - start - end > MAX_WORDS:
        for words in (before, after):
            middle = slice(start, len(words) - end)
            words[middle] = ["".join(words[middle])]
    for tag, old_from, old_to, new_from, new_to in LCSseq.opcodes(before, after).as_list():
        yield tag == "equal", "".join(before[old_from:old_to]), "".join(after[new_from:new_to])
