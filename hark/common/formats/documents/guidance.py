"""Read what was written for or by coding agents: instructions, skills and memory."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from hark.common.formats import agents_md
from hark.common.formats.documents import front_matter, titles
from hark.common.formats.documents.generated import without_generated
from hark.common.formats.documents.markup import BULLET, fold, is_link, plain, unbulleted, words
from hark.common.formats.documents.outline import Outline, Section, tidy
from hark.common.formats.documents.parsed import ParsedRecord, Skipped
from hark.common.formats.documents.places import Place
from hark.common.text import exported
from hark.common.text.plain import clip

Personal = Literal["", "everywhere", "here"]

_MEMORY_TYPES = ("user", "feedback", "project", "reference")
_IMPORT = re.compile(r"\s*+@[\w~./\\-]++")
_LICENCE = re.compile(r"\W*+(?:copyright|spdx-|licen[sc]ed under|©)", re.IGNORECASE)
_ABOUT_THE_USER = re.compile(
    r"(?:about |working with )?(?:the )?user(?: ?s)?"
    r"(?: (?:profile|context|info\w*|notes?|background|role|style|\w+ style)\b.*)?"
    r"|about me|personal\b.*|my .*|.*\bpreferences?\b.*"
)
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
    model = ParsedRecord(
        path=place.path,
        form="instructions",
        kind="preference" if personal else "convention",
        original="",
        title="",
        scope_paths=_scope(place, outline.front_matter),
        source_status="accepted",
        personal=personal,
    )
    if found := _naming_the_rest(outline, dict(_by_section(model, outline))):
        left_out = [f"a block that a tool writes was left out: {name}" for name in generated[:5]]
        return [replace(found[0], warnings=left_out), *found[1:]]
    raise Skipped("a tool wrote all of it" if generated else "it has no instructions of its own")


def _only_points_elsewhere(outline: Outline) -> bool:
    """As a symbolic link does, where git could not make one."""
    lines = [line for line in outline.prose if line and not line.startswith(("#", "@"))]
    said = set(words(" ".join(lines))) if len(lines) < 3 else set()
    return "md" in said and said <= _POINTING


def _is_on_demand(place: Place, entries: dict[str, str]) -> bool:
    """A Cursor or Windsurf rule that is neither always loaded nor tied to files."""
    if "trigger" in entries:
        return fold(entries["trigger"]) in ("manual", "model_decision")
    is_always = fold(entries.get("alwaysapply", "")) == "true"
    has_globs = bool(front_matter.items(entries.get("globs", "")) or front_matter.globs(entries))
    return place.suffix == "mdc" and bool(entries) and not (is_always or has_globs)


def read_as_conventions(place: Place, outline: Outline) -> list[ParsedRecord]:
    """Of a document that no agent loads by itself."""
    model = ParsedRecord(
        path=place.path,
        form="document",
        kind="convention",
        original="",
        title="",
        scope_paths=front_matter.globs(outline.front_matter),
        source_status="accepted",
    )
    if found := _naming_the_rest(outline, dict(_by_section(model, outline))):
        return found
    raise Skipped("it is empty")


def read_as_note(place: Place, text: str, outline: Outline) -> ParsedRecord:
    heading = outline.sections[0].title if outline.sections else ""
    title = outline.front_matter.get("title") or heading or titles.from_file_name(place.own_name)
    if not (body := outline.text(0, len(outline.lines))):
        raise Skipped("it is empty")
    return ParsedRecord(
        path=place.path,
        form="document",
        kind="note",
        original=text,
        title=title,
        body=body,
        source_status="accepted",
    )


def read_skill(place: Place, text: str, outline: Outline) -> ParsedRecord:
    heading = outline.sections[0].title if outline.sections else ""
    folder = place.path.split("/")[-2] if place.folders else "Skill"
    name = heading or (folder if place.stem == "skill" else place.own_name)
    name = outline.front_matter.get("name") or (place.own_name if place.is_command else name)
    description = outline.front_matter.get("description", heading if place.is_command else "")
    if not (body := outline.text(0, len(outline.lines)) or description):
        raise Skipped("it is empty")
    return ParsedRecord(
        path=place.path,
        form="skill",
        kind="skill",
        original=text,
        title=f"{name}: {description}" if description else name,
        body=body,
        source_status="accepted",
    )


def has_memory_type(outline: Outline) -> bool:
    """Whether the front matter is that of a memory. Many a manual has `type: reference` too."""
    entries = outline.front_matter
    return _memory_type(outline) in _MEMORY_TYPES and ("name" in entries or "title" not in entries)


def read_memory(place: Place, text: str, outline: Outline) -> list[ParsedRecord]:
    model = ParsedRecord(path=place.path, form="memory", kind="note", original=text, title="")
    if place.stem == "memory" and not has_memory_type(outline):
        if notes := _naming_the_rest(outline, dict(_notes(model, outline))):
            return notes
        raise Skipped("it is an index")
    entries = outline.front_matter
    if not (body := outline.text(0, len(outline.lines)) or entries.get("description", "")):
        raise Skipped("it is empty")
    heading = outline.sections[0].title if outline.sections else ""
    title = entries.get("description") or entries.get("name") or heading
    types = (_memory_type(outline), *words(place.stem)[:1])
    personal: Personal = "everywhere" if "user" in types else "here" if "feedback" in types else ""
    title = title or titles.from_file_name(place.own_name)
    return [replace(model, title=title, body=body, personal=personal)]


def _memory_type(outline: Outline) -> str:
    entries = outline.front_matter
    inline = re.search(r"\btype: *+[\"']?(\w+)", entries.get("metadata", ""))
    return fold(
        entries.get("metadata.type") or entries.get("type") or (inline[1] if inline else "")
    )


def _notes(model: ParsedRecord, outline: Outline) -> Iterator[tuple[Section, ParsedRecord]]:
    has_entries = any(map(_is_index_entry, outline.prose))
    for section, note in _by_section(model, outline):
        body = tidy(line for line in note.body.split("\n") if not _is_index_entry(line))
        # An index may open with a few words on what it is.
        is_preface = section.level <= 1 and len(body) < 400 and "index" in words(note.original)
        if body and not (has_entries and is_preface and not BULLET.match(body)):
            yield section, replace(note, body=body, personal=_whose(section))


def _is_index_entry(line: str) -> bool:
    return ".md" in line and is_link(line)


def _whose(section: Section | None) -> Personal:
    while section:
        heading = " ".join(words(section.title))
        if _ABOUT_THE_USER.fullmatch(heading):
            return "everywhere"
        if re.search(r"\bfeedback\b", heading):
            return "here"
        section = section.parent
    return ""


def _by_section(model: ParsedRecord, outline: Outline) -> Iterator[tuple[Section, ParsedRecord]]:
    uses: Counter[str] = Counter()
    for section in (outline.preamble, *outline.sections):
        anchor = _anchor(section, uses)
        span = range(section.text_start, section.text_end)
        body = tidy(outline.shown[at] for at in span if not _IMPORT.fullmatch(outline.prose[at]))
        is_banner = not section.level and outline.sections and _LICENCE.match(body)
        if is_banner or not any(words(plain(line)) for line in body.split("\n")):
            continue
        title = _title(section) or outline.front_matter.get("description") or _first_words(body)
        original = "\n".join(outline.lines[section.start : section.text_end]).strip("\n")
        yield section, replace(model, anchor=anchor, original=original, title=title, body=body)


def _naming_the_rest(outline: Outline, read: dict[Section, ParsedRecord]) -> list[ParsedRecord]:
    """The records, the first of which names what of the file none of them holds."""
    left_out = [
        f"the line “{clip(line.strip(), 100)}” points to another file, which is not followed"
        for line in outline.prose
        if _IMPORT.fullmatch(line)
    ]
    for section in (outline.preamble, *outline.sections):
        lines = [line for line in outline.own_prose(section) if not _IMPORT.fullmatch(line)]
        has_text = any(words(plain(line)) for line in lines) if section not in read else False
        name = f"its section “{clip(section.title, 100)}”" if section.level else "its opening text"
        if has_text:
            left_out.append(f"{name} is a licence notice or an index")
        elif section not in read and section.level > 1 and not section.children:
            left_out.append(f"{name} has no text of its own")
    found = list(read.values())
    return [replace(found[0], left_out=left_out), *found[1:]] if found else []


def _anchor(section: Section, uses: Counter[str]) -> str:
    """A heading's slug. A repeat is told apart by its parent, and only then by a number."""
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


def _scope(place: Place, entries: dict[str, str]) -> list[str]:
    is_always = fold(entries.get("alwaysapply") or entries.get("trigger", "")) in (
        "true",
        "always_on",
    )
    globs = [] if is_always else front_matter.globs(entries)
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
