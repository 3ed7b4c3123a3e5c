"""Take out of a change what somebody else had already written, such as a merge's other parent."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hark.common.checks.changes import UNKNOWN, Change, Read, is_text, plain_text
from hark.common.checks.engine import Finding
from hark.common.checks.git import GitReader
from hark.common.files import read_text

# The markers, and the common ancestor's lines that the diff3 style puts between them
_CONFLICT_MARKS = rb"(?m)^(?:\|{7}(?: .*)?\r?\n(?:(?!={7}|\|{7}).*\n)*|(?:[<>]{7} .*|={7}\r?)\n)"


class OthersWork(NamedTuple):
    changes: list[Change]
    # True for a merge's other side. Other work, such as a stash, may be in the file already.
    arrives_now: bool = False
    # True where all of it is known to have been in the file, even lines that are gone now.
    is_certain: bool = False


def being_brought_in(git: GitReader, git_dir: str) -> list[OthersWork]:
    """Return what an unfinished merge, rebase or cherry-pick has put into the working tree."""
    operation = git.operation_in_progress(git_dir)
    if operation in ("rebase", "cherry-pick"):
        name = "REBASE_HEAD" if operation == "rebase" else "CHERRY_PICK_HEAD"
        picked = git.commit_named(name)
        return [commit_as_work(git, picked)] if picked else []
    heads = read_text(os.path.join(git_dir, "MERGE_HEAD")).split()
    if squashed := read_text(os.path.join(git_dir, "SQUASH_MSG")):
        heads += re.findall(r"(?m)^commit ([0-9a-f]{40,64})", squashed)[:1]
    return [OthersWork(git.since_the_fork("HEAD", head), arrives_now=True) for head in heads]


def commit_as_work(git: GitReader, commit: str) -> OthersWork:
    return OthersWork(git.between(git.commit_named(f"{commit}^"), commit), arrives_now=True)


def without_others_work(changes: Iterable[Change], others: Iterable[OthersWork]) -> list[Change]:
    """Return the changes without the others' work, which is moved into each file's `before`."""
    by_path = {change.path: change for change in changes}
    for work in others:
        for other in work.changes:
            if change := by_path.get(other.path):
                by_path[other.path] = _besides(change, other, work)
    return [change for change in by_path.values() if change.before or change.after]


def without_renamed_lines(
    findings: list[Finding],
    changes: list[Change],
    others: list[OthersWork],
    exists: Callable[[str], bool],
) -> list[Finding]:
    """Leave out lines that others wrote in a file which has since been renamed."""
    if not any(finding.text for finding in findings):
        return findings
    ours = {change.path: change.before for change in changes}
    moved = Counter[str]()
    for other in (change for work in others for change in work.changes):
        if not exists(other.path):
            moved.update(added_lines(other._replace(after=other.after or ours.get(other.path))))
    kept = []
    for finding in findings:
        moved[finding.text.strip()] -= 1
        if not finding.text or moved[finding.text.strip()] < 0:
            kept.append(finding)
    return kept


def added_lines(change: Change) -> list[str]:
    """Return the lines that the change adds, stripped, and without blank ones."""
    added = _lines(change.after) - _lines(change.before)
    return [line.strip() for line in added.elements() if line.strip()]


def without_lines(read: Read | None, unwanted: set[str]) -> Read | None:
    """Return a reader that leaves out each line which, stripped, is in `unwanted`."""
    if not (read and unwanted):
        return read

    def read_the_rest() -> bytes:
        if not is_text(content := read()):
            return content
        lines = plain_text(content).split("\n")
        return "\n".join(line for line in lines if line.strip() not in unwanted).encode()

    return read_the_rest


def without_conflict_marks(read: Read | None) -> Read | None:
    return (lambda: re.sub(_CONFLICT_MARKS, b"", read())) if read else None


def _besides(change: Change, other: Change, work: OthersWork) -> Change:
    if other.after is None:  # they deleted it
        return change if change.after else change._replace(before=None)
    if change.after is None:
        return change
    return change._replace(before=lambda: _merged(change, other, work))


def _merged(change: Change, other: Change, work: OthersWork) -> bytes:
    before, after, old, new = (
        read() if read else b"" for read in (change.before, change.after, other.before, other.after)
    )
    if new in (after, UNKNOWN):
        return new
    if not all(map(is_text, (before, after, old, new))):
        return before if change.before else new
    lines_before, lines_after, theirs_before, theirs = (
        plain_text(content).split("\n") for content in (before, after, old, new)
    )
    if lines_after == theirs:
        return after
    counts = Counter(lines_before)
    at_least = counts - (Counter(theirs_before) - Counter(theirs))
    at_most = counts | Counter(theirs)  # a conflict shows more of their file than they changed
    if work.arrives_now:  # both sides may have added the same line
        at_most |= counts + (Counter(theirs) - Counter(theirs_before))
    remaining = (Counter(lines_after) & at_most) | at_least
    if work.is_certain:
        remaining |= Counter(theirs) - (Counter(theirs_before) - counts)
    # In the final order, so that a file with nothing else in it comes out the same
    kept = []
    for line in [*lines_after, *lines_before, *theirs]:
        if remaining[line] > 0:
            remaining[line] -= 1
            kept.append(line)
    return "\n".join(kept).encode()


def _lines(read: Read | None) -> Counter[str]:
    content = read() if read else b""
    return Counter(plain_text(content).split("\n") if is_text(content) else [])
