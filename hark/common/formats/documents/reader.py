"""Parse one document into records."""

import re
from dataclasses import replace

from hark.common import limits
from hark.common.formats.documents.decisions.log import read_log
from hark.common.formats.documents.decisions.record import read_decision
from hark.common.formats.documents.directive import after_label, derive_directive
from hark.common.formats.documents.encoding import decode
from hark.common.formats.documents.instructions import conventions, memory, whole_files
from hark.common.formats.documents.markup.outline import Outline
from hark.common.formats.documents.parsed import ParsedRecord, Skipped
from hark.common.formats.documents.places import Place, is_document
from hark.common.text.exported import STAMP, is_rule_file, project_code
from hark.common.text.plain import clip, excerpt

_ONLY_A_PATH = re.compile(r"[\w./-]{1,200}")


def read_document(path: str, data: bytes, read_as: str = "") -> list[ParsedRecord]:
    """Return at least one record, or raise `Skipped`."""
    return [_within_limits(record) for record in _read(Place(path), decode(data), read_as)]


def _read(place: Place, text: str, read_as: str) -> list[ParsedRecord]:
    last_line = text.rstrip().rpartition("\n")[2]
    is_stamped = last_line.startswith(STAMP) or (is_rule_file(place.path) and STAMP in text)
    if is_stamped or (".hark" in place.folders and project_code(text)):
        raise Skipped("Hark wrote it")
    # Git stores a symbolic link as its target's path, and checks it out so where it cannot link.
    if _ONLY_A_PATH.fullmatch(text) and (is_document(text) or text.startswith(("../", "./"))):
        raise Skipped(f"it is a link to {text}, which is not followed")
    if place.is_instructions and not place.is_memory and not read_as:
        return conventions.read_instructions(place, text)
    if place.is_another_format and not read_as:
        raise Skipped("it is not a document")
    outline = Outline(text, place.suffix)
    match read_as or _evident_kind(place, outline):
        case "note":
            return [whole_files.read_as_note(place, text, outline)]
        case "skill":
            return [whole_files.read_skill(place, text, outline)]
        case "convention":
            return conventions.read_as_conventions(place, outline)
        case "memory":
            return memory.read_memory(place, text, outline)
    return read_log(place, outline) or [read_decision(place, text, outline, is_known=bool(read_as))]


def _evident_kind(place: Place, outline: Outline) -> str:
    if place.is_skill:
        return "skill"
    is_memory = place.is_memory or place.stem == "memory" or memory.has_memory_type(outline)
    return "memory" if is_memory else ""


def _within_limits(record: ParsedRecord) -> ParsedRecord:
    warnings = [
        f"its {name} was cut to {limits.TEXT:,} characters"
        for name, text in (("text", record.body), ("rationale", record.rationale))
        if len(text) > limits.TEXT
    ]
    scope_paths = _paths_that_fit(record.scope_paths)
    if scope_paths != record.scope_paths:
        warnings.append("some of its paths were left out")
    keywords = [clip(keyword, 100) for keyword in record.keywords if keyword]
    is_rule = record.kind in ("decision", "convention")
    return replace(
        record,
        directive=derive_directive(record.body) if is_rule else "",
        applies_when=after_label(record.body, "applies when") if is_rule else "",
        title=excerpt(record.title, limits.TITLE) or "Untitled",
        body=clip(record.body, limits.TEXT),
        rationale=clip(record.rationale, limits.TEXT),
        scope_paths=scope_paths,
        written_paths=record.written_paths and _paths_that_fit(record.written_paths),
        earlier_paths=record.earlier_paths and _paths_that_fit(record.earlier_paths),
        keywords=keywords[: limits.LIST_ITEMS],
        supersedes=record.supersedes[: limits.LIST_ITEMS],
        warnings=record.warnings + warnings,
    )


def _paths_that_fit(globs: list[str]) -> list[str]:
    return [glob for glob in globs if len(glob) <= limits.PATH][: limits.LIST_ITEMS]
