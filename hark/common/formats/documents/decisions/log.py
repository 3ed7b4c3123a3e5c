"""Read a file that holds many decisions, one under each heading."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import replace

from hark.common.formats.documents import dates, scopes
from hark.common.formats.documents.decisions import titles
from hark.common.formats.documents.decisions.fields import labelled
from hark.common.formats.documents.decisions.headings import role, whole_role
from hark.common.formats.documents.decisions.record import read_decision
from hark.common.formats.documents.directive import derive_directive
from hark.common.formats.documents.markup.inline import words
from hark.common.formats.documents.markup.outline import Outline, Section
from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.documents.places import Place
from hark.common.text.plain import excerpt

_NUMBER = re.compile(r"\W?((?:adr|decision|[a-z]{1,6}(?=-))\W{0,2})?(\d{1,5})(?![\w-]|\.\d)", re.I)
_STAMP = re.compile(
    r"[\[(]?(\d{4}-\d\d-\d\d)(?:[ T]\d\d:\d\d(?::\d\d)?(?: ?(?:Z|UTC))?)?[\])]?[-\u2013—:| ]*+"
)


def read_log(place: Place, outline: Outline) -> list[ParsedRecord]:
    """Return a record for each entry, or none if the file is no log."""
    by_entry = dict(_read_entries(place, outline))
    if not by_entry:
        return []
    records = list(by_entry.values())
    if scopes.names_paths(outline.front_matter):
        warning = "the paths in its file’s front matter are not given to a log’s entries"
        records = [replace(record, warnings=[*record.warnings, warning]) for record in records]
    return [replace(records[0], left_out=list(_left_out(outline, by_entry))), *records[1:]]


def _entries(place: Place, outline: Outline) -> list[Section]:
    """Return a log's entries, or none for a record that only numbers its own sections."""
    entries: list[Section] = []
    for section in outline.sections:
        is_inside = bool(entries) and section.start < entries[-1].end
        if not is_inside and _is_an_entry(place, outline, section):
            entries.append(section)
    is_whole_file = len(entries) == 1 and entries[0] is outline.sections[0]
    return entries if len(entries) > 1 or (place.is_log and not is_whole_file) else []


def _left_out(outline: Outline, entries: Container[Section]) -> Iterator[str]:
    end = 0  # of the last entry that was read
    for section in (outline.preamble, *outline.sections):
        has_text = bool(outline.text(section.text_start, section.text_end))
        if section in entries:
            end = section.end
        elif section.start < end or not (has_text or (section.level and not section.children)):
            continue
        elif not section.level or (section is outline.sections[0] and section.children):
            yield "its opening text is in no entry"
        else:
            title = excerpt(section.title, 100)
            yield f"its section “{title}” has no status, number or date, or is a template"


def _read_entries(place: Place, outline: Outline) -> Iterator[tuple[Section, ParsedRecord]]:
    entries = _entries(place, outline)
    uses = Counter[str]()
    headings = [_STAMP.sub("", entry.title).strip("-\u2013—:| ") for entry in entries]
    subjects = titles.without_serial_numbers(headings)
    for entry, heading, subject in zip(entries, headings, subjects, strict=True):
        stamp = _STAMP.search(entry.title)
        text = "\n".join(outline.lines[entry.start : entry.end]).strip("\n")
        decision = read_decision(place, text, Outline(text, place.suffix), is_known=True)
        title = titles.split_status(subject)[0]
        if titles.is_placeholder(title or decision.body):
            continue
        if titles.names_no_subject(title) or _NUMBER.fullmatch(title):
            title = derive_directive(decision.body) or decision.body
        anchor = _anchor(heading, decision)
        uses[anchor] += 1
        if uses[anchor] > 1:
            anchor = f"{anchor}~{uses[anchor]}"
        stamped = dates.readings(stamp[1]) if stamp else []
        date = decision.date or next(iter(stamped), None)
        yield entry, replace(decision, anchor=anchor, title=title, date=date)


def _anchor(heading: str, decision: ParsedRecord) -> str:
    """Return the entry's number, or else its heading's slug. Stored keys rest on this."""
    if number := _NUMBER.match(heading):
        return f"adr-{int(number[2])}"
    return "-".join(words(titles.split_status(heading)[0] or decision.body))[:80] or "entry"


def _is_an_entry(place: Place, outline: Outline, section: Section) -> bool:
    number = _NUMBER.match(section.title)
    # "2. Decision" and "Status: accepted" are parts of a record, and "Caching (proposal)" is none.
    if whole_role(section.title) or (whole_role(section.title.partition(":")[0]) and not number):
        return False
    is_labelled = bool(number or _STAMP.search(section.title))
    roles = {role(child.title) for child in section.children}
    roles |= {field.role for field in map(labelled, outline.own_prose(section)) if field}
    decides = bool(roles & {"status", "decision"})
    if place.is_log:
        is_a_group = any(
            (_NUMBER.match(child.title) or _STAMP.search(child.title)) and not role(child.title)
            for child in section.children
        )
        has_text = any(outline.prose[section.text_start : section.end])
        is_title = section is outline.sections[0] and not is_labelled
        return (decides or (is_labelled and not is_a_group)) and has_text and not is_title
    is_an_adr = bool(number and (number[1] or "").lower().startswith("adr"))
    return decides and (
        is_an_adr or (is_labelled and "decision" in roles and not place.is_numbered)
    )
