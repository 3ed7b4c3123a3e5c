"""The `forbid` check: offending lines after a change, less those that were there before it."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hark.common.checks.changes import Version
from hark.common.checks.definition import Check
from hark.common.checks.patterns import Sieve, compiled

LONGEST_LINE = 2_000

# What can open or close a comment or a string of several lines, and so change lines far from it
_BLOCK_MARKS = (
    *("/*", "*/", '"""', "'''", "`", "<!--", "-->", "<<", "[[", "]]", "{-", "-}", "(*", "*)"),
    *("<#", "#>", "#=", "=#", "#|", "|#", "#if", "#e", "\n=", "<?", "?>", "<script", "</script"),
)


class Offence(NamedTuple):
    number: int
    line: str
    matches: list[str]

    @property
    def bare(self) -> str:
        return _bare(self.line)


class Suspicion(NamedTuple):
    """The patterns for which a file must be read closely. Most changes leave both empty."""

    may_gain: set[str]
    may_lose: set[str]


def suspect(sieve: Sieve, before: Version | None, after: Version | None) -> Suspicion:
    old = before.lines if before else []
    new = after.lines if after else []
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    removed = old[start : len(old) - end]
    added = new[start : len(new) - end]
    changed = "\n".join(["", *removed, *added])
    if any(mark in changed for mark in _BLOCK_MARKS):
        removed = old
        added = new
    return Suspicion(
        *(sieve.matching("\n".join(each)) if each else set() for each in (added, removed))
    )


class Tally:
    """One check's offending lines, over all the changed files in its scope."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.new: dict[str, list[Offence]] = {}
        self.old: dict[str, list[Offence]] = {}

    def read(self, path: str, before: Version | None, after: Version | None) -> None:
        """The first pass: the same line in the same file."""
        new = _offences(self.check, path, after)
        old = _offences(self.check, path, before)
        self.new[path] = _without(new, Counter(each.bare for each in old))
        self.old[path] = _without(old, Counter(each.bare for each in new))

    def remaining(self) -> Iterator[tuple[str, Offence]]:
        """The second pass, the same line in another file; and the third, the same matches."""
        gained = Counter(each.bare for lines in self.new.values() for each in lines)
        lost = Counter(each.bare for lines in self.old.values() for each in lines)
        for path in sorted(self.new):
            old = _without(self.old[path], gained)
            pool = Counter(match for each in old for match in each.matches)
            for offence in _without(self.new[path], lost):
                matches = Counter(offence.matches)
                if all(pool[text] >= count for text, count in matches.items()):
                    pool.subtract(matches)
                else:
                    yield path, offence


def _offences(check: Check, path: str, version: Version | None) -> list[Offence]:
    if version is None:
        return []
    pattern = compiled(check["forbid"])
    unless = compiled(check["unless"]) if check.get("unless") else None
    lines = version.lines
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    found = [
        (index, starts[index] + match.start() + _blank_start(match[0]), _bare(match[0]))
        for index, line in enumerate(lines)
        if len(line) <= LONGEST_LINE and pattern.search(line)
        if not (unless and unless.search(line))
        for match in pattern.finditer(line)
    ]
    commented = set[int]()
    if found and check.get("in") != "anywhere":
        from hark.common.checks.comments import in_comments

        commented = in_comments(path, version.text, [offset for _, offset, _ in found])
    offences: dict[int, Offence] = {}
    for index, offset, text in found:
        if offset not in commented:
            offence = Offence(version.number(index), lines[index], [])
            offences.setdefault(index, offence).matches.append(text)
    return list(offences.values())


def _without(offences: list[Offence], lines: Counter[str]) -> list[Offence]:
    """Cancel from the top. Each of `lines` is used up as it cancels one."""
    kept = []
    for offence in offences:
        if lines[offence.bare] > 0:
            lines[offence.bare] -= 1
        else:
            kept.append(offence)
    return kept


def _shared_start(one: list[str], other: list[str]) -> int:
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _blank_start(text: str) -> int:
    return len(text) - len(text.lstrip()) if text.strip() else 0


def _bare(text: str) -> str:
    return "".join(text.split())
