"""Read an architecture decision record."""

import re
from itertools import takewhile

from hark.formats.documents import titles
from hark.formats.documents.alternatives import rejected_alternatives
from hark.formats.documents.fields import labelled
from hark.formats.documents.found import Found, Skipped
from hark.formats.documents.header import Header
from hark.formats.documents.markup import fold, is_link, plain, words
from hark.formats.documents.outline import Outline, Section, tidy
from hark.formats.documents.places import Place
from hark.formats.documents.vocabulary import role

_OPTIONS = ("options", "alternatives", "rejected", "comparison")
_PASSAGES = ("decision", "proposal", "summary", "rationale", "context", "consequences", *_OPTIONS)
_CHOICE = re.compile(r"chosen option|option (?:choisie|retenue)|solution retenue|gewahlte \w+")
_BECAUSE = re.compile(r"(?:\bbecause\b(?! of)|parce que|, car\b|\bweil\b|, da\b)[:,]?")
_TEMPLATE_WORDS = {"template", "templates", "vorlage", "modele", "gabarit", "skeleton"}
_ABOUT_RECORDS = re.compile(
    r"\d+|x+|n+|y+|m+|d+|m?adrs?|architectur\w+|decisions?|records?|short|long|full|minimal|bare"
    r"|de|en|fr|nygard|new"
)
_INDEX_NAMES = ("toc", "summary", "contents", "_sidebar")


def read_decision(place: Place, text: str, outline: Outline) -> Found:
    header = Header(outline, place)
    passages = _passages(outline, header.heading)
    _check(place, outline, header, passages)
    title = header.title or titles.from_file_name(place.own_name)
    decision = passages.get("decision") or passages.get("proposal") or passages.get("summary")
    start = header.heading.text_start if header.heading else 0
    standing, warnings = header.standing, header.standing.warnings + header.warnings
    status = standing.status
    if _holds_several(outline):
        status, warnings = "unknown", ["it seems to hold several decisions, and is read as one"]
    return Found(
        path=place.path,
        form="decision",
        kind="decision",
        original=text,
        title=title,
        body=decision or outline.text(start, len(outline.lines)) or title,
        rationale=_rationale(passages),
        rejected_alternatives=rejected_alternatives(outline, title=title, decision=decision or ""),
        keywords=header.tags,
        source_status=status,
        date=header.date,
        superseded_by=standing.superseded_by,
        supersedes=list(dict.fromkeys(standing.supersedes)),
        warnings=warnings,
    )


def _passages(outline: Outline, title: Section | None) -> dict[str, str]:
    """The text under each of the usual headings, or else after a label of the same name."""
    passages: dict[str, str] = {}
    for section in sorted(outline.sections, key=lambda section: section.level):
        label, _, rest = section.title.partition(": ")
        name = role(label)
        if name in _PASSAGES and not passages.get(name) and section is not title:
            if name == "rationale" and _is_in_an_option(section):
                continue
            apart = (
                c
                for c in section.children
                if role(c.title) in ("rationale", "consequences", *_OPTIONS)
            )
            end = next((child.start for child in apart), section.end)
            text = outline.text(section.text_start, end) or outline.text(end, section.end)
            passages[name] = tidy([rest, "", text])
    for section in (outline.preamble, *outline.sections):
        if not _is_in_an_option(section):
            _add_labelled(passages, outline, section)
    return passages


def _add_labelled(passages: dict[str, str], outline: Outline, section: Section) -> None:
    labels = [labelled(line) if line else None for line in outline.own_prose(section)]
    for at, label in enumerate(labels):
        if label and label.role in _PASSAGES and label.role not in passages:
            length = sum(1 for _ in takewhile(lambda other: not other, labels[at + 1 :]))
            start = section.text_start + at + 1
            passages[label.role] = tidy([label.value, *outline.shown[start : start + length]])


def _is_in_an_option(section: Section | None) -> bool:
    while section and role(section.title) not in _OPTIONS:
        section = section.parent
    return section is not None


def _rationale(passages: dict[str, str]) -> str:
    decision = passages.get("decision", "")
    choice = _CHOICE.search(fold(decision))
    because = choice and _BECAUSE.search(fold(decision), choice.end(), choice.end() + 500)
    if not because:
        return passages.get("rationale") or passages.get("context", "")
    reason = re.split(r"\n\n(?![-*+ ]|\d+\.)", decision[because.end() :].strip(), maxsplit=1)[0]
    return tidy([reason, "", passages.get("rationale", "")]) or passages.get("context", "")


def _holds_several(outline: Outline) -> bool:
    """Whether it is a log, with a numbered record under each heading."""
    numbered = [s for s in outline.sections if s.level < 4 and re.match(r"(?i)adr[- ]?\d", s.title)]
    return (
        sum(
            any(role(child.title) in ("status", "decision") for child in section.children)
            or any(
                (label := labelled(line)) and label.role == "status"
                for line in outline.own_prose(section)
            )
            for section in numbered
        )
        > 1
    )


def _check(place: Place, outline: Outline, header: Header, passages: dict[str, str]) -> None:
    """Raise `Skipped` unless the document is a decision record."""
    name = words(place.own_name)
    is_numbered = bool(re.search("[1-9]", place.own_name))
    has_status = bool(header.standing.stated)
    subject = {word for word in name if not _ABOUT_RECORDS.fullmatch(word)}
    is_blank = titles.is_placeholder(header.title) or header.standing.is_unfilled
    is_decided = has_status and is_numbered and not is_blank
    if subject & _TEMPLATE_WORDS and (is_blank or (subject <= _TEMPLATE_WORDS and not is_decided)):
        raise Skipped("it is a template")
    if titles.is_placeholder(header.title) and passages:
        if not is_numbered or titles.is_placeholder(plain(passages.get("decision", ""))):
            raise Skipped("it is a template")
    is_complete = "decision" in passages and (has_status or len(passages) > 1)
    if place.is_front_page or place.stem in _INDEX_NAMES:
        is_own_folder = is_numbered and place.has_decision_path
        has_headings = any(role(section.title) == "decision" for section in outline.sections)
        if not (is_own_folder or (is_complete and has_headings and has_status)):
            is_index = place.has_decision_path or _is_index(outline) or not place.folders
            raise Skipped("it is an index" if is_index else "it does not read as a decision record")
    if is_complete or (has_status and "context" in passages):
        return
    if not has_status and not passages and _is_index(outline):
        raise Skipped("it is an index")
    is_named = place.has_decision_path or bool(
        header.heading and re.match(r"(?i)adr\W{0,2}\d", header.heading.title)
    )
    has_text = any(
        any(outline.own_prose(section)) for section in (outline.preamble, *outline.sections)
    )
    signs = (
        has_status
        + ("decision" in passages)
        + is_named
        + (is_numbered and has_text and (is_named or bool(passages)))
    )
    if signs < 2:
        raise Skipped("it does not read as a decision record")


def _is_index(outline: Outline) -> bool:
    lines = [
        line
        for section in (outline.preamble, *outline.sections)
        for line in outline.own_prose(section)
        if line
    ][:1000]
    return ".. toctree::" in lines or sum(map(is_link, lines)) > max(1, len(lines) / 2)
