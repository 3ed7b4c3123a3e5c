"""Keep the working tree as a conversation found it, to tell later what its agent has changed."""

import os
from itertools import pairwise
from typing import Any, NamedTuple

from hark.checks.changes import Read, read_file
from hark.checks.git import Blob, GitReader, has_a_reftable
from hark.client import files
from hark.client.state import Conversation

MOST_COPIED = 32 * 1024 * 1024  # bytes. An uncommitted file past that is not checked at the stop
COPIES = "baseline.bin"
NO_FILE = Blob("0", "0")


class Status(NamedTuple):
    head: str  # empty before the first commit
    dirty: dict[str, Blob]  # each uncommitted path, with its version at the head


def read_status(git: GitReader, prefix: str) -> Status:
    options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
    options += ["--untracked-files=all", "--ignore-submodules=all"]
    head = ""
    dirty: dict[str, Blob] = {}
    for entry in git.fields("status", *options, *(["."] if prefix else [])):
        if entry.startswith("# branch.oid "):
            head = entry.split()[-1].replace("(initial)", "")
        elif entry.startswith("? "):
            dirty.setdefault(entry[2:].removeprefix(prefix), NO_FILE)
        elif entry.startswith("1 "):
            facts = entry.split(" ", 8)
            dirty[facts[8].removeprefix(prefix)] = Blob(facts[3], facts[6])
        elif entry.startswith("u "):  # in conflict; the second version is the head's
            facts = entry.split(" ", 10)
            dirty[facts[10].removeprefix(prefix)] = Blob(facts[4], facts[8])
    return Status(head, dirty)


def take_baseline(conversation: Conversation, root: str) -> None:
    git = GitReader(root)
    git_dir, prefix, _ = git.run("rev-parse", "--absolute-git-dir", "--show-prefix").split("\n")
    reflog = os.path.join(git_dir, "logs", "HEAD")
    reflog_size = os.path.getsize(reflog) if os.path.exists(reflog) else 0
    if has_a_reftable(git_dir):
        reflog_size = len(_reflog_entries(git))
    status = read_status(git, prefix)
    copies = bytearray()
    spans: dict[str, list[int] | None] = {}
    uncopied = []
    for path in status.dirty:
        if len(copies) > MOST_COPIED:
            uncopied.append(path)
            continue
        content = read_file(os.path.join(root, path))
        spans[path] = None if content is None else [len(copies), len(content)]
        copies += content or b""
    files.write_bytes(conversation.path(COPIES), bytes(copies))
    facts = {"root": root, "git_dir": git_dir, "prefix": prefix, "head": status.head}
    facts_of_files = {"reflog_size": reflog_size, "spans": spans, "uncopied": uncopied}
    conversation.write("baseline", facts | facts_of_files)


class Baseline:
    def __init__(self, conversation: Conversation, facts: dict[str, Any]) -> None:
        self.root: str = facts["root"]
        self.git_dir: str = facts["git_dir"]
        self.prefix: str = facts["prefix"]
        self.head: str = facts["head"]
        self.uncopied = set(facts["uncopied"])
        self.dirty: dict[str, list[int] | None] = facts["spans"]
        self._reflog_size: int = facts["reflog_size"]
        self._copies = conversation.path(COPIES)

    def copy_of(self, path: str) -> Read | None:
        """Of a path in `dirty`."""
        span = self.dirty[path]
        return (lambda: _read_from(self._copies, *span)) if span else None

    def reflog(self, git: GitReader) -> list[tuple[str, str, str]]:
        """How the head has moved since: from where, to where, and git's words for why."""
        if has_a_reftable(self.git_dir):
            steps = pairwise([("", ""), *_reflog_entries(git)])
            return [(old, new, why) for (old, _), (new, why) in steps][self._reflog_size :]
        path = os.path.join(self.git_dir, "logs", "HEAD")
        content = _read_from(path, self._reflog_size) if os.path.exists(path) else b""
        entries = [line.partition("\t") for line in content.decode(errors="replace").split("\n")]
        moves = [(facts.split()[:2], why) for facts, _, why in entries]
        return [
            (ends[0] if ends[0].strip("0") else "", ends[1], why) for ends, why in moves if ends[1:]
        ]


def load_baseline(conversation: Conversation) -> Baseline | None:
    facts = conversation.read("baseline")
    return Baseline(conversation, facts) if facts else None


def _reflog_entries(git: GitReader) -> list[tuple[str, str]]:
    """Oldest first: where the head went, and why."""
    options = ["--walk-reflogs", "--no-show-signature", "--format=%H %gs"]
    lines = git.run("log", *options, "HEAD", "--", may_fail=True).split("\n")[:-1]
    return [line.partition(" ")[::2] for line in reversed(lines)]


def _read_from(path: str, offset: int, length: int = -1) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(length)
