"""Read an agent's closing message as the Markdown that it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

_LABEL = re.compile(
    r"(?i)[\W_]{0,8}(?:(?P<next>(?:(?:here|are|the|some|my|suggested|recommended|possible) ){0,4}"
    r"next steps?(?: for you)?|next(?: up)?"
    r"|what['’]s next)|(?P<warnings>warnings?|watch out(?: for)?|caution|careful|caveats?"
    r"|heads.up|gotchas?))[*_\s\]]{0,4}(?::[*_\s]{0,4}|$)"
)


class ClosingMessage(NamedTuple):
    done: list[str]
    next: list[str]
    warnings: list[str]


class _Line(NamedTuple):
    text: str
    block: int  # which paragraph or heading it is in
    item: int | None = None  # which item of an outermost list
    heading: int = 0  # its level
    resumes_a_list: bool = False  # it is in one that starts at 2 or later


def read_closing_message(message: str) -> ClosingMessage:
    """Sort each line into one part. A label leads its own paragraph, and the list after it."""
    parts: dict[str, list[str]] = {name: [] for name in ClosingMessage._fields}
    part = "done"
    last = _Line("", -1)
    last_list = "done"  # the part that the last list went to
    under_heading = 0  # the level of the heading that labels the present part
    is_label_alone = False
    for line in _lines(message):
        text = line.text
        label = _LABEL.match(text)
        starts_a_paragraph = line.item is None and line.block != last.block
        if label and line.item is not None and part != "done":  # one item of a labelled list
            parts[label.lastgroup or part] += filter(None, [text[label.end() :]])
            last = line._replace(item=-1)
            continue
        if label:
            part, text = label.lastgroup or "done", text[label.end() :]
            under_heading = line.heading
        elif line.resumes_a_list:
            part = last_list
        elif line.heading or (starts_a_paragraph and not is_label_alone):
            stays = line.heading > under_heading if line.heading else last.item is None
            under_heading = under_heading if stays else 0
            part = part if under_heading else "done"
        elif line.item is not None and line.item != last.item and _LABEL.match(last.text):
            part = part if last.item is None or last.item == -1 else "done"
        last_list = last_list if line.item is None else part
        is_label_alone = not text
        continues_an_item = line.item is not None and line.item == last.item and not label
        if continues_an_item and part != "done" and parts[part]:
            parts[part][-1] += f" {text}"
        elif text:
            parts[part].append(text)
        last = line
    return ClosingMessage(**parts)


def _lines(message: str) -> Iterator[_Line]:
    item = None
    heading = 0
    resumes = False
    for index, token in enumerate(MarkdownIt("commonmark", {"html": False}).parse(message)):
        if token.type.startswith("list_item") and token.level == 1:
            item = index if token.type == "list_item_open" else None
        elif token.type.startswith("heading"):
            heading = int(token.tag[1]) if token.type == "heading_open" else 0
        elif token.type.startswith("ordered_list") and token.level == 0:
            resumes = "start" in token.attrs
        for text in filter(None, map(str.strip, token.content.split("\n"))):
            yield _Line(text, index, item, heading, resumes)
