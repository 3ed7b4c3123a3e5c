"""What the agent has changed since its conversation began, committed or not.

What was there at the start is not its work, and nor is what a pull, merge, rebase or switch of
branch brought in. The reflog tells those moves from its own commits.
"""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from hark.checks.changes import Change, Read, file_reader, is_text, plain_text
from hark.checks.git import Blob, Differences, GitReader
from hark.hooks.baseline import NO_FILE, Baseline, read_status

_OWN_COMMITS = ("commit:", "commit (initial):", "commit (amend):")


def own_changes(git: GitReader, baseline: Baseline) -> list[Change] | None:
    """None while git is in the middle of bringing something in."""
    if git.operation_in_progress(baseline.git_dir) not in (None, "bisect"):
        return None
    status = read_status(git, baseline.prefix)
    at_start = dict(status.dirty)
    paths = {*status.dirty, *baseline.dirty}
    brought_in: list[Differences] = []
    for is_own, old, new in reversed(list(_moves(git, baseline, status.head))):
        differences = git.differences("diff-tree", "-r", old or _empty_tree(git), new)
        at_start |= {path: blobs[0] for path, blobs in differences.items()}
        if is_own:
            paths.update(differences)
        else:
            brought_in.insert(0, differences)
    changes = []
    for path in paths - baseline.uncopied:
        after = file_reader(os.path.join(baseline.root, path))
        before = baseline.copy_of(path) if path in baseline.dirty else git.reader(at_start[path])
        for differences in brought_in:
            if path in differences:
                theirs = [git.reader(blob) for blob in differences[path]]
                before = _with_others_work(before, theirs[0], theirs[1], after)
        changes.append(Change(path, before, after))
    return changes


def version_to_go_back_to(git: GitReader, baseline: Baseline, path: str) -> Read | None:
    """The file as the conversation found it, or as it has been committed since."""
    if path in baseline.dirty:
        return baseline.copy_of(path)
    facts = git.run("--literal-pathspecs", "ls-tree", "HEAD", "--", path, may_fail=True).split()
    return git.reader(Blob(facts[0], facts[2]) if facts else NO_FILE)


def _moves(git: GitReader, baseline: Baseline, head: str) -> Iterator[tuple[bool, str, str]]:
    """The head's way since the start, in stretches that are the agent's own or are not."""
    steps = []
    at = baseline.head
    for old, new, why in baseline.reflog(git):
        if old == at and new != at and new.strip("0"):
            takes_back = why.startswith("reset:") and not git.run("rev-list", "-1", new, f"^{old}")
            steps.append((takes_back or why.startswith(_OWN_COMMITS), old, new))
            at = new
    if head and at != head:  # the reflog does not say, so it is not held against the agent
        steps.append((False, at, head))
    for is_own, group in groupby(steps, lambda step: step[0]):
        stretch = list(group)
        yield is_own, stretch[0][1], stretch[-1][2]


def _empty_tree(git: GitReader) -> str:
    return git.run("hash-object", "-t", "tree", os.devnull).strip()


def _with_others_work(
    before: Read | None, old: Read | None, new: Read | None, after: Read | None
) -> Read | None:
    """`before`, had it also gone through the change from `old` to `new`."""
    contents = [read and read() for read in (before, old, new, after)]
    if contents[0] == contents[1]:
        return new
    if not (before and new and all(is_text(each) for each in contents if each)):
        return after  # whose work it is cannot be told
    own, removed, added, final = (plain_text(each or b"").split("\n") for each in contents)
    lines = (Counter(own) - (Counter(removed) - Counter(added))) + (
        Counter(added) - Counter(removed)
    )
    # In the final order, so that a file which the agent left alone comes out the same
    kept = []
    for line in [*final, *own, *added]:
        if lines[line] > 0:
            lines[line] -= 1
            kept.append(line)
    return lambda: "\n".join(kept).encode()
