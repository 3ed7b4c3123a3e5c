"""The result of parsing a file for import."""

import datetime
from dataclasses import dataclass, field
from typing import Literal

SourceStatus = Literal["accepted", "proposed", "rejected", "superseded", "deprecated", "unknown"]
Personal = Literal["", "everywhere", "here"]  # where a personal record applies; empty if shared

NOT_A_DECISION = "it does not read as a decision record"
READ_AS = ("note", "skill", "convention", "decision")  # what a user can have any document read as


class Skipped(Exception):
    """The file gives no record. The message says why, as in "it is a template"."""


@dataclass(frozen=True, kw_only=True)
class ParsedRecord:
    """One record as a file gives it, before it is stored."""

    path: str
    anchor: str = ""  # tells the records of one file apart, and survives edits to their text
    form: Literal["decision", "instructions", "skill", "memory", "record", "document"]
    kind: str
    original: str = ""  # the file, or this record's section of it, with plain newlines
    title: str = ""
    directive: str = ""
    applies_when: str = ""
    body: str = ""
    rationale: str = ""
    rejected_alternatives: list[str] = field(default_factory=list)
    scope_paths: list[str] = field(default_factory=list)
    # The paths before their translation, which tell whether the file has changed
    written_paths: list[str] | None = None
    # Where an earlier release overlooked the file's scope, the paths that it stored instead
    earlier_paths: list[str] | None = None
    # Those of the file as it is, where an erased secret has been taken out of this record
    fingerprints: list[str] | None = None
    keywords: list[str] = field(default_factory=list)
    source_status: SourceStatus = "unknown"
    date: datetime.date | None = None
    # Other decisions, as this one names them: by a link, a file name or a number
    superseded_by: str = ""
    supersedes: list[str] = field(default_factory=list)
    personal: Personal = ""
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # on a file's first: the parts skipped

    @property
    def name(self) -> str:
        return f"{self.path}#{self.anchor}".rstrip("#")
