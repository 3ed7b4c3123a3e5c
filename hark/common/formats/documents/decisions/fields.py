"""Find labelled values such as a status or a date, however they are laid out."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions.headings import role
from hark.common.formats.documents.markup.inline import BULLET, cells, plain, unbulleted

_LABEL = re.compile(
    r"""
      :?(?P<before_colon>[^:\uff1a|]{1,60}+) (?:::?|\uff1a)
      (?:[*_]{1,2}(?=\s|$)|(?<=[:\uff1a])\*\*|</\w{1,6}>)?
    | (?:\*\*|__) (?P<bold>[^*_]{1,60}+) (?:\*\*|__) \s*+ [-\u2013—]?
    | (?P<bare>[^\W\d]{4,12}+) (?:\s*+$ | \s++[-\u2013—=]\s | \t | \ \ )
    """,
    re.VERBOSE,
)
_SEPARATOR = re.compile(
    r"<br ?/?>|[|·•] (?=[*_]{0,2}\w[\w ]{2,20}+[*_]{0,2} ?:)"
    r"| (?=\*\*\w[\w ]{2,20}+(?::\*\*|\*\* ?:))"
)
_BADGE = re.compile(r"/badge/(\w{1,20}+)-((?>(?:[^-\s)\]?]|--){1,100}))")
_IMAGE_TEXT = re.compile(rf"!\[({languages.STATUS_LABEL})\W++([^\[\]]{{1,100}}+)\]", re.IGNORECASE)
_HTML_CELL = re.compile(r"(?:^\s*+)?(?:<tr>\s*+)?<t[dh]\b[^<>]*+>", re.IGNORECASE)


class Field(NamedTuple):
    role: str
    value: str  # with its markup


def labelled(line: str) -> Field | None:
    """Read `Status: x`, `* **Status** x`, `:status: x`, `Status:: x` and the like."""
    line = unbulleted(line)
    if (match := _LABEL.match(line)) and (name := role(plain(match[match.lastindex or 0]))):
        return Field(name, line[match.end() :].strip())
    return None


def fields(lines: list[str]) -> Iterator[Field]:
    lines = [_HTML_CELL.sub("|", line) for line in lines]
    yield from labelled_lines(lines)
    yield from _tables(lines)
    for line in lines:
        for label, value in _BADGE.findall(line) or _IMAGE_TEXT.findall(line):
            yield Field(role(label), unquote(value).replace("--", "-").replace("_", " "))


def labelled_lines(lines: list[str]) -> Iterator[Field]:
    """Yield the `Label: value` fields. A value may go on, or start, in the lines below."""
    name = ""
    values = [""]
    indent = 0
    for line in lines:
        is_nested = len(line) - len(line.lstrip()) > indent
        pieces = [] if line.lstrip().startswith("|") else [*map(labelled, _SEPARATOR.split(line))]
        starts_anew = any(pieces) or (not is_nested and _starts_an_entry(line, after=values))
        if starts_anew or (not line and any(values)):
            yield Field(name, "\n".join(values).strip())
            name = ""
            values = [""]
        if on_this_line := [field for field in pieces if field]:
            yield from on_this_line[:-1]
            name = on_this_line[-1].role
            values = [on_this_line[-1].value]
            indent = len(line) - len(line.lstrip())
        elif name and line:
            values = [*values[:20], line] if any(values) else [line]
    yield Field(name, "\n".join(values).strip())


def _starts_an_entry(line: str, *, after: list[str]) -> bool:
    if BULLET.match(line) and (after == [""] or BULLET.match(after[0])):
        line = unbulleted(line)
    return bool(BULLET.match(line) or re.match(r"\||[\s>]*+:?[\w *]{1,40}+:(?!//|\S*[\[`])", line))


def _tables(lines: list[str]) -> Iterator[Field]:
    rows = [line for line in lines if line.strip("|+-=: \t")]
    for _, group in groupby(rows, key=lambda line: "|" in line):
        table = [row for row in map(cells, group) if row]
        if all(len(row) == 1 for row in table):  # AsciiDoc and HTML allow one cell a line
            table = [label + value for label, value in pairwise(table)]
        yield from _table(table)


def _table(table: list[list[str]]) -> Iterator[Field]:
    header = [role(plain(cell)) for cell in table[0][:20]] if table else []
    is_across = len(table) > 1 and any(header[1:])
    if is_across or (len(header) > 2 and any(header) and len(table) == 2):
        # Several rows are a history, unless they name other records, as an index does.
        if len(table) == 2 or "title" not in header:
            for row in table[1:]:
                yield from map(Field, header, row)
        if len(header) > 2:
            return
    for row in table:
        if len(row) > 1 and role(plain(row[1])) not in ("status", "date"):
            yield Field(role(plain(row[0])), row[1])
