"""Read the options that a decision record lists, and what it holds against each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from hark.common import limits
from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions.headings import role
from hark.common.formats.documents.markup.inline import BULLET, cells, fold, plain, unbulleted
from hark.common.formats.documents.markup.outline import Outline, Section
from hark.common.text.plain import clip

NUMBER = rf"\b{languages.OPTION} #?(\d\d?|[a-z])\b"
_NUMBERED = re.compile(rf"(?:{NUMBER}|(\d\d?|[a-z])[.)](?= ))[-\u2013—:.) ]*+")
_CHOSEN_MARK = re.compile(
    rf"(?:[(\[]|[-\u2013—:,] |^)(?:the )?(?:{languages.CHOSEN}|this (?:decision|adr|proposal))"
    r"(?: option| approach| solution)?(?:[)\].:,]|$)|✅|✓"
)
_CHOSEN_REMARK = re.compile(
    rf"\W*+(?:(?:verdict|decision|status|outcome)\W++)?{languages.CHOSEN}(?![ \w]\w)"
)
_REJECTED_MARK = re.compile(rf" ?(?:[(\[]|[-\u2013—] ){languages.REJECTED_MARK}[)\]]?$")
_VERDICT = re.compile(rf"(?:{languages.WHY} )?{languages.REJECTED_LABEL}\b")
_DRAWBACK = re.compile(rf"{languages.DRAWBACK}(?=$| ?[:,]| because)|❌")
_OTHER_ASPECT = re.compile(rf"{languages.OTHER_ASPECT}(?=$| ?[:,]| because| and cons)")
_CONNECTIVE = re.compile(rf"[\s:,.\u2013—-]*+(?:{languages.BECAUSE}\b[\s:]*+)?")
_NAME_END = re.compile(r"::?\s|\s[-\u2013—]\s|(?<=[a-zA-Z)]{2})\.\s")
_NOTHING = re.compile(rf"\W*+{languages.NO_OPTION}?\W*+$|{languages.NO} \w+ .")

_Entry = tuple[str, list[str]]  # an option's name, and the lines about it


@dataclass(eq=False)
class Option:
    number: str
    name: str
    why_not: str
    is_marked_chosen: bool
    is_marked_rejected: bool


def options_under(outline: Outline, section: Section) -> Iterator[Option]:
    entries = [
        (child.title, outline.prose[child.text_start : child.end])
        for child in section.children
        if not _is_aspect(child.title) and not role(child.title)
    ]
    return _options(entries) if entries else options_in(outline.own_prose(section))


def options_in(lines: list[str]) -> Iterator[Option]:
    """Read options from paragraphs with a bold lead, else from a list, else from a table."""
    lines = lines[:5000]
    items = [number for number, line in enumerate(lines) if _is_item(line)]
    leads = [number for number, line in enumerate(lines) if _is_lead(line)]
    starts = leads if leads and (not items or leads[0] < items[0]) else items
    spans = islice(pairwise([*starts, len(lines)]), limits.LIST_ITEMS + 1)
    return _options([_entry(lines[start:end]) for start, end in spans] or _rows(lines))


def _options(entries: list[_Entry]) -> Iterator[Option]:
    for position, (heading, lines) in enumerate(entries, 1):
        numbered = _NUMBERED.match(fold(heading))
        name = heading[numbered.end() :] if numbered else heading
        mark = _REJECTED_MARK.search(fold(name))
        remarks = _remarks(lines)
        folded = [fold(remark) for remark in remarks]
        is_chosen = _CHOSEN_MARK.search(fold(heading)) or any(map(_CHOSEN_REMARK.match, folded))
        if not _NOTHING.fullmatch(fold(heading)):
            yield Option(
                number=(numbered[1] or numbered[2]) if numbered else str(position),
                name=clip((name[: mark.start()] if mark else name) or heading, 300),
                why_not=_why_not(remarks),
                is_marked_chosen=bool(is_chosen),
                is_marked_rejected=bool(mark) or any(map(_VERDICT.match, folded)),
            )


def _is_lead(line: str) -> bool:
    return bool(re.match(rf"\*\*?[^*\s]|{NUMBER}", fold(line))) and not _is_aspect(plain(line))


def _is_item(line: str) -> bool:
    is_listed = BULLET.match(line) or ":: " in line
    return bool(is_listed) and not line[:2].isspace() and not _is_aspect(plain(unbulleted(line)))


def _is_aspect(text: str) -> bool:
    return any(label.match(fold(text)) for label in (_VERDICT, _DRAWBACK, _OTHER_ASPECT))


def _entry(lines: list[str]) -> _Entry:
    first = unbulleted(lines[0])
    if (bold := re.match(r"\*\*?([^*]++)\*++", first)) and not _NUMBERED.fullmatch(fold(bold[1])):
        rest = first[bold.end() :].lstrip(":.-\u2013— ")
        return plain(bold[1]).rstrip(":. "), [rest, *lines[1:]]
    text, *remarks = _remarks(lines) or [""]
    numbered = _NUMBERED.match(fold(text))
    end = _NAME_END.search(text, numbered.end() if numbered else 0)
    name, rest = (text[: end.start()], text[end.end() :]) if end else (text.rstrip("."), "")
    return name, [f"- {remark}" for remark in (rest, *remarks)]


def _rows(lines: list[str]) -> list[_Entry]:
    rows = [row for line in lines if line.startswith("|") and len(row := cells(line)[:10]) > 1]
    # With two columns, the second can only be the reason.
    labels = [f"{cell}: " if len(rows[0]) > 2 else "" for cell in rows[0][1:]] if rows else []
    return [
        (plain(name), [f"- {label}{cell}" for label, cell in zip(labels, rest, strict=False)])
        for name, *rest in rows[1 : limits.LIST_ITEMS + 2]
    ]


def _remarks(lines: list[str]) -> list[str]:
    """Return each paragraph, list item or heading as one line."""
    remarks = [""]
    for line in lines[:200]:
        if not line or BULLET.match(line) or line.lstrip().startswith(("#", "=", "**")):
            remarks.append("")
        remarks[-1] += " " + unbulleted(line).lstrip("#=")
    return [text for remark in remarks if remark.strip("-~^* ") and (text := plain(remark))]


def _why_not(remarks: list[str]) -> str:
    """Return a stated verdict, else the drawbacks, else the first remarks if none has a label."""
    for label in (_VERDICT, _DRAWBACK):
        reasons = []
        is_under_label = False
        for remark in remarks:
            if match := label.match(fold(remark)):
                connective = _CONNECTIVE.match(fold(remark), match.end()) or match
                reasons.append(remark[connective.end() :])
                is_under_label = not reasons[-1]
            elif is_under_label and not _is_aspect(remark) and not remark.endswith(":"):
                reasons.append(remark)
            else:
                is_under_label = False
        if any(reasons):
            return "; ".join(reason.rstrip(".") for reason in reasons if reason)
    return "" if any(map(_is_aspect, remarks)) else " ".join(remarks[:3])
