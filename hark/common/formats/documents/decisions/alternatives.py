"""Tell the options that a decision turned down from the one that it chose."""

import re
from collections.abc import Iterator
from itertools import islice

from hark.common import limits
from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions.headings import OPTION_ROLES, role
from hark.common.formats.documents.decisions.options import (
    NUMBER,
    Option,
    options_in,
    options_under,
)
from hark.common.formats.documents.decisions.passages import Passages
from hark.common.formats.documents.markup.inline import fold, plain, words
from hark.common.formats.documents.markup.outline import Outline
from hark.common.text.plain import clip

_QUOTED_CHOICE = re.compile(r"""(?:option|solution)[^:"]{0,12}: ?["“„«']([^"”“»]++)""")
_END_OF_CHOICE = re.compile(rf"\b{languages.ENDS_CHOICE}\b|\. ")
_SMALL_WORD = re.compile(languages.SMALL_WORD)


def rejected_alternatives(outline: Outline, title: str, passages: Passages) -> list[str]:
    """Return the options that were turned down, each written as "option: why not"."""
    by_name: dict[str, Option] = {}
    includes_the_chosen = False
    for kind, option in islice(_listed(outline, passages), 2 * limits.LIST_ITEMS + 2):
        includes_the_chosen |= kind in ("options", "comparison")
        option.is_marked_rejected |= kind == "rejected"
        _merge(by_name, option, is_restated=kind == "comparison")
    options = list(by_name.values())
    candidates = [option for option in options if not option.is_marked_rejected]
    chosen = [option for option in options if option.is_marked_chosen]
    chosen += _named(candidates, title, passages.decision, is_among_them=includes_the_chosen)
    # Where the chosen option is listed but cannot be told, any of them might be it.
    is_safe = bool(chosen) or not includes_the_chosen
    return [
        clip(f"{option.name}: {option.why_not}" if option.why_not else option.name, 1000)
        for option in options
        if option not in chosen and (is_safe or option.is_marked_rejected)
    ][: limits.LIST_ITEMS]


def _listed(outline: Outline, passages: Passages) -> Iterator[tuple[str, Option]]:
    read_up_to = 0
    for section in outline.sections:
        is_title = section.parent is outline.preamble and len(outline.preamble.children) == 1
        kind = role(section.title)
        if kind in OPTION_ROLES and section.start >= read_up_to and not is_title:
            read_up_to = section.end
            yield from ((kind, option) for option in options_under(outline, section))
    yield from (("alternatives", option) for option in options_in(passages.labelled_options))


def _merge(by_name: dict[str, Option], option: Option, *, is_restated: bool) -> None:
    """Add the option, or complete it: MADR lists each, then weighs it under a like heading."""
    name = " ".join(words(option.name))
    known = by_name.get(name)
    if not known and is_restated:
        similar = [key for key in by_name if key.startswith(name) or name.startswith(key)]
        similar = similar or [key for key in by_name if by_name[key].number == option.number]
        known = by_name[similar[0]] if similar else None
    if known:
        known.why_not = option.why_not or known.why_not
        known.is_marked_chosen |= option.is_marked_chosen
    elif name:
        by_name[name] = option


def _named(
    options: list[Option], title: str, decision: str, *, is_among_them: bool
) -> list[Option]:
    """Return the options that the decision's first words, or else its title, may mean."""
    opening = fold(plain(decision))
    quoted = _QUOTED_CHOICE.search(opening)
    choice = quoted[1] if quoted else _END_OF_CHOICE.split(opening)[0]
    numbers = re.findall(NUMBER, choice)
    if by_number := [option for option in options if option.number in numbers]:
        return by_number
    for text in (choice, _END_OF_CHOICE.split(fold(title))[0]):
        stated = _key_words(text)
        if same := [option for option in options if _key_words(option.name) == stated]:
            return same
        shares = {
            option: _share(_key_words(option.name), stated, bool(quoted)) for option in options
        }
        enough = max([0.5, *shares.values()]) if is_among_them else 1
        if closest := [option for option, share in shares.items() if share >= enough]:
            return closest
    return []


def _key_words(text: str) -> set[str]:
    return {word for word in words(text) if not _SMALL_WORD.fullmatch(word)}


def _share(name: set[str], stated: set[str], may_be_shortened: bool) -> float:
    return len(name & stated) / (
        (min(len(name), len(stated)) if may_be_shortened else len(name)) or 1
    )
