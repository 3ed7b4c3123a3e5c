"""Read a decision in one sentence: "In the context of…, facing…, we decided for…"."""

import re
from typing import NamedTuple

from hark.common.formats.documents.markup.inline import fold

_MAX_CHARACTERS = 10_000
_PART = re.compile(
    r"""\b(?: (in\ the\ context\ of) | (facing)
    | (we\ (?:have\ )?(?:decided|chose)(?:\ (?:for|on|to))?)
    | ((?:and\ )?(?:neglected|neglecting|discarded|rejected|(?:decided\ )?against)|and\ not)
    | (to\ achieve) | (accepting) )\b""",
    re.VERBOSE,
)
_NEGLECTED = 4  # the only part that is taken without the words that open it
_BETWEEN_OPTIONS = re.compile(r"[,;] (?:and |or )?(?![^()]*\))| and (?![^()]*\))| - ")


class YStatement(NamedTuple):
    directive: str
    reason: str
    alternatives: list[str]


def y_statement(text: str) -> YStatement | None:
    start = fold(text[:_MAX_CHARACTERS]).find("in the context of")
    if start < 0 or text[:start].rstrip("*_> ")[-1:] not in ("", "\n", ":"):
        return None
    text = re.split(r"(?<=[.])\s*\n\s*\n|\n#", text[start:_MAX_CHARACTERS], maxsplit=1)[0]
    text = " ".join(re.sub(r"(?m)\*\*|__|^>", "", text).split())
    context, facing, choice, neglected, aim, downside = _parts(text)
    if not choice or not (facing or aim) or ". " in context:
        return None
    reason = ", ".join(filter(None, [aim, facing, downside]))
    options = (option.strip("- ") for option in _BETWEEN_OPTIONS.split(neglected))
    return YStatement(
        directive=f"{context}, {choice}.",
        reason=f"{reason[0].upper()}{reason[1:]}.",
        alternatives=list(filter(None, options)),
    )


def _parts(sentence: str) -> list[str]:
    """Return a text for each group of `_PART`. Words that come out of turn open no part."""
    openers: dict[int, re.Match[str]] = {}
    for match in _PART.finditer(fold(sentence)):
        if (group := match.lastindex or 0) > max(openers, default=0):
            openers[group] = match
    parts = [""] * _PART.groups
    end = len(sentence)
    for group, match in reversed(openers.items()):
        start = match.end() if group == _NEGLECTED else match.start()
        parts[group - 1] = sentence[start:end].strip(",.:; ")
        end = match.start()
    return parts
