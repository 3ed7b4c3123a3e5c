"""Test a change against the checks of some rules. Only what the change adds counts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from hark.common.checks.changes import Change, Versions
from hark.common.checks.definition import Check, kind_of, message_of
from hark.common.text.globs import Paths, covers

TEXTS_KEPT = 64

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
        """The same wherever in its file the line has moved."""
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
        and not path.startswith(".hark/")
    )


class _Files:
    """The files of one change. Few texts are kept at once, so a large one needs little memory."""

    def __init__(self, changes: Iterable[Change]) -> None:
        self.by_path = {each.path: each for each in map(Change.legible, changes)}
        self._paths = Paths(path for path in self.by_path if not path.startswith(".hark/"))
        self.skipped = set[str]()
        self.versions = lru_cache(maxsize=TEXTS_KEPT)(Change.versions)

    def in_scope(self, check: Check) -> set[str]:
        covered = self._paths.covered_by(check["paths"])
        return covered and covered - self._paths.covered_by(check.get("except_paths", ()))

    def changed(self, check: Check) -> Iterator[Change]:
        return filter(self.versions, (self.by_path[path] for path in sorted(self.in_scope(check))))

    def texts(self, change: Change) -> Versions | None:
        """None for a file that is unchanged, or in which no pattern can be sought."""
        versions = self.versions(change)
        if versions and not all(each.is_text for each in versions if each):
            self.skipped |= {change.path} if change.after else set()
            return None
        return versions

    def read_into(self, read: Callable[..., None], changes: list[Change]) -> None:
        for change in changes:
            try:
                read(change.path, *self.texts(change) or (None, None))
            except TimeoutError:
                self.skipped.add(change.path)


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
        if (find := _OF_WHOLE_FILES.get(kind_of(check)))
        for path in find(check, files)
    ]
    findings += _forbidden_lines([each for each in checks if "forbid" in each[1]], files)
    findings.sort(key=lambda each: (each.path, each.line or 0))
    return Report(findings, sorted(files.skipped))


def _forbidden_lines(checks: list[tuple[str, Check]], files: _Files) -> Iterator[Finding]:
    covering: dict[Change, list[int]] = {files.by_path[path]: [] for path in sorted(files.by_path)}
    for at, (_, check) in enumerate(checks):
        for path in files.in_scope(check):
            covering[files.by_path[path]].append(at)
    wanted = sorted({at for own in covering.values() for at in own})
    if not wanted:
        return
    from hark.common.checks.forbidden_lines import Tally, suspect
    from hark.common.checks.patterns import Sieve

    sieve = Sieve(checks[at][1]["forbid"] for at in wanted)
    gaining: dict[int, list[Change]] = {at: [] for at in wanted}
    losing: dict[int, list[Change]] = {at: [] for at in wanted}
    for change, own in covering.items():
        if own and (versions := files.texts(change)):
            suspicion = suspect(sieve, *versions)
            for at in own:
                if checks[at][1]["forbid"] in suspicion.may_gain:
                    gaining[at].append(change)
                elif checks[at][1]["forbid"] in suspicion.may_lose:
                    losing[at].append(change)
    for at in filter(gaining.get, wanted):
        ref, check = checks[at]
        tally = Tally(check)
        files.read_into(tally.read, gaining[at])
        if any(tally.new.values()):  # only then can it matter where else a line was
            files.read_into(tally.read, losing[at])
        for path, offence in tally.remaining():
            yield Finding(ref, path, offence.number, check, offence.line)


def _lacking(check: Check, files: _Files) -> list[str]:
    lacking: dict[str, int] = {}
    deleted = set[int]()
    for change in files.changed(check):
        from hark.common.checks.patterns import compiled

        pattern = compiled(check["require"])
        before, after = files.texts(change) or (None, None)
        if after is None:
            deleted |= {hash(before.text)} if before else set()
        elif after.text.strip() and not pattern.search(after.text):
            had_to_match = before is None or pattern.search(before.text)
            lacking |= {change.path: hash(after.text)} if had_to_match else {}
    return [path for path, text in lacking.items() if text not in deleted]


def _altered(check: Check, files: _Files) -> list[str]:
    return [change.path for change in files.changed(check) if change.before]


def _added(check: Check, files: _Files) -> list[str]:
    return [change.path for change in files.changed(check) if not change.before]


def _alone(check: Check, files: _Files) -> list[str]:
    first = next(files.changed(check), None)
    if first is None or any(files.changed({"paths": check["together"]})):
        return []
    return [first.path]


_OF_WHOLE_FILES = {
    "require": _lacking,
    "protect": _altered,
    "forbid_new": _added,
    "together": _alone,
}
