"""How a worktree's HEAD has moved. It tells commits made here from those that were brought in."""

import os
from itertools import pairwise
from typing import NamedTuple


class Move(NamedTuple):
    old: str  # empty before the first commit
    new: str
    action: str  # in git's words, such as "commit (amend)" or "pull --rebase (pick)"
    subject: str
    time: int

    @property
    def is_handmade(self) -> bool:
        """Return whether the move committed the working tree, or reverted a commit on request."""
        return self.action.startswith(("commit", "revert")) or self.action.endswith("(continue)")

    @property
    def is_replay(self) -> bool:
        """Return whether the move made a copy of another commit."""
        steps = ("(pick)", "(continue)", "(reword)", "(edit)", "(cherry-pick)")
        return self.action.endswith(steps) or self.action == "cherry-pick"

    @property
    def is_amendment(self) -> bool:
        """Return whether the move's commit takes the place of the one before."""
        return self.action.endswith(("(amend)", "(fixup)", "(squash)"))


def length(git_dir: str) -> int:
    """Return the position of the reflog's end, from which `moves_since` can read on."""
    if _has_a_reftable(git_dir):
        return len(_from_git(git_dir))
    try:
        return os.path.getsize(os.path.join(git_dir, "logs", "HEAD"))
    except OSError:
        return 0


def moves_since(git_dir: str, position: int) -> list[Move]:
    """Return the moves of HEAD after the position, oldest first."""
    if _has_a_reftable(git_dir):
        return _from_git(git_dir)[position:]
    return moves_in(os.path.join(git_dir, "logs", "HEAD"), position)


def moves_in(log: str, position: int = 0) -> list[Move]:
    try:
        with open(log, "rb") as file:
            file.seek(position)
            lines = file.read().decode(errors="replace").split("\n")
    except OSError:
        return []
    moves = []
    for line in lines:
        header, _, message = line.partition("\t")
        match header.split():
            # Where git has trimmed the reflog, the position may be in the middle of a line.
            case [old, new, *_, time, _] if len(old) == len(new) >= 40 and new.strip("0"):
                moves.append(_move(old if old.strip("0") else "", new, message, time))
    return moves


def _has_a_reftable(git_dir: str) -> bool:
    return os.path.isdir(os.path.join(git_dir, "reftable"))


def _from_git(git_dir: str) -> list[Move]:
    from hark.common.checks.git import GitReader

    options = ["--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"]
    log = GitReader(git_dir).run("log", *options, "HEAD", "--", may_fail=True)
    entries = [line.split(" ", 2) for line in reversed(log.split("\n")[:-1])]
    return [
        _move(earlier[0], new, message, selector.partition("{")[2].rstrip("}"))
        for earlier, (new, selector, message) in pairwise([[""], *entries])
    ]


def _move(old: str, new: str, message: str, time: str) -> Move:
    action, _, subject = message.partition(": ")
    return Move(old, new, action, subject, int(time))
