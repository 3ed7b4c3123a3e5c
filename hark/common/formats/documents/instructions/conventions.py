"""Read an instruction file, such as `AGENTS.md` or a Cursor rule, as conventions."""

from dataclasses import replace

from hark.common.errors import Unwritable
from hark.common.formats import agents_md
from hark.common.formats.documents import scopes
from hark.common.formats.documents.instructions import references
from hark.common.formats.documents.instructions.generated import without_generated
from hark.common.formats.documents.instructions.references import IMPORT_LINE
from hark.common.formats.documents.instructions.sections import records_by_section, with_left_out
from hark.common.formats.documents.instructions.whole_files import read_skill
from hark.common.formats.documents.markup.inline import words
from hark.common.formats.documents.markup.outline import Outline
from hark.common.formats.documents.parsed import ParsedRecord, Personal, Skipped
from hark.common.formats.documents.places import Place
from hark.common.text import exported

_POINTING = set(
    words("see read follow please refer to the in for all instructions agents claude gemini md")
)


def read_instructions(place: Place, text: str) -> list[ParsedRecord]:
    own_text, generated = without_generated(_without_harks_block(text))
    outline = Outline(own_text, "md")
    if _only_points_elsewhere(outline):
        raise Skipped(_naming_others("it only points to another instruction file", outline))
    says_when_to_load = place.says_when_to_load or "trigger" in outline.front_matter
    if says_when_to_load and scopes.is_on_demand(place, outline.front_matter):
        return [read_skill(place, text, outline)]
    personal: Personal = "everywhere" if place.is_user_level else ""
    if place.stem == "claude.local":
        personal = "here"
    template = ParsedRecord(
        path=place.path,
        form="instructions",
        kind="preference" if personal else "convention",
        source_status="accepted",
        personal=personal,
    )
    if records := _read_sections(template, place, outline):
        left_out = [f"a block that a tool writes was left out: {name}" for name in generated[:5]]
        return [replace(records[0], warnings=records[0].warnings + left_out), *records[1:]]
    reason = "a tool wrote all of it" if generated else "it has no instructions of its own"
    raise Skipped(_naming_others(reason, outline))


def read_as_conventions(place: Place, outline: Outline) -> list[ParsedRecord]:
    """Read each section of a document as a convention, whatever the document seems to be."""
    template = ParsedRecord(
        path=place.path, form="document", kind="convention", source_status="accepted"
    )
    if records := _read_sections(template, place, outline):
        return records
    raise Skipped(_naming_others("it is empty", outline))


def _read_sections(template: ParsedRecord, place: Place, outline: Outline) -> list[ParsedRecord]:
    by_section = records_by_section(scopes.of_conventions(template, place, outline), outline)
    for section, record in by_section.items():
        prose = [line for line in outline.own_prose(section) if not IMPORT_LINE.fullmatch(line)]
        warnings = record.warnings + references.warnings(place, prose)
        by_section[section] = replace(record, warnings=warnings)
    return with_left_out(outline, by_section)


def _only_points_elsewhere(outline: Outline) -> bool:
    """Return whether the file only says to read another."""
    lines = [line for line in outline.prose if line and not line.startswith(("#", "@"))]
    its_words = set(words(" ".join(lines))) if len(lines) < 3 else set()
    return "md" in its_words and its_words <= _POINTING


def _naming_others(reason: str, outline: Outline) -> str:
    names = references.named_in([line for line in outline.prose if not line.startswith("#")])
    return f"{reason}; Hark does not follow it to {references.listed(names)}" if names else reason


def _without_harks_block(text: str) -> str:
    if exported.BEGIN not in text and exported.END not in text:
        return text
    try:
        emptied = agents_md.with_block(text.encode(), "").decode()
    except Unwritable:
        raise Skipped("its Hark markers are damaged") from None
    return emptied.replace(f"{exported.BEGIN}\n{exported.END}\n", "", 1)
