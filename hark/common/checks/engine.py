"""Test a change against the checks of some rules. Only what the change adds counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from hark.common.checks.changes import Change, Versions
from hark.common.checks.definition import Check, kind_of, message_of
from hark.common.text.exported import is_harks
from hark.common.text.globs import Paths, covers

TEXT_CACHE_SIZE = 64

Rule = Mapping[str, Any]  # with `ref`, and `checks` whose paths are filled in


class Finding(NamedTuple):
    ref: str
    path: str
    line: int | None  # None where the whole file is meant
    check: Check
    text: str = ""  # of the line or the command. No hook sends it anywhere
    where: str = ""  # another branch or checkout than the one at hand

    @property
    def message(self) -> str:
        return message_of(self.check)

    @property
    def identity(self) -> str:
        """Return a key that stays the same wherever in its file the line moves."""
        return "\n".join([self.ref, self.path, self.message, "".join(self.text.split())])

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Report(NamedTuple):
    findings: list[Finding]
    skipped: list[str]  # files in which a pattern could not be sought


def is_in_scope(check: Check, path: str) -> bool:
    return (
        any(covers(glob, path) for glob in check["paths"])
        and not any(covers(glob, path) for glob in check.get("except_paths", ()))
        and not is_harks(path)
    )


class _Files:
    """These are the files of one change. Few texts are cached, so a large change fits in memory."""

    def __init__(self, changes: Iterable[Change]) -> None:
        self._by_path = {change.path: change for change in map(Change.legible, changes)}
        self._paths = Paths(path for path in self._by_path if not is_harks(path))
        self.skipped = set[str]()
        self.versions = lru_cache(maxsize=TEXT_CACHE_SIZE)(Change.versions)

    def in_scope(self, check: Check) -> set[str]:
        covered = self._paths.covered_by(check["paths"])
        return covered and covered - self._paths.covered_by(check.get("except_paths", ()))

    def changed(self, check: Check) -> Iterator[Change]:
        return filter(self.versions, (self._by_path[path] for path in sorted(self.in_scope(check))))

    def texts(self, path: str) -> Versions:
        """Return the file's versions, or neither if it is unchanged or cannot be searched."""
        change = self._by_path[path]
        versions = self.versions(change) or (None, None)
        if all(version.is_text for version in versions if version):
            return versions
        if change.after:
            self.skipped.add(path)
        return None, None


def check_change(
    rules: Iterable[Rule], changes: Iterable[Change], *, before_edit: bool = False
) -> Report:
    files = _Files(changes)
    checks = [
        (rule["ref"], check)
        for rule in rules
        for check in rule["checks"]
        if ("together" not in check if before_edit else not check.get("edit_only"))
    ]
    findings = [
        Finding(ref, path, None, check)
        for ref, check in checks
        if (find := _WHOLE_FILE_CHECKS.get(kind_of(check)))
        for path in find(check, files)
    ]
    line_checks = [(ref, check) for ref, check in checks if "forbid" in check]
    findings += _forbidden_lines(line_checks, files)
    findings.sort(key=lambda finding: (finding.path, finding.line or 0))
    return Report(findings, sorted(files.skipped))


def _forbidden_lines(checks: list[tuple[str, Check]], files: _Files) -> Iterator[Finding]:
    """Sieve each file once for all patterns, then read it closely for those that it may hold."""
    patterns = []
    covered = set[str]()
    for _, check in checks:
        if scope := files.in_scope(check):
            patterns.append(check["forbid"])
            covered |= scope
    if not covered:
        return
    from hark.common.checks.forbidden_lines import Tally, suspect
    from hark.common.checks.patterns import Sieve

    sieve = Sieve(patterns)
    may_gain = defaultdict[str, set[str]](set)  # the paths, by pattern
    may_lose = defaultdict[str, set[str]](set)
    for path in sorted(covered):
        gains, losses = suspect(sieve, *files.texts(path))
        for pattern in gains:
            may_gain[pattern].add(path)
        for pattern in losses - gains:
            may_lose[pattern].add(path)
    for ref, check in checks:
        if (pattern := check["forbid"]) not in may_gain:
            continue
        scope = files.in_scope(check)
        tally = Tally(check)
        for path in sorted(scope & may_gain[pattern]):
            tally.read(path, *files.texts(path))
        if any(tally.new.values()):  # only then can it matter where else a line was
            for path in sorted(scope & may_lose[pattern]):
                tally.read(path, *files.texts(path))
        files.skipped |= tally.unread
        for path, offence in tally.remaining():
            yield Finding(ref, path, offence.number, check, offence.line)


def _lacking_the_pattern(check: Check, files: _Files) -> list[str]:
    lacking: dict[str, int] = {}
    deleted = set[int]()
    for change in files.changed(check):
        from hark.common.checks.patterns import compiled

        pattern = compiled(check["require"])
        before, after = files.texts(change.path)
        if after is None:
            if before:
                deleted.add(hash(before.text))
        elif after.text.strip() and not pattern.search(after.text):
            had_to_match = before is None or pattern.search(before.text)
            if had_to_match:
                lacking[change.path] = hash(after.text)
    return [path for path, text in lacking.items() if text not in deleted]


def _altered(check: Check, files: _Files) -> list[str]:
    return [change.path for change in files.changed(check) if change.before]


def _added(check: Check, files: _Files) -> list[str]:
    return [change.path for change in files.changed(check) if not change.before]


def _changed_alone(check: Check, files: _Files) -> list[str]:
    first = next(files.changed(check), None)
    if first is None or any(files.changed({"paths": check["together"]})):
        return []
    return [first.path]


_WHOLE_FILE_CHECKS = {
    "require": _lacking_the_pattern,
    "protect": _altered,
    "forbid_new": _added,
    "together": _changed_alone,
}
