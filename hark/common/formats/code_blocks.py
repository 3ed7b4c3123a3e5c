"""Find the code blocks of a Markdown document."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)]) ")


def _pre_or_comment(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Open an HTML block only at `<pre>` or a comment: MDX puts code fences inside other tags."""
    is_opaque = state.src.startswith(("<pre", "<!--"), state.bMarks[line] + state.tShift[line])
    return is_opaque and html_block(state, line, end, silent)


_PARSER = MarkdownIt("commonmark").disable("reference")
_PARSER.block.ruler.at("html_block", _pre_or_comment, {"alt": ["paragraph", "blockquote"]})


class _CodeTokens(list[Token]):
    """A list that keeps only the tokens of code, since deeply nested lists make millions."""

    def append(self, token: Token) -> None:
        if token.type in ("fence", "code_block", "html_block"):
            super().append(token)


def code_lines(lines: Iterable[str], *, only_fenced: bool = False) -> set[int]:
    """Return the numbers, from zero, of the lines that are code, fences included."""
    tokens = _CodeTokens()
    _PARSER.block.parse("\n".join(lines), _PARSER, {}, tokens)
    numbers: set[int] = set()
    for token in tokens:
        is_comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
        if token.map and (token.type == "fence" or not (only_fenced or is_comment)):
            numbers.update(range(*token.map))
    return numbers


def without_code_blocks(text: str) -> str:
    """Return the text without its code, also where that is not quite marked as Markdown asks."""
    lines = _with_lists_dedented(text.split("\n"))
    dropped = set[int]()
    for token in MarkdownIt().parse("\n".join(lines)):
        if token.type in ("fence", "code_block") and token.map:
            dropped.update(range(*token.map))
        elif token.type == "inline" and token.map:
            dropped.update(_indented_after_a_colon(lines, *token.map))
    kept = "\n".join(line for number, line in enumerate(lines) if number not in dropped)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"```.*?```", "", kept))


def _with_lists_dedented(lines: list[str]) -> list[str]:
    """Dedent each list, since Markdown takes one that is indented under a paragraph for code."""
    margin = 0
    is_in_a_list = False
    dedented = []
    for line in (line.expandtabs(4) for line in lines):
        indent = len(line) - len(line.lstrip())
        if line.strip() and (not is_in_a_list or indent <= margin):
            is_in_a_list = bool(_LIST_ITEM.match(line))
            margin = indent if is_in_a_list else 0
        dedented.append(line[margin:])
    return dedented


def _indented_after_a_colon(lines: list[str], start: int, stop: int) -> Iterator[int]:
    """Yield the numbers of lines that Markdown adds to a paragraph, but that were meant as code."""
    margin = None
    for number in range(start, stop):
        line = lines[number].expandtabs(4)
        indent = len(line) - len(line.lstrip(" -*0123456789."))
        if margin is not None and line.startswith(" " * (margin + 4)):
            yield number
        else:
            margin = indent if line.rstrip().endswith(":") else None
