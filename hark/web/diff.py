"""A word diff between two revisions, as pieces of text for a template to mark up."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from hark.records.fields import Content

MOST_WORDS = 4000  # difflib is quadratic; past this, old and new are shown whole

FIELD_NAMES = {
    "title": "Title",
    "rationale": "Why",
    "body": "Details",
    "what_changed": "Changed",
    "whats_next": "Next",
    "watch_out_for": "Watch out",
    "lessons": "Lessons",
    "outcome": "Outcome",
    "do_instead": "Do instead",
    "rejected_alternatives": "Ruled out",
    "scope_paths": "Paths",
    "scope_area": "Area",
    "keywords": "Keywords",
    "evidence": "Evidence",
    "links": "Links",
    "owner": "Owner",
    "source": "Source",
    "review_by": "Review by",
    "approach": "Approach",
    "tests_before_ship": "Tested first",
    "failure": "Failure",
}


class Piece(NamedTuple):
    change: str  # same, removed or added
    text: str


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "\n".join(value) if isinstance(value, list) else str(value or "")


def changes(old: Content, new: Content) -> dict[str, list[Piece]]:
    """The pieces of each field that differs, by the field's name for people."""
    before = old.values()
    after = new.values()
    return {
        name: list(_pieces(as_text(before[field]), as_text(after[field])))
        for field, name in FIELD_NAMES.items()
        if before[field] != after[field]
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
