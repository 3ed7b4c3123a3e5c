"""List the options that a decision turned down, each with its reason."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hark import limits
from hark.formats.documents.markup import BULLET, cells, fold, plain, unbulleted, words
from hark.formats.documents.outline import Outline, Section
from hark.formats.documents.vocabulary import role
from hark.text.plain import clip

_NUMBER = r"(?:option|alternative|solution|variante?|scenario|approach|losung) #?(\d{1,2}|[a-z])\b"
_NUMBERED = re.compile(rf"(?:{_NUMBER}|(\d{{1,2}}|[a-z])[.)](?= ))[-\u2013—:.) ]*+")
_CHOSEN_MARK = re.compile(
    r"(?:[(\[]|[-\u2013—:] |, )(?:the )?(?:chosen|selected|accepted|preferred|recommended|adopted"
    r"|this (?:decision|adr|proposal)|retenue?|choisie?|gewahlt|ausgewahlt)(?: \w+)?(?:[)\].]|$)|✅"
)
_REJECTED_MARK = re.compile(
    r" ?(?:[(\[]|[-\u2013—] )(?:rejected|rejetee?|abgelehnt|verworfen)[)\]]?$"
)
_VERDICT = re.compile(
    r"(?:(?:why|reasons?(?: for)?|warum|pourquoi|raison du) )?(?:not(?: chosen| selected)?(?= ?:)"
    r"|reject(?:ed|ion(?: reason)?)|not chosen|discarded|rejet(?:ee?)?|ecartee?|abgelehnt|verworfen)\b"
)
_DRAWBACK = re.compile(
    r"(?:bad|cons?|disadvantages?|drawbacks?|downsides?|mauvais|inconvenients?|contre|schlecht"
    r"|nachteile?|contra)(?=$| ?[:,]| because)|❌"
)
_ASPECT = re.compile(
    r"(?:good|neutral|pros?|advantages?|benefits?|description|bien|bon|avantages?|pour|gut|vorteile?"
    r"|beschreibung)(?=$| ?[:,]| because| and cons)"
)
_CONNECTIVE = re.compile(r"[\W_]*+(?:(?:because|parce que|car|weil|da)\b\W*+)?")
_CONTRAST = re.compile(
    r"\b(?:because|instead of|rather than|over|not|plutot que|au lieu de|parce|car|weil|statt|anstatt)\b"
    r"|\. |\n\n"
)
_NAME_END = re.compile(r":\s|\s[-\u2013—]\s|(?<=[a-z)]{2})\.\s")
_SMALL_WORDS = set(
    words("a an the use using to of for with and in le la les de un une der die das")
)


@dataclass
class _Option:
    number: str
    name: str
    why_not: str
    is_marked_chosen: bool
    is_marked_rejected: bool


def rejected_alternatives(outline: Outline, *, title: str, decision: str) -> list[str]:
    options: dict[str, _Option] = {}
    lists_the_winner, read_up_to = False, 0
    for section in outline.sections:
        kind = role(section.title)
        if kind not in ("options", "alternatives", "rejected", "comparison"):
            continue
        if section.start < read_up_to:
            continue
        read_up_to = section.end
        lists_the_winner |= kind in ("options", "comparison")
        for option in _options(outline, section):
            option.is_marked_rejected |= kind == "rejected"
            if len(options) <= limits.LIST_ITEMS:
                _merge(options, option, is_restated=kind == "comparison")
    chosen = _chosen(list(options.values()), title, decision, is_listed=lists_the_winner)
    # Where the winner is among the options and cannot be told, any of them might be it.
    is_safe = bool(chosen) or not lists_the_winner
    return [
        clip(f"{option.name}: {option.why_not}" if option.why_not else option.name, 1000)
        for option in options.values()
        if option not in chosen and (is_safe or option.is_marked_rejected)
    ][: limits.LIST_ITEMS]


def _merge(options: dict[str, _Option], option: _Option, *, is_restated: bool) -> None:
    key = " ".join(words(option.name))
    for known_key, known in options.items():
        is_reworded = is_restated and (key.startswith(known_key) or known_key.startswith(key))
        if known is options.get(key) or (
            key not in options
            and (is_reworded or (is_restated and "" != option.number == known.number))
        ):
            known.why_not = option.why_not or known.why_not
            known.is_marked_chosen |= option.is_marked_chosen
            return
    if key:
        options[key] = option


def _chosen(options: list[_Option], title: str, decision: str, *, is_listed: bool) -> list[_Option]:
    """The options that may be the chosen one."""
    if marked := [option for option in options if option.is_marked_chosen]:
        return marked
    options = [option for option in options if not option.is_marked_rejected]
    opening = fold(plain(decision))
    quoted = re.search(r'(?:option|solution)[^:"]{0,12}: ?["“„«\']([^"”“»]++)', opening)
    statement = quoted[1] if quoted else _CONTRAST.split(opening)[0]
    numbers = re.findall(_NUMBER, statement) or re.findall(_NUMBER, opening)[: int(is_listed)]
    chosen = [option for option in options if option.number in numbers]
    for text in (statement, _CONTRAST.split(fold(title))[0]):
        said = set(words(text)) - _SMALL_WORDS
        if same := [option for option in options if _key_words(option) == said]:
            return chosen + same
        shares = [len(said & _key_words(o)) / (len(_key_words(o)) or 1) for o in options]
        if quoted and text == statement and said:
            shares = [
                max(s, len(said & _key_words(o)) / len(said))
                for s, o in zip(shares, options, strict=True)
            ]
        enough = max([*shares, 0.5]) if is_listed else 1
        chosen += [option for option, share in zip(options, shares, strict=True) if share >= enough]
        if chosen:
            break
    return chosen


def _key_words(option: _Option) -> set[str]:
    return set(words(option.name)) - _SMALL_WORDS


def _options(outline: Outline, section: Section) -> Iterator[_Option]:
    children = [c for c in section.children if not _is_aspect(c.title) and not role(c.title)]
    entries = [
        (child.title, outline.prose[child.text_start : child.end]) for child in children
    ] or _entries(outline.own_prose(section))
    for position, (name, lines) in enumerate(entries[: limits.LIST_ITEMS + 1], 1):
        numbered = _NUMBERED.match(fold(name))
        bare = name[numbered.end() :] if numbered else name
        remarks = _remarks(lines)
        rejected_mark = _REJECTED_MARK.search(fold(bare))
        has_verdict = any(_VERDICT.match(fold(remark)) for remark in remarks)
        verdicts = [remark for remark in remarks if len(remark) < 30 and "✅" not in remark]
        yield _Option(
            number=numbered[1] or numbered[2] if numbered else str(position),
            name=clip((bare[: rejected_mark.start()] if rejected_mark else bare) or name, 300),
            why_not=_why_not(remarks),
            is_marked_chosen=any(
                _CHOSEN_MARK.search(fold(text)) for text in [name, *(f"({v}" for v in verdicts)]
            ),
            is_marked_rejected=bool(rejected_mark) or has_verdict,
        )


def _entries(lines: list[str]) -> list[tuple[str, list[str]]]:
    """Read options from paragraphs with a bold lead, else from a list, else from a table."""
    lines = [line for line in lines if line][:5000]
    for opens_entry in (_is_bold_lead, _is_item):
        starts = [at for at, line in enumerate(lines) if opens_entry(line)]
        if starts and (opens_entry is _is_item or not any(map(_is_item, lines[: starts[0]]))):
            ends = [*starts[1:], len(lines)]
            return [_entry(lines[start:end]) for start, end in zip(starts, ends, strict=True)]
    rows = [cells(line) for line in lines if line.startswith("|") and len(cells(line)) > 1]
    if not rows:
        return []
    header = [plain(cell) for cell in rows[0][1:]]
    return [
        (
            plain(row[0]),
            [f"- {label}: {cell}" for label, cell in zip(header, row[1:], strict=False)],
        )
        for row in rows[1:]
    ]


def _is_bold_lead(line: str) -> bool:
    return (line.startswith("**") or bool(re.match(_NUMBER, fold(line)))) and not _is_aspect(
        plain(line)
    )


def _is_item(line: str) -> bool:
    indent = len(line) - len(line.lstrip())
    return indent < 2 and bool(BULLET.match(line)) and not _is_aspect(plain(unbulleted(line)))


def _is_aspect(text: str) -> bool:
    return any(pattern.match(fold(text)) for pattern in (_ASPECT, _DRAWBACK, _VERDICT))


def _entry(lines: list[str]) -> tuple[str, list[str]]:
    first = unbulleted(lines[0])
    if (bold := re.match(r"\*\*([^*]++)\*\*", first)) and not _NUMBERED.fullmatch(fold(bold[1])):
        name, rest = plain(bold[1]).rstrip(":. "), first[bold.end() :].lstrip(":.-\u2013— ")
        return name, [rest, *lines[1:]]
    text, *remarks = _remarks(lines) or [""]
    numbered = _NUMBERED.match(fold(text))
    end = _NAME_END.search(text, numbered.end() if numbered else 0)
    name, rest = (text[: end.start()], text[end.end() :]) if end else (text.rstrip("."), "")
    return name, [f"- {remark}" for remark in (rest, *remarks)]


def _remarks(lines: list[str]) -> list[str]:
    """Each paragraph, list item or heading as one line."""
    remarks = [""]
    for line in lines[:200]:
        if not line or BULLET.match(line) or line.lstrip().startswith(("#", "=", "**")):
            remarks.append("")
        remarks[-1] += " " + unbulleted(line).lstrip("#=")
    return [text for remark in remarks if remark.strip("-~^* ") and (text := plain(remark))]


def _why_not(remarks: list[str]) -> str:
    """A stated verdict, else the drawbacks, else the first remark if none is labelled."""
    for label in (_VERDICT, _DRAWBACK):
        reasons, is_under_label = [], False
        for remark in remarks:
            if match := label.match(fold(remark)):
                connective = _CONNECTIVE.match(fold(remark), match.end())
                reasons.append(remark[(connective or match).end() :])
                is_under_label = not reasons[-1]
            elif is_under_label := is_under_label and not _is_aspect(remark) and remark[-1] != ":":
                reasons.append(remark)
        if any(reasons):
            return "; ".join(reason.rstrip(".") for reason in reasons if reason)
    return "" if any(map(_is_aspect, remarks)) else " ".join(remarks[:3])
