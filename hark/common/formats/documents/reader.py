"""Parse one document into records."""

from dataclasses import replace

from hark.common import limits
from hark.common.formats.documents.decisions.log import entries_of, read_log
from hark.common.formats.documents.decisions.record import as_decision, read_decision
from hark.common.formats.documents.directive import derive_directive, labelled
from hark.common.formats.documents.encoding import decode
from hark.common.formats.documents.instructions import conventions, memory, whole_files
from hark.common.formats.documents.markup.outline import Outline
from hark.common.formats.documents.parsed import ParsedRecord, Skipped
from hark.common.formats.documents.places import Place
from hark.common.text.exported import STAMP, project_code
from hark.common.text.plain import clip, excerpt


def read_document(path: str, data: bytes, read_as: str = "") -> list[ParsedRecord]:
    """Return at least one record, or raise `Skipped`."""
    if len(data) > limits.DOCUMENT_BYTES:
        raise Skipped("it is over the limit of 2 MiB")
    return [_within_limits(found) for found in _read(Place(path), decode(data), read_as)]


def _read(place: Place, text: str, read_as: str) -> list[ParsedRecord]:
    last_line = text.rstrip().rpartition("\n")[2]
    if last_line.startswith(STAMP) or (".hark" in place.folders and project_code(text)):
        raise Skipped("Hark wrote it")
    if place.is_instructions and not place.is_memory and not read_as:
        return conventions.read_instructions(place, text)
    if place.is_another_format and not read_as:
        raise Skipped("it is not a document")
    outline = Outline(text, place.suffix)
    if read_as:
        return _read_as(read_as, place, text, outline)
    if place.is_skill:
        return [whole_files.read_skill(place, text, outline)]
    if place.is_memory or place.stem == "memory" or memory.has_memory_type(outline):
        return memory.read_memory(place, text, outline)
    return _in_a_log(place, outline) or [read_decision(place, text, outline)]


def _read_as(kind: str, place: Place, text: str, outline: Outline) -> list[ParsedRecord]:
    if not text.strip():
        raise Skipped("it is empty")
    match kind:
        case "note":
            return [whole_files.read_as_note(place, text, outline)]
        case "skill":
            return [whole_files.read_skill(place, text, outline)]
        case "convention":
            return conventions.read_as_conventions(place, outline)
    return _in_a_log(place, outline) or [as_decision(place, text, outline)]


def _in_a_log(place: Place, outline: Outline) -> list[ParsedRecord]:
    return read_log(place, outline, entries_of(place, outline))


def _within_limits(found: ParsedRecord) -> ParsedRecord:
    warnings = [
        f"its {name} was cut to {limits.TEXT:,} characters"
        for name, text in (("text", found.body), ("rationale", found.rationale))
        if len(text) > limits.TEXT
    ]
    scope_paths = [glob for glob in found.scope_paths if len(glob) <= limits.PATH]
    if scope_paths[: limits.LIST_ITEMS] != found.scope_paths:
        warnings.append("some of its paths were left out")
    is_told = found.kind in ("decision", "convention")
    return replace(
        found,
        directive=derive_directive(found.body) if is_told else "",
        applies_when=labelled(found.body, "applies when") if is_told else "",
        title=excerpt(found.title, limits.TITLE) or "Untitled",
        body=clip(found.body, limits.TEXT),
        rationale=clip(found.rationale, limits.TEXT),
        scope_paths=scope_paths[: limits.LIST_ITEMS],
        keywords=[clip(keyword, 100) for keyword in found.keywords if keyword][: limits.LIST_ITEMS],
        supersedes=found.supersedes[: limits.LIST_ITEMS],
        warnings=found.warnings + warnings,
    )
