"""Read an instruction file, such as `AGENTS.md` or a Cursor rule, as conventions."""

from dataclasses import replace

from hark.common.formats import agents_md
from hark.common.formats.documents.instructions.generated import without_generated
from hark.common.formats.documents.instructions.sections import records_by_section, with_left_out
from hark.common.formats.documents.instructions.whole_files import read_skill
from hark.common.formats.documents.markup import front_matter
from hark.common.formats.documents.markup.inline import fold, words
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
        raise Skipped("it only points to another instruction file")
    if _is_on_demand(place, outline.front_matter):
        return [read_skill(place, text, outline)]
    personal: Personal = "everywhere" if place.is_user_level else ""
    if place.stem == "claude.local":
        personal = "here"
    template = ParsedRecord(
        path=place.path,
        form="instructions",
        kind="preference" if personal else "convention",
        scope_paths=_scope(place, outline.front_matter),
        source_status="accepted",
        personal=personal,
    )
    if records := with_left_out(outline, records_by_section(template, outline)):
        left_out = [f"a block that a tool writes was left out: {name}" for name in generated[:5]]
        return [replace(records[0], warnings=left_out), *records[1:]]
    raise Skipped("a tool wrote all of it" if generated else "it has no instructions of its own")


def _only_points_elsewhere(outline: Outline) -> bool:
    """Return whether the file only names another, as a link does that git could not make."""
    lines = [line for line in outline.prose if line and not line.startswith(("#", "@"))]
    its_words = set(words(" ".join(lines))) if len(lines) < 3 else set()
    return "md" in its_words and its_words <= _POINTING


def _is_on_demand(place: Place, entries: dict[str, str]) -> bool:
    """Return whether a Cursor or Windsurf rule is neither always loaded nor tied to files."""
    if "trigger" in entries:
        return fold(entries["trigger"]) in ("manual", "model_decision")
    is_always = fold(entries.get("alwaysapply", "")) == "true"
    has_globs = bool(front_matter.items(entries.get("globs", "")) or front_matter.globs(entries))
    return place.suffix == "mdc" and bool(entries) and not (is_always or has_globs)


def read_as_conventions(place: Place, outline: Outline) -> list[ParsedRecord]:
    """Read each section of a document that no agent loads by itself as a convention."""
    template = ParsedRecord(
        path=place.path,
        form="document",
        kind="convention",
        scope_paths=front_matter.globs(outline.front_matter),
        source_status="accepted",
    )
    if records := with_left_out(outline, records_by_section(template, outline)):
        return records
    raise Skipped("it is empty")


def _scope(place: Place, entries: dict[str, str]) -> list[str]:
    trigger = fold(entries.get("alwaysapply") or entries.get("trigger", ""))
    globs = [] if trigger in ("true", "always_on") else front_matter.globs(entries)
    folder = place.governed_folder
    if not folder:
        return globs
    inside = [glob if "/" in glob else f"**/{glob}" for glob in globs] or ["**"]
    return [glob if glob.startswith(f"{folder}/") else f"{folder}/{glob}" for glob in inside]


def _without_harks_block(text: str) -> str:
    if exported.BEGIN not in text and exported.END not in text:
        return text
    try:
        emptied = agents_md.with_block(text.encode(), "").decode()
    except agents_md.Unwritable:
        raise Skipped("its Hark markers are damaged") from None
    return emptied.replace(f"{exported.BEGIN}\n{exported.END}\n", "", 1)
