"""Pair the sections that a commit took away with those that it brought. It reads no database."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from hark.common.formats.documents.parsed import ParsedRecord
from hark.common.formats.documents.places import Place, record_number
from hark.server.transfer.imports.identity import fingerprint_of, text_part
from hark.server.transfer.imports.sources import similarity

MAX_COMPARISONS = 2_500
ALIKE_IN_ONE_FILE = 0.3
ALIKE_ELSEWHERE = 0.5


class Pair(NamedTuple):
    old: ParsedRecord | None
    new: ParsedRecord | None

    @property
    def is_changed(self) -> bool:
        return not (self.old and self.new) or _whole(self.old) != _whole(self.new)


def _whole(section: ParsedRecord) -> object:
    return section.path, section.title, fingerprint_of(section)


def _text(section: ParsedRecord) -> str:
    return text_part(fingerprint_of(section))


def _numbered(section: ParsedRecord) -> object:
    """A record keeps its number and its folder when it is given a new title."""
    number = None if section.anchor else record_number(section.path)
    return number and (section.path.rpartition("/")[0], number)


def _named(section: ParsedRecord) -> object:
    return Place(section.path).name, section.title


# From the surest sign that two sections are one to the weakest. A false value is no sign.
_SIGNS: list[Callable[[ParsedRecord], object]] = [
    _whole,
    lambda section: (section.path, _text(section)),
    lambda section: (section.path, section.title),
    _text,
    lambda section: section.form != "instructions" and not section.anchor and section.path,
    _named,
    _numbered,
]


def pair_up(old: list[ParsedRecord], new: list[ParsedRecord]) -> list[Pair]:
    """Return every section once: with its other version, or else alone."""
    pairs = []
    for sign in _SIGNS:
        waiting = defaultdict(list)
        for section in old:
            waiting[section.form, sign(section)].append(section)
        for section in new:
            if (value := sign(section)) and (same := waiting[section.form, value]):
                pairs.append(Pair(same.pop(0), section))
        old, new = _unpaired(old, pairs), _unpaired(new, pairs)
    pairs += _by_their_words(old, new)
    pairs += [Pair(section, None) for section in _unpaired(old, pairs)]
    return pairs + [Pair(None, section) for section in _unpaired(new, pairs)]


def _by_their_words(old: list[ParsedRecord], new: list[ParsedRecord]) -> list[Pair]:
    if len(old) * len(new) > MAX_COMPARISONS:
        return []
    scored = [
        (similarity(before.body, after.body), Pair(before, after))
        for before in old
        for after in new
        if before.form == after.form
    ]
    pairs: list[Pair] = []
    for score, pair in sorted(scored, key=lambda entry: -entry[0]):
        sections = [section for section in pair if section]
        is_one_file = len({section.path for section in sections}) == 1
        is_alike = score >= (ALIKE_IN_ONE_FILE if is_one_file else ALIKE_ELSEWHERE)
        if is_alike and len(_unpaired(sections, pairs)) == 2:
            pairs.append(pair)
    return pairs


def _unpaired(sections: list[ParsedRecord], pairs: list[Pair]) -> list[ParsedRecord]:
    paired = {id(section) for pair in pairs for section in pair}
    return [section for section in sections if id(section) not in paired]
