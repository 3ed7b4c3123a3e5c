"""Find the code blocks of a Markdown document."""

from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token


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
