"""Show stored text as Markdown, with no HTML, no image and nothing hidden."""

from collections.abc import Sequence
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from hark.common.text.markdown import may_fill_tables

MAX_LENGTH = 20_000  # characters; a longer text is shown as it was typed


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 (the library's name)
        return url.lower().startswith(("https://", "http://", "mailto:"))


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return f'<a href="{escape(tokens[index].attrGet("href"))}" rel="noreferrer nofollow">'


def _always(html: str) -> Any:
    return lambda renderer, tokens, index, options, env: html


def _code(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return f"<pre><code>{escape(tokens[index].content)}</code></pre>"


# Without its rule, an image is a "!" and a link. A link definition would be text that nobody sees.
_parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_parser.disable(["image", "reference"])
for _name, _rule in {
    "link_open": _link,
    "fence": _code,
    "heading_open": _always('<p class="title" dir="auto">'),  # no text can pose as part of the page
    "heading_close": _always("</p>"),
    "th_open": _always("<th>"),  # alignment would need an inline style
    "td_open": _always("<td>"),
}.items():
    _parser.add_render_rule(_name, _rule)


def rendered(text: str) -> SafeString:
    if len(text) > MAX_LENGTH or may_fill_tables(text):
        return format_html('<p class="text">{}</p>', text)
    return SafeString(_parser.render(text))
