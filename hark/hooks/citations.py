"""At an edit: tell once, without stopping it, the rules that the file cites or that check it."""

import os
import re
from contextlib import suppress
from itertools import takewhile
from typing import Any

from hark.hooks.context import OUTPUT_LIMIT, Context, fitting
from hark.text import exported
from hark.text.globs import EVERYTHING, covers

FILE_READ = 1_000_000  # bytes
MOST_CITED = 50

_CITATION = (
    r"(?<![\w/-])((?:WS-)?(?:D|NG|C|SK)-\d{1,9})\b"
    r"|(?<![a-zA-Z])(?i:ADR)[-_ (#/]{0,2}(\d{1,5})(?!\d)"
)
_CITED = "Hark: the file that you are editing cites these rules of the team's."
_CHECKED = "Hark: these rules of the team's cover the file that you are editing."


def rules_of_the_files(context: Context) -> str:
    told = [_tell(context, _CITED, _cited(context)), _tell(context, _CHECKED, _covering(context))]
    return "\n".join(filter(None, told))


def _covering(context: Context) -> list[dict[str, Any]]:
    """A check of every file is no news about this one."""
    paths = context.paths()
    return [
        rule
        for rule in context.checked_rules
        if any(
            glob != EVERYTHING and covers(glob, path)
            for glob in {*rule["guards"], *(g for each in rule["checks"] for g in each["paths"])}
            for path in paths
        )
    ]


def _cited(context: Context) -> list[dict[str, Any]]:
    cited = {
        (name, os.path.dirname(path))
        for path in context.paths()
        if not path.startswith(".hark/")
        for name in _names_in(_text_of(context, path))
    }
    if not cited:
        return []
    cache = context.cached("recall")
    refs = {ref for name, folder in cited for ref in _refs(name, folder, cache)}
    return [rule for rule in cache.get("items", []) if rule["ref"] in refs]


def _tell(context: Context, lead: str, rules: list[dict[str, Any]]) -> str:
    untold = [rule for rule in rules if not context.told_at_an_edit(rule)]
    shown = [
        rule
        for rule in fitting(untold, OUTPUT_LIMIT // 3)
        if context.conversation.is_first(context.mark("cited", rule))
    ]
    context.note_told(shown, door="edit")
    return "\n".join([lead, *(rule["line"] for rule in shown)]) if shown else ""


def _text_of(context: Context, path: str) -> str:
    text = ""
    whole_path = os.path.join(context.checkout.root, path)
    if os.path.isfile(whole_path):
        with suppress(OSError), open(whole_path, "rb") as file:
            text = file.read(FILE_READ).decode(errors="replace")
    text += (context.event.edit.writes_whole or "")[:FILE_READ]
    # Hark's own block lists rules, and cites none.
    head, *blocks = text.split(exported.BEGIN)
    return head + "".join(block.partition(exported.END)[2] for block in blocks)


def _names_in(text: str) -> list[str]:
    # Most files cite nothing, and should not pay for compiling the pattern.
    if not any(start in text for start in ("D-", "NG-", "C-", "SK-", "ADR", "adr", "Adr")):
        return []
    names = (ref or f"ADR-{int(number)}" for ref, number in re.findall(_CITATION, text))
    return list(dict.fromkeys(names))[:MOST_CITED]


def _shared_start(one: str, other: str) -> int:
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _refs(name: str, folder: str, cache: dict[str, Any]) -> list[str]:
    """Where several folders have a record of that number, the nearest to the file is meant."""
    places: dict[str, str] = cache.get("cited_as", {}).get(name, {"": name})
    here = {each["ref"] for each in cache.get("items", [])}
    places = {place: ref for place, ref in places.items() if ref in here or not cache.get("repos")}
    nearness = {place: _shared_start(place.rpartition(":")[2], folder) for place in places}
    return [ref for place, ref in places.items() if nearness[place] == max(nearness.values())]
