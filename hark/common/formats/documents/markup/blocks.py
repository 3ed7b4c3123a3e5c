"""Tell prose from code and comments, line by line."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from hark.common.formats.code_blocks import code_lines
from hark.common.formats.documents.markup.inline import BULLET

Syntax = Literal["markdown", "rst", "asciidoc"]

_CODE_OR_COMMENT = re.compile(r"`[^`]*+`|<!--|\{/\*")
_COMMENT_ENDS = {"<!--": "-->", "{/*": "*/}"}
_LINK_AS_COMMENT = re.compile(r"\[(?://|comment|_)\]: ")
_RST_CODE = re.compile(r"\.\. (?:code|sourcecode|parsed-literal|raw|literalinclude|uml|mermaid)")
_RST_COMMENT = re.compile(r"\.\.(?:$| (?!\S*::|\[))")
_ASCIIDOC_DELIMITER = re.compile(r"-{4,}+|\.{4,}+|\+{4,}+|/{4,}+|```")


class Line(NamedTuple):
    shown: str  # without comments
    prose: str  # without code blocks either


_HIDDEN = Line("", "")


def _markdown(lines: list[str]) -> Iterator[Line]:
    code = code_lines(lines)
    comment_end = ""
    for number, line in enumerate(lines):
        if number in code and not comment_end:
            yield Line(line, "")
        else:
            line, comment_end = _without_comments(line, comment_end)
            yield _HIDDEN if _LINK_AS_COMMENT.match(line) else Line(line, line)


def _without_comments(line: str, comment_end: str) -> tuple[str, str]:
    """Return what shows of the line, and the mark that would end a comment left open."""
    kept = []
    position = 0
    while True:
        if comment_end:
            if (end := line.find(comment_end, position)) < 0:
                break
            position = end + len(comment_end)
            comment_end = ""
        if not (mark := _CODE_OR_COMMENT.search(line, position)):
            kept.append(line[position:])
            break
        comment_end = _COMMENT_ENDS.get(mark[0], "")
        kept.append(line[position : mark.start() if comment_end else mark.end()])
        position = mark.end()
    return "".join(kept).rstrip(), comment_end


def _rst(lines: list[str]) -> Iterator[Line]:
    block_indent = None
    is_comment = False
    for line in lines:
        text = line.lstrip()
        indent = len(line) - len(text)
        if block_indent is not None and (not text or indent > block_indent):
            yield _HIDDEN if is_comment else Line(line, "")
            continue
        is_comment = bool(_RST_COMMENT.match(text))
        opens_code = _RST_CODE.match(text) or (text.endswith("::") and not text.startswith(".. "))
        block_indent = indent if is_comment or opens_code else None
        yield _HIDDEN if is_comment else Line(line, line)


def _asciidoc(lines: list[str]) -> Iterator[Line]:
    delimiter = above = ""
    for line in lines:
        is_underline = above[:1].isalnum() and abs(len(above) - len(line)) < 2
        is_literal = line[:1].isspace() and not above and not BULLET.match(line)
        if delimiter:
            scanned = _HIDDEN if delimiter.startswith("/") else Line(line, "")
            delimiter = "" if line == delimiter else delimiter
        elif line.startswith("```") or (_ASCIIDOC_DELIMITER.fullmatch(line) and not is_underline):
            delimiter = "```" if line.startswith("`") else line
            scanned = _HIDDEN if delimiter.startswith("/") else Line(line, "")
        elif line.startswith(("//", "[[", "[#", "ifdef::", "ifndef::", "endif::", "toc::")):
            scanned = _HIDDEN
        else:
            scanned = Line(line, "" if is_literal else line)
        above = scanned.prose
        yield scanned


SCANNERS: dict[Syntax, Callable[[list[str]], Iterator[Line]]] = {
    "markdown": _markdown,
    "rst": _rst,
    "asciidoc": _asciidoc,
}
