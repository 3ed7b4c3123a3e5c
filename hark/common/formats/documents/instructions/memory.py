"""Read the notes that an agent keeps for itself, as Claude Code does in its memory folder."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hark.common.formats.documents.decisions import titles
from hark.common.formats.documents.instructions.sections import records_by_section, with_left_out
from hark.common.formats.documents.markup.inline import (
    BULLET,
    fold,
    is_link,
    words,
)
from hark.common.formats.documents.markup.outline import Outline, Section, tidy
from hark.common.formats.documents.parsed import ParsedRecord, Personal, Skipped
from hark.common.formats.documents.places import Place

_MEMORY_TYPES = ("user", "feedback", "project", "reference")
_ABOUT_THE_USER = re.compile(
    r"(?:about |working with )?(?:the )?user(?: ?s)?"
    r"(?: (?:profile|context|info\w*|notes?|background|role|style|\w+ style)\b.*)?"
    r"|about me|personal\b.*|my .*|.*\bpreferences?\b.*"
)


def has_memory_type(outline: Outline) -> bool:
    """Return whether the front matter is a memory's. Many a manual has `type: reference` too."""
    entries = outline.front_matter
    return _memory_type(outline) in _MEMORY_TYPES and ("name" in entries or "title" not in entries)


def read_memory(place: Place, text: str, outline: Outline) -> list[ParsedRecord]:
    template = ParsedRecord(path=place.path, form="memory", kind="note", original=text)
    if place.stem == "memory" and not has_memory_type(outline):
        if notes := with_left_out(outline, dict(_notes(template, outline))):
            return notes
        raise Skipped("it is an index")
    entries = outline.front_matter
    if not (body := outline.text(0, len(outline.lines)) or entries.get("description", "")):
        raise Skipped("it is empty")
    heading = outline.sections[0].title if outline.sections else ""
    title = entries.get("description") or entries.get("name") or heading
    types = (_memory_type(outline), *words(place.stem)[:1])
    personal: Personal = "here" if "feedback" in types else ""
    if "user" in types:
        personal = "everywhere"
    title = title or titles.from_file_name(place.own_name)
    return [replace(template, title=title, body=body, personal=personal)]


def _memory_type(outline: Outline) -> str:
    entries = outline.front_matter
    inline = re.search(r"\btype: *+[\"']?(\w+)", entries.get("metadata", ""))
    return fold(
        entries.get("metadata.type") or entries.get("type") or (inline[1] if inline else "")
    )


def _notes(template: ParsedRecord, outline: Outline) -> Iterator[tuple[Section, ParsedRecord]]:
    has_entries = any(map(_is_index_entry, outline.prose))
    for section, note in records_by_section(template, outline).items():
        body = tidy(line for line in note.body.split("\n") if not _is_index_entry(line))
        # An index may open with a few words on what it is.
        is_preface = section.level <= 1 and len(body) < 400 and "index" in words(note.original)
        if body and not (has_entries and is_preface and not BULLET.match(body)):
            yield section, replace(note, body=body, personal=_personal_scope(section))


def _is_index_entry(line: str) -> bool:
    return ".md" in line and is_link(line)


def _personal_scope(section: Section | None) -> Personal:
    while section:
        heading = " ".join(words(section.title))
        if _ABOUT_THE_USER.fullmatch(heading):
            return "everywhere"
        if re.search(r"\bfeedback\b", heading):
            return "here"
        section = section.parent
    return ""
