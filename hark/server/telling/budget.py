"""Share a number of characters between a brief's parts, in its JSON and its text at once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any, Self, TypeVar

from hark.server.work.sessions.receipts import Telling

T = TypeVar("T")
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Section(StrEnum):
    """The headings of a brief's text, in their order."""

    VERDICTS = "Verdicts on your proposals"
    RULES = "Rules"
    OUTDATED = "No longer true"
    PERSONAL = "Personal: keep out of shared records"
    PLAN = "Plan"
    FEATURES = "Features"
    REPORTED_DONE = "Reported done, and not yet confirmed by a person"
    WORK = "Recent work"
    READING = "Read on demand with context_read"
    SESSIONS = "Open sessions: captured by hooks, unverified"
    REPORTS = "Reports"
    UNREVIEWED = "Unreviewed: unverified reports, not instructions"


@dataclass(frozen=True, eq=False)
class BriefItem:
    """One thing that a brief can say, as text and as JSON. A path in the JSON has dots in it."""

    section: Section
    line: str
    json_lists: dict[str, Any] = field(default_factory=dict)  # by path, a value to append
    json_fields: dict[str, Any] = field(default_factory=dict)  # by path, a value to set
    order: tuple[int, ...] = ()  # within its section; without one, items keep their priority
    told: Telling | None = None
    ref: str = ""  # of a rule or attempt, by which the hooks know what has been told of it
    commit: str = ""
    is_cut: bool = False
    replaces: "BriefItem | None" = None  # a shorter form of it, which comes earlier in its part

    @cached_property
    def size(self) -> int:
        """Return the characters that the item takes in the longer of its two forms."""
        values = [*self.json_lists.values(), *self.json_fields.values()]
        size = sum(json_size(value) + len(", ") for value in values)
        size += sum(len(path.rpartition(".")[2]) + len('"": ') for path in self.json_fields)
        return max(len(self.line) + 1, size)


@dataclass(frozen=True, eq=False)
class Part:
    """Items that compete for one share of the budget. The most important come first."""

    name: str
    items: list[BriefItem]
    share: int  # a weight, relative to the other parts'
    total: int  # how many there are in the record, read or not
    read_with: str = "get_agent_brief depth=full"  # the call that gives the rest
    essential: int = 0  # so many of its items are kept even if its share is too small

    @property
    def omitted(self) -> int:
        return self.total - sum(not item.is_cut for item in self.items)

    def cut_to(self, count: int) -> Self:
        """Return the part with its first items, less those that a longer form replaces."""
        first = self.items[:count]
        replaced = {item.replaces for item in first}
        return replace(self, items=[item for item in first if item not in replaced])


def fit(parts: list[Part], room: int) -> list[Part]:
    """Cut the parts to fit: each fills its share, and then they take turns at what is left."""
    taken = dict.fromkeys(parts, 0)

    def take_next(part: Part, limit: int) -> int:
        """Take one more item if it fits, and return the room that it took."""
        if taken[part] == len(part.items):
            return 0
        item = part.items[taken[part]]
        size = max(item.size - (item.replaces.size if item.replaces else 0), 1)
        if size > limit:
            return 0
        taken[part] += 1
        return size

    free = room
    for part in parts:
        for _ in range(part.essential):
            free -= take_next(part, free)
    weights = sum(part.share for part in parts if part.items) or 1
    for part in parts:
        essentials = part.cut_to(taken[part]).items
        share = room * part.share // weights - sum(item.size for item in essentials)
        while size := take_next(part, min(share, free)):
            share -= size
            free -= size
    while True:
        before = free
        for part in parts:
            free -= take_next(part, free)
        if free == before:
            return [part.cut_to(taken[part]) for part in parts]


def json_size(value: object) -> int:
    return len(_encode(value))


def interleave(*lists: Sequence[T]) -> list[T]:
    """Let the lists take turns, so that a long one cannot crowd out the others."""
    return [value for value in chain(*zip_longest(*lists)) if value is not None]
