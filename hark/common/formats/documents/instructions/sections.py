"""Make one record of each section of a file."""

import re
from collections import Counter
from dataclasses import replace

from hark.common.formats.documents.markup.inline import (
    plain,
    unbulleted,
    words,
)
from hark.common.formats.documents.markup.outline import Outline, Section, tidy
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.text.plain import clip

_IMPORT = re.compile(r"\s*+@[\w~./\\-]++")
_LICENCE = re.compile(r"\W*+(?:copyright|spdx-|licen[sc]ed under|©)", re.IGNORECASE)


def records_by_section(template: ParsedRecord, outline: Outline) -> dict[Section, ParsedRecord]:
    """Return a copy of `template` for each section that has text of its own."""
    records = {}
    uses: Counter[str] = Counter()
    for section in (outline.preamble, *outline.sections):
        anchor = _anchor(section, uses)
        span = range(section.text_start, section.text_end)
        body = tidy(
            outline.shown[number] for number in span if not _IMPORT.fullmatch(outline.prose[number])
        )
        is_banner = not section.level and outline.sections and _LICENCE.match(body)
        if is_banner or not any(words(plain(line)) for line in body.split("\n")):
            continue
        title = _title(section) or outline.front_matter.get("description") or _first_words(body)
        original = "\n".join(outline.lines[section.start : section.text_end]).strip("\n")
        records[section] = replace(
            template, anchor=anchor, original=original, title=title, body=body
        )
    return records


def with_left_out(outline: Outline, by_section: dict[Section, ParsedRecord]) -> list[ParsedRecord]:
    """Return the records. The first one lists the parts of the file that gave no record."""
    left_out = [
        f"the line “{clip(line.strip(), 100)}” points to another file, which is not followed"
        for line in outline.prose
        if _IMPORT.fullmatch(line)
    ]
    for section in (outline.preamble, *outline.sections):
        if section in by_section:
            continue
        lines = [line for line in outline.own_prose(section) if not _IMPORT.fullmatch(line)]
        name = f"its section “{clip(section.title, 100)}”" if section.level else "its opening text"
        if any(words(plain(line)) for line in lines):
            left_out.append(f"{name} is a licence notice or an index")
        elif section.level > 1 and not section.children:
            left_out.append(f"{name} has no text of its own")
    records = list(by_section.values())
    return [replace(records[0], left_out=left_out), *records[1:]] if records else []


def _anchor(section: Section, uses: Counter[str]) -> str:
    """Return the heading's slug. A repeat is told apart by its parent, and then by a number."""
    slug = _slug(section)
    if uses[slug] and section.parent and section.parent.level:
        slug = f"{_slug(section.parent)}/{slug}"
    uses[slug] += 1
    return slug if uses[slug] == 1 else f"{slug}~{uses[slug]}"


def _slug(section: Section) -> str:
    return ("-".join(words(section.title))[:80] or "section") if section.level else ""


def _title(section: Section) -> str:
    headings = [section.parent.title if section.parent else "", section.title]
    # A heading such as "AGENTS.md" says nothing of the subject.
    return ": ".join(h for h in headings if h and not re.fullmatch(r"(?i)[\w.-]++(?<=\.md)", h))


def _first_words(body: str) -> str:
    lines = (plain(unbulleted(line)) for line in body.split("\n"))
    return clip(next(filter(None, lines), ""), 100)
