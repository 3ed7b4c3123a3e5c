"""Share a number of characters between a brief's parts, in its JSON and its text at once."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from hark.server.work.sessions.receipts import Telling

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def json_size(value: object) -> int:
    return len(_encode(value))


class JsonValue(NamedTuple):
    """A value and its place in the JSON. A list there is added to; a text gains a line."""

    place: str  # keys, joined by dots
    value: Any
    in_list: bool = True

    @property
    def size(self) -> int:
        key = 0 if self.in_list else len(self.place.rpartition(".")[2]) + len('"": ')
        return key + json_size(self.value) + len(", ")

    def into(self, document: dict[str, Any]) -> None:
        *parents, key = self.place.split(".")
        for parent in parents:
            document = document[parent]
        if self.in_list:
            document[key].append(self.value)
        elif isinstance(document.get(key), str):
            document[key] += f"\n{self.value}"
        else:
            document[key] = dict(self.value) if isinstance(self.value, dict) else self.value


@dataclass(frozen=True, kw_only=True)
class Item:
    """One thing that a brief can say, in both of its forms."""

    section: str
    line: str
    json_values: list[JsonValue]
    order: tuple[int, ...] = ()  # within its section; without one, items keep their priority
    told: Telling | None = None
    ref: str = ""  # of a rule or attempt, by which the hooks know what has been told of it
    commit: str = ""
    is_cut: bool = False
    replaces: "Item | None" = None  # a shorter form of it, which comes earlier in its part

    @cached_property
    def size(self) -> int:
        return max(len(self.line) + 1, sum(json_value.size for json_value in self.json_values))


@dataclass(kw_only=True)
class Part:
    """Items that compete for one share of the budget, most important first."""

    name: str
    share: int  # a weight, relative to the other parts'
    items: list[Item]
    total: int  # how many there are in the record, read or not
    read_with: str
    essential: int = 0  # so many of its items are kept even if its share is too small
    kept: list[Item] = field(default_factory=list)
    _taken: int = 0

    @property
    def omitted(self) -> int:
        return self.total - sum(not item.is_cut for item in self.kept)

    def keep_next(self, room: int) -> int:
        """Keep one more item if it fits, and return the room that it took."""
        if self._taken == len(self.items):
            return 0
        item = self.items[self._taken]
        size = max(item.size - (item.replaces.size if item.replaces else 0), 1)
        if size > room:
            return 0
        self._taken += 1
        self.kept = [each for each in self.kept if each is not item.replaces]
        self.kept.append(item)
        return size


def fit(parts: list[Part], room: int) -> None:
    """Fill each part's share, then let the parts take turns at what is left."""
    weights = sum(part.share for part in parts if part.items) or 1
    left = room
    for part in parts:
        for _ in range(part.essential):
            left -= part.keep_next(left)
    for part in parts:
        share = room * part.share // weights - sum(item.size for item in part.kept)
        while size := part.keep_next(min(share, left)):
            share = share - size
            left = left - size
    while True:
        before = left
        for part in parts:
            left -= part.keep_next(left)
        if left == before:
            return
