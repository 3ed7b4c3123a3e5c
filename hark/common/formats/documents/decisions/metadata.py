"""Tell metadata by its shape and its values, which needs no knowledge of its language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hark.common.formats.documents import dates, languages
from hark.common.formats.documents.decisions.fields import Field
from hark.common.formats.documents.decisions.headings import role
from hark.common.formats.documents.decisions.status_words import is_status, is_verdict
from hark.common.formats.documents.markup.inline import cells, fold, plain, unbulleted

MAX_PHRASE_LENGTH = 60
MAX_STATUS_LENGTH = 20

_ENTRY = re.compile(r"[^\w`\[]*+(\w[^:\uff1a.,`]{0,40}+)(?::(?!//)|\uff1a)\s*+(.*)")
_BETWEEN_ENTRIES = re.compile(r" [/|·•] |[\uff0f\uff5c]")
_HEADING = re.compile(r"(?:#{1,6}|={2,6}) ++(.*)")
_ASIDE = re.compile(r" ?[(\uff08][^()\uff08]*[)\uff09]\W?$")
_SENTENCE_END = re.compile(r"[.!。]$")
_NAMES_METADATA = re.compile(languages.METADATA_LABEL)
_DATE_ROLES = ("date", "other date", "maybe date", "update date")
_ROLES = ("status", "metadata", "tags", "superseded by", "supersedes", *_DATE_ROLES)


class _Entry(NamedTuple):
    label: str
    value: str

    @property
    def holds(self) -> str:
        """Return "date" or "status" if the value is one, less any remark after it."""
        value = _ASIDE.sub("", self.value)
        if dates.is_date(self.value) or dates.is_date(value):
            return "date"
        is_short = len(value) <= MAX_PHRASE_LENGTH and len(value.split()) <= 5
        translation = self.value.removeprefix(value)  # as in "承認済み (Accepted)"
        return "status" if is_short and (is_verdict(value) or is_status(translation)) else ""

    @property
    def is_a_passage(self) -> bool:
        return role(self.label) not in ("", "links", *_ROLES)

    @property
    def is_phrase(self) -> bool:
        return len(self.value) <= MAX_PHRASE_LENGTH and not _SENTENCE_END.search(self.value)

    @property
    def is_evident(self) -> bool:
        """Tell `Date: 2025-03-04` from the rules `Date: use UTC` and `API version: 2025-03-04`."""
        if self.holds:
            return role(self.label) in _ROLES or not self.label.isascii()
        is_named = bool(_NAMES_METADATA.fullmatch(fold(self.label)))
        return is_named and self.is_phrase


def foreign_fields(lines: list[str]) -> Iterator[Field]:
    """Yield the dates and statuses that stand under a label which Hark does not know."""
    labelled = filter(None, map(_entry, _one_entry_a_line(lines)))
    entries = [entry for entry in labelled if not role(entry.label)]
    # "Review: approved" is no status, but beside an unknown word for "date" it is likely one.
    has_both = {"date", "status"} <= {entry.holds for entry in entries}
    for entry in entries:
        if entry.holds and (has_both or not entry.label.isascii()):
            yield Field(f"foreign {entry.holds}", entry.value)


def without_metadata(text: str) -> str:
    """Return the text less its evident metadata, and the phrases in one opening block with it."""
    lines = _one_entry_a_line(text.split("\n"))
    end = _end_of_labels(lines)
    entries = [entry for entry in map(_entry, lines[:end]) if entry]
    values = {entry.holds for entry in entries}
    is_dated = "date" in values and bool("status" in values or (entries[1:] and lines[end:]))
    is_block = is_dated or any(entry.is_evident for entry in entries)

    def is_metadata(number: int) -> bool:
        if not (entry := _entry(lines[number])):
            is_a_tables_rule = is_block and number < end and lines[number].startswith("|")
            return is_a_tables_rule or _is_only_a_value(lines[number])
        if entry.is_evident:
            return True
        # With nothing after it, the block itself holds the rule, under one of its labels.
        is_a_fact = bool(entry.holds or (lines[end:] and entry.is_phrase))
        return is_block and number < end and is_a_fact and not entry.is_a_passage

    return "\n".join(line for number, line in enumerate(lines) if not is_metadata(number))


def without_header(text: str) -> str:
    """Return a record from its first heading on, if only labelled lines stand above that."""
    lines = text.split("\n")
    end = _end_of_labels(lines)
    has_a_passage = any(entry and entry.is_a_passage for entry in map(_entry, lines[:end]))
    if has_a_passage or not (lines[end:] and _HEADING.match(lines[end])):
        return text
    return "\n".join(_after_short_sections(lines[end:]))


def _one_entry_a_line(lines: list[str]) -> list[str]:
    """Take apart each line such as `Date: 2025-03-04 | Status: Accepted`."""
    unpacked: list[str] = []
    for line in lines:
        pieces = _BETWEEN_ENTRIES.split(line, 10)
        entries = [entry for entry in map(_entry, pieces) if entry] if pieces[1:] else []
        is_packed = len(entries) == len(pieces) and any(entry.holds for entry in entries)
        unpacked += pieces if is_packed else [line]
    return unpacked


def _entry(line: str) -> _Entry | None:
    if len(row := cells(line)) == 2 and line.startswith("|"):
        return _Entry(plain(row[0]), plain(row[1]))
    has_colon = ":" in line[:80] or "\uff1a" in line[:80]
    if not has_colon or line.startswith("#"):
        return None
    match = _ENTRY.fullmatch(plain(unbulleted(line)))
    is_entry = match and match[2] and len(match[1].split()) <= 4
    return _Entry(match[1].strip(), match[2]) if match and is_entry else None


def _end_of_labels(lines: list[str]) -> int:
    """Return the number of the first line that neither has a label nor continues one that has."""
    for number, line in enumerate(lines):
        is_continued = number and lines[number - 1] and line.startswith(" ")
        if line.strip("|-:*_ ") and not is_continued and not _entry(line):
            return number
    return len(lines)


def _after_short_sections(lines: list[str]) -> list[str]:
    """Pass over the opening sections of metadata, and those of a word or two, as a status is."""
    starts = [number for number, line in enumerate(lines) if _HEADING.match(line)]
    start = 0
    for end in starts[1:]:
        text = plain(" ".join(lines[start + 1 : end]))
        is_short = len(text) <= MAX_STATUS_LENGTH and len(text.split()) <= 2
        is_a_value = is_short and not _SENTENCE_END.search(text)
        if not is_a_value and role(plain(lines[start].lstrip("#= "))) not in _ROLES:
            break
        start = end
    return lines[start:]


def _is_only_a_value(line: str) -> bool:
    """Return whether the line is a date or a status, and no item of a list of such."""
    text = line.strip("*_ ")
    if len(text) >= 30 or unbulleted(line) != line:
        return False
    return dates.is_date(text) or (text.istitle() and is_status(text) and fold(text).isascii())
