"""Tell what a heading or label of a decision record introduces."""

import re
from functools import lru_cache

from hark.common.formats.documents import languages
from hark.common.formats.documents.markup.inline import words

OPTION_ROLES = ("options", "alternatives", "rejected", "comparison")
_ROLE = re.compile("|".join(f"({pattern})" for pattern in languages.HEADINGS.values()))
_NAMES = ["", *languages.HEADINGS]
_ASIDE = re.compile(r"\([^()]*+\)|^[\dIVX]{1,4}[.)][\d.]*+|^\d\d? ")


@lru_cache(maxsize=8192)
def role(label: str) -> str:
    """Return the key of `languages.HEADINGS` that the label matches, or else an empty string."""
    match = _ROLE.fullmatch(" ".join(words(_ASIDE.sub("", label)))) if len(label) < 100 else None
    return _NAMES[match.lastindex or 0] if match else ""
