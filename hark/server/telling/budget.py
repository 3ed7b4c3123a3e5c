"""Share a number of characters between a brief's parts, in its JSON and its text at once."""

import json
from collections.abc import Iterable, Sequence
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


@dataclass(frozen=True)
class Size:
    """Characters, in each of a brief's two forms."""

    text: int = 0
    json: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.text + other.text, self.json + other.json)

    def __sub__(self, other: "Size") -> "Size":
        return Size(self.text - other.text, self.json - other.json)

    def times(self, share: float) -> "Size":
        return Size(int(self.text * share), int(self.json * share))

    def fits(self, room: "Size") -> bool:
        return self.text <= room.text and self.json <= room.json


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
    is_standing: bool = False  # a person asked for it in every brief, so it has room of its own
    replaces: "BriefItem | None" = None  # a shorter form of it, which comes earlier in its part

    @cached_property
    def size(self) -> Size:
        values = [*self.json_lists.values(), *self.json_fields.values()]
        in_json = sum(json_size(value) + len(", ") for value in values)
        in_json += sum(len(path.rpartition(".")[2]) + len('"": ') for path in self.json_fields)
        return Size(len(self.line) + 1, in_json)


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

    @cached_property
    def whole(self) -> Self:
        return self.cut_to(len(self.items))

    def cut_to(self, count: int) -> Self:
        """Return the part with its first items, less those that a longer form replaces."""
        first = self.items[:count]
        replaced = {item.replaces for item in first}
        return replace(self, items=[item for item in first if item not in replaced])


def size_of(items: Iterable[BriefItem]) -> Size:
    sizes = [item.size for item in items]
    return Size(sum(size.text for size in sizes), sum(size.json for size in sizes))


def fit(parts: list[Part], room: Size, standing_room: int) -> list[Part]:
    """Cut the parts to fit: each fills its share, and then they take turns at what is left.

    Standing items spend `standing_room` characters of text before they spend any of `room`.
    """
    if size_of(item for part in parts for item in part.whole.items).fits(room):
        return [part.whole for part in parts]
    taken = dict.fromkeys(parts, 0)
    used = dict.fromkeys(parts, Size())
    free = room

    def take_next(part: Part, share: Size = room) -> bool:
        """Take one more item, if it fits in what is free and in the part's share."""
        nonlocal free, standing_room
        if taken[part] == len(part.items):
            return False
        item = part.items[taken[part]]
        size = item.size - item.replaces.size if item.replaces else item.size
        aside = min(size.text, standing_room) if item.is_standing else 0
        size -= Size(text=aside)
        if not (size.fits(free) and (used[part] + size).fits(share)):
            return False
        taken[part] += 1
        used[part] += size
        free -= size
        standing_room -= aside
        return True

    wanted = [part for part in parts if part.items]
    for turn in range(max(part.essential for part in parts)):
        for part in wanted:
            if turn < part.essential:
                take_next(part)
    weights = sum(part.share for part in wanted)
    for part in wanted:
        while take_next(part, room.times(part.share / weights)):
            pass
    while wanted:
        wanted = [part for part in wanted if take_next(part)]
    return [part.cut_to(taken[part]) for part in parts]


def json_size(value: object) -> int:
    return len(_encode(value))


def interleave(*lists: Sequence[T]) -> list[T]:
    """Let the lists take turns, so that a long one cannot crowd out the others."""
    return [value for value in chain(*zip_longest(*lists)) if value is not None]
