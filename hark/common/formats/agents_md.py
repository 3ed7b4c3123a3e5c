"""Keep Hark's block in an `AGENTS.md` that belongs to someone else.

Everything here works on bytes, so that what lies outside the block survives in any encoding.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from hark.common.errors import Unwritable
from hark.common.formats.code_blocks import code_lines
from hark.common.text import exported
from hark.common.text.blocks import without_layout

BEGIN = exported.BEGIN.encode()
END = exported.END.encode()
POINTER = "This repository's own instructions are in CLAUDE.md. Read it, unless you have it."
READ_LIMIT = 32 * 1024  # Codex reads no further

# YAML or TOML: after any comments and blank lines comes a key, a table or the closing line.
_FRONT_MATTER = re.compile(
    rb"""(---|\+\+\+)[ \t]*\r?\n
    (?:[ \t]*(?:\#.*)?\r?\n)*+
    (?:[ \t]*(?:(?:[\w.$-]+|"[^"\n]*"|'[^'\n]*')[ \t]*[:=]|[\[{]).*\n(?:.*\n)*?)?
    (?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)""",
    re.VERBOSE,
)
_NEWLINE = re.compile(rb"\r\n|\n|\r")

_Marker = tuple[bytes, int, int]  # with the span of its line


def with_block(document: bytes, text: str) -> bytes:
    """Return the document with `text` between the markers, and no other byte changed.

    A new block goes to the top, where no growth of the file can push it out of an agent's
    reach, and a blank line sets it apart. A block that someone moved stays where it is, for as
    long as it is within reach.
    """
    if b"\0" in document:
        raise Unwritable("it is UTF-16 or binary; save it as UTF-8")
    bom = codecs.BOM_UTF8 if document.startswith(codecs.BOM_UTF8) else b""
    document = document.removeprefix(bom)
    if span := _find_block(document):
        before = document[: span[0]]
        after = document[span[1] :]
        block = document[span[0] : span[1]]
        if not text or without_layout(_between_markers(block)) != without_layout(text):
            block = _block(text, like=document[span[0] :])
        hides_front_matter = not before and _FRONT_MATTER.match(after)
        if len(bom + before + block) <= READ_LIMIT and not hides_front_matter:
            return bom + before + block + after
        document = before + after
    front_matter = _FRONT_MATTER.match(document)
    block = _block(text, like=document)
    newline = _newline(document)
    if not front_matter:
        return bom + block + (newline + document if document else b"")
    head = front_matter[0] if front_matter[0].endswith(b"\n") else front_matter[0] + newline
    return bom + head + newline + block + document[front_matter.end() :]


def pointer(document: bytes, claude_md: Callable[[], bytes]) -> str:
    """Return a line that names CLAUDE.md, which OpenCode ignores once Hark adds an AGENTS.md."""
    if document.removeprefix(codecs.BOM_UTF8).replace(block_of(document), b"").strip():
        return ""
    theirs = claude_md().removeprefix(codecs.BOM_UTF8)
    says_more = theirs.strip() not in (b"", b"@AGENTS.md", b"AGENTS.md") and BEGIN not in theirs
    return f"{POINTER}\n\n" if says_more else ""


def block_of(document: bytes) -> bytes:
    start, stop = _find_block(document := document.removeprefix(codecs.BOM_UTF8)) or (0, 0)
    return document[start:stop]


def text_of(document: bytes) -> str:
    """Return the stamped text in the block, which is all of it but the markers and the pointer."""
    text = _between_markers(block_of(document)).lstrip("\n")
    first, _, rest = text.partition("\n\n")
    return rest if first.split() == POINTER.split() else text


def _between_markers(block: bytes) -> str:
    return b"".join(line + b"\n" for line in block.splitlines()[1:-1]).decode(errors="replace")


def _block(text: str, *, like: bytes) -> bytes:
    newline = _newline(like)
    lines = [b"", *text.encode().splitlines()] if text else []
    return b"".join(line + newline for line in [BEGIN, *lines, END])


def _newline(document: bytes) -> bytes:
    return match[0] if (match := _NEWLINE.search(document)) else b"\n"


def _find_block(document: bytes) -> tuple[int, int] | None:
    markers = list(_markers(document)) or _swallowed_markers(document)
    match markers:
        case []:
            return None
        case [(first, start, _), (second, _, stop)] if (first, second) == (BEGIN, END):
            return start, stop
    listed = ", ".join(marker.decode() for marker, _, _ in markers[:4])
    raise Unwritable(
        f"its Hark markers are damaged (found {listed}); keep one begin line and one end line, "
        "in that order, or remove the block"
    )


def _markers(document: bytes) -> Iterator[_Marker]:
    """Yield the marker lines. One in a code fence is an example, not a marker."""
    fenced = code_lines(
        (line.decode("latin-1") for line in document.splitlines()), only_fenced=True
    )
    return (marker for number, marker in _marker_lines(document) if number not in fenced)


def _swallowed_markers(document: bytes) -> list[_Marker]:
    """Find a block below a fence that someone left open. Unlike an example, it has a stamp."""
    for begin, end in pairwise(marker for _, marker in _marker_lines(document)):
        text = _between_markers(document[begin[1] : end[2]])
        if (begin[0], end[0]) == (BEGIN, END) and exported.read_stamp(text):
            return [begin, end]
    return []


def _marker_lines(document: bytes) -> Iterator[tuple[int, _Marker]]:
    offset = 0
    for number, line in enumerate(document.splitlines(keepends=True)):
        if line.strip() in (BEGIN, END):
            yield number, (line.strip(), offset, offset + len(line))
        offset += len(line)
