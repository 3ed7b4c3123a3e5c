"""Divide a document into its sections."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hark.common.formats.documents import languages
from hark.common.formats.documents.markup import blocks, front_matter
from hark.common.formats.documents.markup.inline import MAX_LINE_LENGTH, plain
from hark.common.formats.documents.parsed import Skipped

MAX_LINES = 100_000
MAX_SECTIONS = 5_000

_HASHES = re.compile(r" {0,3}(#{1,6}+)(?:\s++|(?<=##)|(?=[A-Z][a-z]|ADR|\d++\. ))(\S.*)")
_EQUALS = re.compile(r"(={1,6}+|#{1,6}+)\s++(\S.*)")
_HTML = re.compile(r"\s*+<h([1-6])[^<>]*+>(.*)</h\1>", re.IGNORECASE)
_UNDERLINE = re.compile(r" {0,3}(=|-)\1++")
_NO_HEADING = re.compile(
    rf"[|>]|[-*+] |\*\*.*:|(?i:{languages.STATUS_LABEL}|{languages.DATE_LABEL}) ?: "
)
_ADORNMENT = re.compile(r"""([-=~^#*+"'`_.:])\1{2,}+""")


@dataclass(eq=False)
class Section:
    """A heading and what follows it. The positions are line numbers, counted from zero."""

    level: int
    heading: str  # as written
    start: int
    text_start: int
    text_end: int = 0  # at the next heading
    end: int = 0  # after its subsections
    title: str = ""  # without markup
    parent: "Section | None" = None
    children: "list[Section]" = field(default_factory=list)


class Outline:
    def __init__(self, text: str, suffix: str) -> None:
        self.front_matter, text = front_matter.split(text)
        self.lines = text.split("\n", MAX_LINES)
        if len(self.lines) > MAX_LINES:
            raise Skipped(f"it has over {MAX_LINES:,} lines")
        syntax = _syntax(text, suffix)
        scanned = list(blocks.SCANNERS[syntax]([line.rstrip() for line in self.lines]))
        self.shown = [line.shown for line in scanned]
        self.prose = [line.prose[:MAX_LINE_LENGTH] for line in scanned]
        self.sections = list(_headings(self.prose, syntax))
        if len(self.sections) > MAX_SECTIONS:
            raise Skipped(f"it has over {MAX_SECTIONS:,} sections")
        self.preamble = Section(level=0, heading="", start=0, text_start=0)
        _nest([self.preamble, *self.sections], len(self.lines))

    def text(self, start: int, end: int) -> str:
        """Return the lines as a reader sees them: with code, and without comments."""
        return tidy(self.shown[start:end])

    def own_prose(self, section: Section) -> list[str]:
        return self.prose[section.text_start : section.text_end]


def tidy(lines: Iterable[str]) -> str:
    """Join lines, without runs of blank ones or a rule at either end."""
    paragraphs = re.split(r"\n\n+", "\n".join(lines).strip("\n"))
    for edge in (-1, 0):
        if paragraphs and not paragraphs[edge].strip("-*_' "):
            del paragraphs[edge]
    return "\n\n".join(paragraphs)


def _syntax(text: str, suffix: str) -> blocks.Syntax:
    if suffix in ("adoc", "asciidoc") or (suffix == "txt" and re.search(r"(?m)^== \w", text)):
        return "asciidoc"
    if suffix in ("rst", "txt") and not re.search(r"(?m)^## \w", text):
        return "rst"
    return "rst" if suffix == "rst" and re.search(r"(?m)^[=*#-]{4,}+\r?$", text) else "markdown"


def _headings(prose: list[str], syntax: blocks.Syntax) -> Iterator[Section]:
    prefixed = _EQUALS if syntax == "asciidoc" else _HASHES
    underlined = _ADORNMENT if syntax == "rst" else _UNDERLINE
    # reStructuredText ranks its styles of underline in the order in which they first appear.
    levels = {} if syntax == "rst" else {"=": 1, "-": 2}
    next_unread = 0  # the first line that is no part of an earlier heading
    for number, (line, below) in enumerate(zip(prose, [*prose[1:], ""], strict=True)):
        if number < next_unread or not line:
            continue
        above = prose[number - 1] if number > next_unread else ""
        if syntax != "rst" and (match := prefixed.match(line)):
            closed = match[2].rstrip(match[1][0])
            yield Section(
                len(match[1]), closed if closed.endswith(" ") else match[2], number, number + 1
            )
            next_unread = number + 1
        elif match := _HTML.match(line):
            yield Section(int(match[1]), match[2], number, number + 1)
            next_unread = number + 1
        elif (match := underlined.fullmatch(below)) and not _ADORNMENT.fullmatch(line):
            # A rule under a list, a table or a paragraph makes no heading, whatever it renders as.
            is_rule = above or _NO_HEADING.match(line)
            if syntax == "rst" or match[1] == "=" or not is_rule:
                is_overlined = syntax == "rst" and bool(_ADORNMENT.fullmatch(above))
                style = match[1] * 2 if is_overlined else match[1]
                level = levels.setdefault(style, len(levels) + 1)
                yield Section(level, line.strip(), number - is_overlined, number + 2)
                next_unread = number + 2


def _nest(sections: list[Section], line_count: int) -> None:
    open_sections: list[Section] = []
    for section in sections:
        section.title = plain(section.heading)
        section.text_end = section.end = line_count
        if open_sections:
            open_sections[-1].text_end = section.start
            while open_sections[-1].level >= section.level:
                open_sections.pop().end = section.start
            section.parent = open_sections[-1]
            section.parent.children.append(section)
        open_sections.append(section)
