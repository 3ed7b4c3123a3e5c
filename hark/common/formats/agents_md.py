"""Keep Hark's block in an `AGENTS.md` that belongs to someone else.

Everything here works on bytes, so that what lies outside the block survives in any encoding.
"""

import codecs
import re
from collections.abc import Callable, Iterator

from hark.common.formats.code_blocks import code_lines
from hark.common.text import exported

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


class Unwritable(Exception):
    """The file cannot take the block without risk to its other content."""


def with_block(document: bytes, text: str) -> bytes:
    """Return the document with `text` between the markers, and no other byte changed or added.

    A new block goes to the top, where no growth of the file can push it out of an agent's
    reach. A block that someone moved stays where it is, for as long as it is within reach.
    """
    if b"\0" in document:
        raise Unwritable("it is UTF-16 or binary; save it as UTF-8")
    bom = codecs.BOM_UTF8 if document.startswith(codecs.BOM_UTF8) else b""
    document = document.removeprefix(bom)
    if span := _find_block(document):
        before = document[: span[0]]
        after = document[span[1] :]
        block = _block(text, like=document[span[0] :])
        hides_front_matter = not before and _FRONT_MATTER.match(after)
        if len(bom + before + block) <= READ_LIMIT and not hides_front_matter:
            return bom + before + block + after
        document = before + after
    front_matter = _FRONT_MATTER.match(document)
    top = front_matter.end() if front_matter else 0
    head = document[:top]
    if head and not head.endswith(b"\n"):
        head += _newline(document)
    return bom + head + _block(text, like=document) + document[top:]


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


def _block(text: str, *, like: bytes) -> bytes:
    newline = _newline(like)
    return b"".join(line + newline for line in [BEGIN, *text.encode().splitlines(), END])


def _newline(document: bytes) -> bytes:
    return match[0] if (match := _NEWLINE.search(document)) else b"\n"


def _find_block(document: bytes) -> tuple[int, int] | None:
    markers = list(_markers(document))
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


def _markers(document: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Yield each marker line with its span. One in a code fence is an example, not a marker."""
    fenced = code_lines(
        (line.decode("latin-1") for line in document.splitlines()), only_fenced=True
    )
    offset = 0
    for number, line in enumerate(document.splitlines(keepends=True)):
        if number not in fenced and line.strip() in (BEGIN, END):
            yield line.strip(), offset, offset + len(line)
        offset += len(line)
