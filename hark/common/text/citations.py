"""Find the rules that a file's text cites, as `D-12` or as an imported record's `ADR-0038`."""

import re
from collections.abc import Collection, Mapping
from itertools import takewhile

from hark.common.text import exported

MAX_CITED = 50
_CITATION = (
    r"(?<![\w/-])((?:WS-)?(?:D|NG|C|SK)-\d{1,9})\b"
    r"|(?<![a-zA-Z])(?i:ADR)[-_ (#/]{0,2}(\d{1,5})(?!\d)"
)


def cited_names(text: str) -> list[str]:
    # Most files cite nothing, and should not pay for compiling the pattern.
    if not any(start in text for start in ("D-", "NG-", "C-", "SK-", "ADR", "adr", "Adr")):
        return []
    # Hark's own block lists rules, and cites none.
    head, *blocks = text.split(exported.BEGIN)
    text = head + "".join(block.partition(exported.END)[2] for block in blocks)
    names = (ref or f"ADR-{int(number)}" for ref, number in re.findall(_CITATION, text))
    return list(dict.fromkeys(names))[:MAX_CITED]


def nearest_refs(folder: str, refs_by_file: Mapping[str, str], known: Collection[str]) -> list[str]:
    """Return the refs nearest to `folder`, where several folders have a record of one number."""
    nearness = {
        ref: _shared_depth(file.rpartition(":")[2], folder)
        for file, ref in refs_by_file.items()
        if ref in known
    }
    return [ref for ref, depth in nearness.items() if depth == max(nearness.values())]


def _shared_depth(one: str, other: str) -> int:
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
