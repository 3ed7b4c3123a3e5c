"""Take out of an instruction file the blocks that other tools write and rewrite there."""

import re

_COMMENT = re.compile(r"\s*<!--([^<>]{1,200})-->\s*")
_EDGE = re.compile(r"(?<![a-z])(?:(begin|start)|end)(?![a-z])")
_TAG = re.compile(r"\s*<(/?)([\w-]{1,60}[-_](?:context|memory|memories|guidelines))>\s*")
# Such markers fence off what people wrote.
_BY_PEOPLE = re.compile(r"manual|custom|user|ignore|lint|team|project")


def without_generated(text: str) -> tuple[str, list[str]]:
    """Return the text without those blocks, and the names of the blocks."""
    kept: list[str] = []
    opened: dict[str, int] = {}
    names = []
    for line in text.split("\n"):
        name, opens = _marker(line.lower()) if "<" in line else ("", False)
        if name and not opens and name in opened:
            del kept[opened[name] :]
            opened.clear()
            names.append(name)
            continue
        if name and opens:
            opened[name] = len(kept)
        kept.append(line)
    return "\n".join(kept), list(dict.fromkeys(names))


def _marker(line: str) -> tuple[str, bool]:
    """Return the first word of a block's name, and whether this line opens the block."""
    if _BY_PEOPLE.search(line):
        return "", False
    if tag := _TAG.fullmatch(line):
        return tag[2], not tag[1]
    comment = _COMMENT.fullmatch(line)
    if comment and (edge := _EDGE.search(comment[1])):
        name = re.search(r"[a-z][a-z.-]*[a-z]", _EDGE.sub(" ", comment[1]))
        return name[0] if name else "", bool(edge[1])
    return "", False
