"""Small operations on plain text."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

ELLIPSIS = "…"

# Control characters and direction overrides can make a line display as something it is not.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]")
_RUN_OF_MARKS = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){32,}+"  # those two letters decompose to marks
_BULLET = re.compile(r"^(?:[-*•]|\d{1,3}[.)])\s+")


def printable(text: str) -> str:
    return text if text.isprintable() else _INVISIBLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def clip(text: str, limit: int) -> str:
    """Return at most `limit` characters, ending in an ellipsis if any were left out."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + ELLIPSIS


def excerpt(text: str, limit: int) -> str:
    return clip(one_line(text), limit)


def items(text: str) -> list[str]:
    """Read text that holds one item a line, with or without bullets."""
    lines = (_BULLET.sub("", line.strip()) for line in text.splitlines())
    return [line for line in lines if line]


def normal_form(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Normalise as `unicodedata` does, but without its quadratic time on a long run of marks."""
    decomposed: Literal["NFD", "NFKD"] = "NFD" if form == "NFC" else "NFKD"
    if not text.isascii():
        text = re.sub(_RUN_OF_MARKS, lambda run: _with_marks_ordered(decomposed, run[0]), text)
    return unicodedata.normalize(form, text)


def _with_marks_ordered(form: Literal["NFD", "NFKD"], run: str) -> str:
    characters = "".join(unicodedata.normalize(form, character) for character in run)
    stretches = groupby(characters, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(marks, key=unicodedata.combining)) for _, marks in stretches)


def normalise(text: str) -> str:
    """Fold away case, spacing and a final stop. Other marks stay: `a < b` is not `a > b`."""
    return text and one_line(normal_form("NFKC", text).casefold()).rstrip(".! ")


def line_key(text: str) -> str:
    """Return a key shared by lines that say the same, also if one is a title cut from the other."""
    import hashlib  # slow to load, and hooks need none of it

    bare = re.sub(r"^[A-Z]{1,2}-\d+(?:\.\d+)?:? ", "", excerpt(text[:3000], 300)[:280])
    return hashlib.sha256(normalise(bare).encode()).hexdigest()[:16]
