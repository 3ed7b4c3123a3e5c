"""The `forbid` check: offending lines after a change, less those that were there before it."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hark.common.checks.changes import Version
from hark.common.checks.definition import Check
from hark.common.checks.patterns import Sieve, compiled

MAX_LINE_LENGTH = 2_000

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


def suspect(
    sieve: Sieve, before: Version | None, after: Version | None
) -> tuple[set[str], set[str]]:
    """Return the patterns that the file may gain a match of, and those that it may lose one of."""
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
    may_gain = sieve.matching("\n".join(added)) if added else set()
    may_lose = sieve.matching("\n".join(removed)) if removed else set()
    return may_gain, may_lose


class Tally:
    """A tally holds one check's offending lines, over all the changed files in its scope."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.new: dict[str, list[Offence]] = {}
        self.old: dict[str, list[Offence]] = {}
        self.unread = set[str]()  # the files that are too slow to lex, or gain too long a match

    def read(self, path: str, before: Version | None, after: Version | None) -> None:
        """Add a file's offences, less the lines that it has both before and after."""
        try:
            new = _offences(self.check, path, after)
            old = _offences(self.check, path, before)
        except TimeoutError:
            self.unread.add(path)
            return
        long_lines = _long_lines(after) - _long_lines(before)
        if any(map(compiled(self.check["forbid"]).search, long_lines)):
            self.unread.add(path)
        self.new[path] = _without(new, Counter(offence.bare for offence in old))
        self.old[path] = _without(old, Counter(offence.bare for offence in new))

    def remaining(self) -> Iterator[tuple[str, Offence]]:
        """Yield the new offences, less lines that came from another file or kept their matches."""
        gained = Counter(offence.bare for lines in self.new.values() for offence in lines)
        lost = Counter(offence.bare for lines in self.old.values() for offence in lines)
        for path in sorted(self.new):
            old = _without(self.old[path], gained)
            old_matches = Counter(match for offence in old for match in offence.matches)
            for offence in _without(self.new[path], lost):
                matches = Counter(offence.matches)
                if all(old_matches[text] >= count for text, count in matches.items()):
                    old_matches.subtract(matches)
                else:
                    yield path, offence


def _long_lines(version: Version | None) -> set[str]:
    return {line for line in version.lines if len(line) > MAX_LINE_LENGTH} if version else set()


def _offences(check: Check, path: str, version: Version | None) -> list[Offence]:
    if version is None:
        return []
    pattern = compiled(check["forbid"])
    unless = compiled(check["unless"]) if check.get("unless") else None
    lines = version.lines
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    matches = [
        (index, starts[index] + match.start() + _indent_of(match[0]), _bare(match[0]))
        for index, line in enumerate(lines)
        if len(line) <= MAX_LINE_LENGTH and pattern.search(line)
        if not (unless and unless.search(line))
        for match in pattern.finditer(line)
    ]
    commented = set[int]()
    if matches and check.get("in") != "anywhere":
        from hark.common.checks.comments import in_comments

        commented = in_comments(path, version.text, [offset for _, offset, _ in matches])
    offences: dict[int, Offence] = {}
    for index, offset, text in matches:
        if offset not in commented:
            offence = Offence(version.line_number(index), lines[index], [])
            offences.setdefault(index, offence).matches.append(text)
    return list(offences.values())


def _without(offences: list[Offence], lines: Counter[str]) -> list[Offence]:
    """Return the offences, less the first that `lines` cancel. This uses `lines` up."""
    kept = []
    for offence in offences:
        if lines[offence.bare] > 0:
            lines[offence.bare] -= 1
        else:
            kept.append(offence)
    return kept


def _shared_start(old: list[str], new: list[str]) -> int:
    for index, (old_line, new_line) in enumerate(zip(old, new, strict=False)):
        if old_line != new_line:
            return index
    return min(len(old), len(new))


def _indent_of(text: str) -> int:
    return len(text) - len(text.lstrip()) if text.strip() else 0


def _bare(text: str) -> str:
    return "".join(text.split())
