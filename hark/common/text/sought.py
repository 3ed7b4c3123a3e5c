"""Find a text whatever its case, spacing and Markdown escapes, and replace it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from hark.common.text.plain import ELLIPSIS, normal_form, one_line
from hark.common.text.secrets import ERASED

SHORTEST = 6  # characters; a shorter text turns up in other words by chance
MAX_CUT_LENGTH = 1_000
CONTEXT = 40  # characters on each side of an occurrence


class Sought:
    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = set(filter(None, map(bare, texts)))
        # A title that Hark cut from a longer line may end in the middle of one.
        self.cut_short = {
            text[:length] + bare(ELLIPSIS)
            for text in self.texts
            for length in range(SHORTEST, min(len(text), MAX_CUT_LENGTH))
        }

    def is_in(self, value: object) -> bool:
        return any(self._occurring(text) for text in _texts_in(value))

    def replaced_in(self, value: Any) -> Any:
        """Replace each occurrence with the mark, in a text or in a list or an object of texts."""
        if isinstance(value, dict):
            return {name: self.replaced_in(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.replaced_in(inner) for inner in value]
        occurring = self._occurring(value) if isinstance(value, str) else []
        if not occurring:
            return value
        letters = [bare(character) for character in value]
        places = [index for index, expanded in enumerate(letters) for _ in expanded]
        pieces = []
        end = 0
        for match in re.finditer("|".join(map(re.escape, occurring)), "".join(letters)):
            pieces += [value[end : places[match.start()]], ERASED]
            end = places[match.end() - 1] + 1
        return "".join([*pieces, value[end:]])

    def context_in(self, value: object) -> str:
        """Return the words around the first occurrence, as they would read afterwards."""
        text = next(text for text in _texts_in(value) if self._occurring(text))
        before, _, after = one_line(self.replaced_in(text)).partition(ERASED)
        before = ELLIPSIS * (len(before) > CONTEXT) + before[-CONTEXT:]
        return before + ERASED + after[:CONTEXT] + ELLIPSIS * (len(after) > CONTEXT)

    def _occurring(self, text: str) -> list[str]:
        """Return the sought forms that occur in the text, longest first."""
        forms = self.texts | self.cut_short if ELLIPSIS in text else self.texts
        letters = bare(text)
        return sorted((form for form in forms if form in letters), key=len, reverse=True)


def in_place_of_marks(marked: str, other: str) -> list[str]:
    """Return what another version of a text has where this one has a mark of erasure."""
    known = bare(marked)
    texts = list[str]()
    for before, after in pairwise(f"\n{marked}\n".split(ERASED)):
        lead = "".join(before[-20:].rpartition("\n")[1:])
        tail = "".join(after[:6].partition("\n")[:2])
        between = rf"(?={re.escape(lead)}(.{{1,500}}?){re.escape(tail)})"
        found = {text for text in re.findall(between, f"\n{other}\n") if bare(text) not in known}
        texts += found if len(found) == 1 and lead and tail else []
    return [text for text in texts if len(bare(text)) >= SHORTEST]


def bare(text: str) -> str:
    return "".join(normal_form("NFKD", text).casefold().replace("\\", "").split())


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)
    elif value and isinstance(value, str):
        yield value
