"""Find a text whatever its case, spacing and Markdown escapes, and replace it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from hark.common.text.plain import ELLIPSIS, normal_form, one_line
from hark.common.text.secrets import ERASED

SHORTEST = 6  # characters; a shorter text turns up in other words by chance
LONGEST_CUT = 1_000
AROUND = 40  # characters of context on each side


class Sought:
    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = set(filter(None, map(bare, texts)))
        # A title that Hark cut from a longer line may end in the middle of one.
        self.cut_short = {
            text[:length] + bare(ELLIPSIS)
            for text in self.texts
            for length in range(SHORTEST, min(len(text), LONGEST_CUT))
        }

    def is_in(self, value: object) -> bool:
        return any(self._occurring(text) for text in _texts_in(value))

    def replaced_in(self, value: Any) -> Any:
        """A text, or a list or an object of them, with the mark in place of each occurrence."""
        if isinstance(value, dict):
            return {name: self.replaced_in(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.replaced_in(inner) for inner in value]
        occurring = self._occurring(value) if isinstance(value, str) else []
        if not occurring:
            return value
        letters = [bare(character) for character in value]
        places = [at for at, own in enumerate(letters) for _ in own]
        pieces = []
        end = 0
        for found in re.finditer("|".join(map(re.escape, occurring)), "".join(letters)):
            pieces += [value[end : places[found.start()]], ERASED]
            end = places[found.end() - 1] + 1
        return "".join([*pieces, value[end:]])

    def context_in(self, value: object) -> str:
        """The words around its first occurrence, as they would read afterwards."""
        text = next(text for text in _texts_in(value) if self._occurring(text))
        before, _, after = one_line(self.replaced_in(text)).partition(ERASED)
        before = ELLIPSIS * (len(before) > AROUND) + before[-AROUND:]
        return before + ERASED + after[:AROUND] + ELLIPSIS * (len(after) > AROUND)

    def _occurring(self, text: str) -> list[str]:
        """Longest first."""
        forms = self.texts | self.cut_short if ELLIPSIS in text else self.texts
        letters = bare(text)
        return sorted((form for form in forms if form in letters), key=len, reverse=True)


def bare(text: str) -> str:
    return "".join(normal_form("NFKD", text).casefold().replace("\\", "").split())


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)
    elif value and isinstance(value, str):
        yield value
