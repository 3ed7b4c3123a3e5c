"""A word diff between two revisions, as pieces of text for a template to mark up."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from hark.records.fields import FIELDS, Content, Field

MOST_WORDS = 4000  # difflib is quadratic; past this, old and new are shown whole


class Piece(NamedTuple):
    change: str  # same, removed or added
    text: str


def as_text(field: Field, value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "\n".join(field.lines(value)) if value else ""


def changes(old: Content, new: Content) -> dict[str, list[Piece]]:
    """The pieces of each field that differs, by the field's label."""
    before = old.values()
    after = new.values()
    return {
        field.label: list(_pieces(as_text(field, before[name]), as_text(field, after[name])))
        for name, field in FIELDS.items()
        if before[name] != after[name]
    }


def _pieces(old: str, new: str) -> Iterator[Piece]:
    before, after = (re.findall(r"\s+|\w+|[^\w\s]", text) for text in (old, new))
    if len(before) + len(after) > MOST_WORDS:
        before = [old]
        after = [new]
    matcher = SequenceMatcher(str.isspace, before, after, autojunk=False)
    for change, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        removed = "".join(before[old_from:old_to])
        added = "".join(after[new_from:new_to])
        if change == "equal":
            yield Piece("same", added)
        else:
            yield from (p for p in (Piece("removed", removed), Piece("added", added)) if p.text)
