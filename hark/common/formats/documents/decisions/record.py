"""Read an architecture decision record."""

import re
from itertools import islice

from hark.common.formats.documents import languages, scopes
from hark.common.formats.documents.decisions import titles
from hark.common.formats.documents.decisions.alternatives import rejected_alternatives
from hark.common.formats.documents.decisions.header import Header
from hark.common.formats.documents.decisions.headings import role
from hark.common.formats.documents.decisions.metadata import without_header
from hark.common.formats.documents.decisions.passages import Passages
from hark.common.formats.documents.decisions.y_statement import y_statement
from hark.common.formats.documents.markup.inline import is_link, plain, words
from hark.common.formats.documents.markup.outline import Outline
from hark.common.formats.documents.parsed import NOT_A_DECISION, ParsedRecord, Skipped
from hark.common.formats.documents.places import Place

_TEMPLATE_WORD = re.compile(languages.TEMPLATE)
_SAYS_NO_SUBJECT = re.compile(
    r"\d+|x+|n+|y+m*d*|m?adrs?|architectur\w+|decisions?|records?|short|long|full|minimal|bare"
    rf"|nygard|new|{languages.LANGUAGE_CODE}"
)
_INDEX_NAMES = ("toc", "summary", "contents", "_sidebar")
_ADR_HEADING = re.compile(r"adr\W{0,2}\d", re.IGNORECASE)


def read_decision(place: Place, text: str, outline: Outline, *, is_known: bool) -> ParsedRecord:
    """Raise `Skipped` for another kind of document, unless the text is known to be a decision."""
    header = Header(outline, place)
    passages = Passages(outline, header.heading)
    if not is_known:
        _require_a_decision(place, outline, header, passages)
    title = header.title or titles.from_file_name(place.own_name)
    body = passages.decision or without_header(passages.whole) or title
    rationale = passages.rationale
    alternatives = rejected_alternatives(outline, title, passages)
    if statement := y_statement(body):
        rationale = statement.reason
        alternatives = alternatives or statement.alternatives
    warnings = header.status_reader.warnings + header.warnings
    if not passages.by_role and not statement and outline.sections[1:]:
        warnings.append("Hark knows none of its headings, so check its directive")
    record = ParsedRecord(
        path=place.path,
        form="decision",
        kind="decision",
        original=text,
        title=title,
        body=body,
        rationale=rationale,
        rejected_alternatives=alternatives,
        keywords=header.tags,
        source_status=header.status_reader.status,
        date=header.date,
        superseded_by=header.status_reader.superseded_by,
        supersedes=list(dict.fromkeys(header.status_reader.supersedes)),
        warnings=warnings,
    )
    return scopes.of_decision(record, outline)


def _require_a_decision(place: Place, outline: Outline, header: Header, passages: Passages) -> None:
    if re.match(r"(?:licen[sc]e|copying)(?:$|[.-](?:cc|mit|apache|[al]?gpl|bsd))", place.stem):
        raise Skipped("it is a licence")
    if _is_template(place, header, passages):
        raise Skipped("it is a template")
    if _is_index(place, outline, header, passages):
        raise Skipped("it is an index")
    if _is_task(place, outline):
        raise Skipped("it is a task")
    if not _is_decision(place, header, passages):
        raise Skipped(NOT_A_DECISION)


def _is_task(place: Place, outline: Outline) -> bool:
    """Tell a task from a decision, although it has a status too, and often a context."""
    if place.has_decision_path:
        return False
    headings = {" ".join(words(section.title)) for section in outline.sections}
    is_assigned = not {"assignee", "assignees"}.isdisjoint(outline.front_matter)
    has_criteria = "acceptance criteria" in headings and "decision" not in map(role, headings)
    return place.is_among_tasks or is_assigned or has_criteria


def _is_template(place: Place, header: Header, passages: Passages) -> bool:
    """Tell a template from a record that is about templates, or that kept one's heading."""
    has_no_title = titles.is_placeholder(header.title)
    name = words(re.sub(r"^\D*+\d++", "", place.own_name)) or words(place.own_name)
    subject = {word for word in name if not _SAYS_NO_SUBJECT.fullmatch(word)}
    if template_words := set(filter(_TEMPLATE_WORD.fullmatch, subject)):
        is_decided = header.status_reader.is_given and place.is_numbered
        is_blank = has_no_title or header.status_reader.is_unfilled
        return is_blank or (subject == template_words and not is_decided)
    has_no_decision = titles.is_placeholder(plain(passages.decision))
    return has_no_title and bool(passages.by_role) and (has_no_decision or not place.is_numbered)


def _is_index(place: Place, outline: Outline, header: Header, passages: Passages) -> bool:
    has_status = header.status_reader.is_given
    if has_status and any(role(section.title) == "decision" for section in outline.sections):
        return False
    is_front_page = place.is_front_page or place.stem in _INDEX_NAMES
    if is_front_page and not place.is_numbered and (place.has_decision_path or not place.folders):
        return True
    if has_status or "context" in passages.by_role:
        return False
    lines = list(islice(filter(None, passages.whole.split("\n")), 1000))
    return ".. toctree::" in lines or sum(map(is_link, lines)) > max(1, len(lines) / 2)


def _is_decision(place: Place, header: Header, passages: Passages) -> bool:
    """Return whether the document shows at least two signs of being a decision record."""
    parts = passages.by_role
    is_named = place.has_decision_path or bool(
        header.heading and _ADR_HEADING.match(header.heading.title)
    )
    signs = [
        is_named,
        header.status_reader.is_given,
        "decision" in parts or y_statement(passages.whole) is not None,
        "context" in parts and (header.status_reader.is_given or "consequences" in parts),
        "decision" in parts and len(parts) > 1,
        place.is_numbered and bool(passages.whole) and (is_named or "decision" in parts),
    ]
    return sum(signs) > 1
