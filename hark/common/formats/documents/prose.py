"""Read what the start of a text says, without its layout, markup or link targets.

The text may be Markdown or plain, so whatever could be part of a path or a command stays.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hark.common.formats.documents.markup.inline import STRUCK
from hark.common.text.markdown import may_fill_tables
from hark.common.text.plain import one_line
from hark.common.text.sentences import sentences, shorten

MAX_CHARACTERS = 4_000

_PARSER = MarkdownIt("commonmark").enable("table").disable("html_block")
_ONE_PLAIN_LINE = re.compile(r"[^\W\d][^\n]*")
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|^\.\. [\w-]++::.*?$|^\.\. _.*?$|^(?::::|!!!|\[!\w++\]).*?$", re.S | re.M
)
_IMAGE = re.compile(r"!\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\])|\[\^\w++\]")
_LINK = re.compile(
    r"""
      (?<!\w) \[([^\[\]]*+)\] (?: \((?>(?:[^()]++|\([^()]*+\))*)\) | \[[^\[\]]*+\] )
    | <(https?://[^\s<>]++)>
    | \b(?:xref:|link:|https?://)[^\s\[]++ \[([^\[\]]++)\]
    | :[a-z]{2,12}:`([^`<]*+)[^`]*+`
    | (?<![`\w])`([^`<]*+)[^`]*+`__?(?!\w)
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"`++([^`]++)`++")
_EMPHASIS = re.compile(
    r"""
      (?<![^\s("“\[]) (?: (\*{1,3}) (?=[^\s*./]) ([^*]++) (?<![\s/]) \1
                        | (_|__(?=[^_\s]*+\s)) (?=[^\s_]) ([^_]++) (?<!\s) \3 )
      (?![^\s.,;:!?)"”\]]|\.\w)
    """,
    re.VERBOSE,
)
_LAYOUT_TAG = re.compile(r"<br ?/?>|&nbsp;|<(b|i|em|strong|u|code|a)(?: [^<>]*+)?>([^<>]*+)</\1>")


class Block(NamedTuple):
    kind: Literal["paragraph", "item", "heading", "code"]
    text: str


def blocks(text: str) -> list[Block]:
    """Return each paragraph, list item, heading and code block as one line, and no tables."""
    text = STRUCK.sub("", _HIDDEN.sub("", text[:MAX_CHARACTERS])).strip("\n")
    if _ONE_PLAIN_LINE.fullmatch(text):
        return [Block("paragraph", unmarked(text))]
    if may_fill_tables(text):
        text = "\n".join(line for line in text.splitlines() if "|" not in line)
    tokens: list[Token] = []
    _PARSER.block.parse(text.replace("\r\n", "\n"), _PARSER, {}, tokens)
    return [block for block in _blocks(tokens) if block.text]


def _blocks(tokens: list[Token]) -> Iterator[Block]:
    for index, token in enumerate(tokens):
        if token.type in ("fence", "code_block"):
            yield Block("code", "; ".join(filter(None, map(one_line, token.content.split("\n")))))
        elif token.type == "heading_open":
            yield Block("heading", unmarked(tokens[index + 1].content))
        elif token.type == "paragraph_open":
            is_item = index and tokens[index - 1].type == "list_item_open"
            yield Block("item" if is_item else "paragraph", unmarked(tokens[index + 1].content))


def unmarked(text: str) -> str:
    pieces = _CODE.split(_LINK.sub(lambda link: link[link.lastindex or 0], _IMAGE.sub("", text)))
    code = iter(pieces[1::2])
    # Code waits outside, so that nothing in it is taken for markup.
    prose = "\0".join(piece.replace("\0", "") for piece in pieces[::2])
    prose = _LAYOUT_TAG.sub(lambda tag: tag[2] or " ", " ".join(prose.split()))
    prose = _EMPHASIS.sub(lambda marked: marked[2] or marked[4], prose)
    prose = re.sub(r"(?<![:\\./])\\_", "_", prose)
    return one_line(re.sub("\0", lambda _: next(code), prose))


def opening(text: str, limit: int, longest: int) -> str:
    """Return the first sentences that fit in `limit`, or else the first, cut to `longest`."""
    return _opening(text[: min(max(limit, longest) * 4, MAX_CHARACTERS)], limit, longest)


@lru_cache(maxsize=4096)
def _opening(text: str, limit: int, longest: int) -> str:
    paragraphs = [block.text for block in blocks(text) if block.kind in ("paragraph", "item")]
    line = " ".join(map(with_full_stop, paragraphs) if paragraphs[1:] else paragraphs)
    first = "".join(sentences(line)[:1])
    return shorten(line, limit) if len(first) <= limit else shorten(first, max(limit, longest))


def with_full_stop(text: str) -> str:
    return text if text.rstrip("\"”')")[-1:] in ".!?:;,…。" else f"{text}."
