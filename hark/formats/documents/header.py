"""Read what a decision record says about itself: its title, status and date."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from hark.formats.documents import dates, front_matter, titles
from hark.formats.documents.fields import Field, fields
from hark.formats.documents.markup import plain, unbulleted, without_links
from hark.formats.documents.outline import Outline, Section
from hark.formats.documents.places import Place
from hark.formats.documents.status import Standing, is_status
from hark.formats.documents.vocabulary import role

_VALUE_ROLES = ("status", "date", "other date", "update date", "superseded by", "supersedes")
_ARCHIVES = ("superseded", "rejected", "deprecated")
_BANNER = re.compile(r"(?i)(?:licen[sc]e|copyright|notice|note|warning|confidential|spdx)\b")


class Header:
    def __init__(self, outline: Outline, place: Place) -> None:
        self._outline = outline
        self.heading = _title_section(outline)
        self._opening = self._opening_sections()
        self.values: dict[str, list[str]] = defaultdict(list)
        for name, value in self._fields():
            if name and value and len(self.values[name]) < 200:
                self.values[name].append(value[:4000])
        self.title, self._status_in_title = self._title()
        self.standing = self._standing(place)
        self.date, self.warnings = self._date()

    @property
    def tags(self) -> list[str]:
        return [plain(tag) for value in self.values["tags"] for tag in front_matter.items(value)]

    def _opening_sections(self) -> list[Section]:
        """All up to the title, and the sections of metadata right after it."""
        start = self.heading.start if self.heading else -1
        leading = takewhile(
            lambda section: section.start <= start or role(section.title) in ("metadata", "title"),
            self._outline.sections,
        )
        return [self._outline.preamble, *leading]

    def _fields(self) -> Iterator[Field]:
        outline = self._outline
        for key, value in outline.front_matter.items():
            yield Field(role(key.removeprefix("metadata.").removeprefix("adr.")), value)
        for section in self._opening:
            yield from fields(outline.own_prose(section))
        for section in outline.sections:
            label, _, value = section.title.partition(":")
            if section is self.heading or _is_about_a_part(section, self.heading):
                continue
            if role(label) in _VALUE_ROLES:
                lines = [value, *outline.own_prose(section)]
                lines += [child.title for child in section.children if is_status(child.title)]
                yield Field(role(label), "\n".join(lines).strip())
                yield from (field for field in fields(lines) if field.role != "status")
            elif role(label) == "metadata" and section not in self._opening:
                yield from fields(outline.own_prose(section))

    def _title(self) -> tuple[str, str]:
        written = [self.heading.title] if self.heading else []
        written += [plain(value.partition("\n")[0]) for value in self.values["title"]]
        for section in self._outline.sections:
            if role(section.title) == "title":
                written += [plain(line) for line in self._outline.own_prose(section) if line][:1]
        if self.heading and self.heading.children and not role(self.heading.children[0].title):
            written.append(self.heading.children[0].title)
        for text in written:
            title, status = titles.split_status(titles.without_identifier(text))
            title = titles.without_identifier(title)
            if title and not titles.is_generic(title):
                return title, status
        return "", ""

    def _standing(self, place: Place) -> Standing:
        standing = Standing()
        opening = [line for section in self._opening for line in self._outline.own_prose(section)]
        for value in self.values["status"] or self._unlabelled_status(opening):
            standing.read_status(value)
        for value in self.values["superseded by"]:
            standing.read_successor(value)
        for value in self.values["supersedes"]:
            standing.read_predecessors(value)
        standing.read_notice("\n".join([*opening[:500], self._status_in_title]))
        for section in self._outline.sections:
            if role(section.title) in ("links", "metadata"):
                standing.read_relations("\n".join(self._outline.own_prose(section)[:100]))
        if place.folders and place.folders[-1] in _ARCHIVES:
            standing.read_status(place.folders[-1])
        standing.is_in_doubt |= bool(self.heading and self.heading.heading.startswith("~~"))
        return standing

    def _unlabelled_status(self, opening: list[str]) -> list[str]:
        """A status word on its own under the title, else a status field further down."""
        if alone := [line for line in [self._status_in_title, *opening] if is_status(line)]:
            return alone[:20]
        return [
            field.value[:4000]
            for section in self._outline.sections
            if not _is_about_a_part(section, self.heading)
            and (
                section is self._outline.sections[-1]
                or role(section.title) in ("decision", "summary")
            )
            for field in fields(self._outline.own_prose(section))
            if field.role == "status"
        ][:20]

    def _date(self) -> tuple[datetime.date | None, list[str]]:
        opening = [line for section in self._opening for line in self._outline.own_prose(section)]
        alone = [line for line in opening[:100] if dates.is_date(plain(unbulleted(line)))]
        in_status = [without_links(value) for value in self.values["status"]]
        values = self.values
        for value in (
            values["date"] + values["other date"] + alone + in_status + values["update date"]
        ):
            match dates.readings(plain(value)):
                case [date]:
                    return date, []
                case [one, other]:
                    return None, [f"its date is ambiguous: {one} or {other}"]
        return None, ["its date could not be read"] if values["date"] else []


def _title_section(outline: Outline) -> Section | None:
    """The highest heading before the usual sections, and the last of those if a banner has one."""
    leading = takewhile(
        lambda section: (
            role(section.title.partition(":")[0]) in ("", "metadata", "links")
            or (section.level == 1 and ": " in section.title and section is outline.sections[0])
        ),
        outline.sections,
    )
    candidates = [s for s in leading if s.title and role(s.title) not in ("metadata", "links")]
    if not candidates and outline.sections:
        first = outline.sections[0]  # a title may happen to read like a section's name
        return first if first.children and first.end == len(outline.lines) else None
    return min(
        candidates,
        key=lambda section: (
            bool(_BANNER.match(section.title)) and not section.children,
            section.level,
        ),
        default=None,
    )


def _is_about_a_part(section: Section, title: Section | None) -> bool:
    """Whether the section lies within one on an option or a step, which has its own status."""
    parent = section.parent
    if parent is None or parent is title or parent.parent is None and parent.level < 2:
        return False
    is_subtitle = title is not None and title.children[:1] == [parent] and not role(parent.title)
    return not is_subtitle and role(parent.title) not in (
        "metadata",
        "summary",
        "status",
        "decision",
        "title",
    )
