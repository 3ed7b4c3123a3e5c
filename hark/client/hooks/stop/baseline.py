"""Note a working tree as a conversation found it, to tell later what its agent has changed.

Only uncommitted files need noting. Most get a digest. A copy is kept only where a check reads the
file's lines, and never of a file whose name says that it holds secrets.
"""

import os
import re
import sys
from functools import cached_property
from typing import Any

from hark.client import git_files
from hark.common import files
from hark.common.checks.changes import UNKNOWN, Read, is_text, plain_text, read_file
from hark.common.checks.engine import is_in_scope
from hark.common.checks.git import GitReader, Status
from hark.common.text import exported

MAX_COPIED = 16 * 1024 * 1024  # characters
MAX_STASHES = 20
_ALWAYS_SECRET = (
    r"(?i)secret|passw|credential|(?:^|/)\.(?:ssh|aws|gnupg|kube|docker)/|(?:^|/)\.[^/]*$"
)
_SECRET_UNLESS_CODE = (
    r"(?i)key|token|private|auth|creds|account|id_[a-z0-9]{3,7}|kubeconfig|env(?![a-z])|cookie"
    r"|\.(?:pem|ppk|p8|p12|pfx|jks|asc|gpg|kdbx|cnf|tfvars|tfstate)"
)
_CODE = r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|c|cpp|h|php|swift|vue|html|css|md)$"


class Baseline:
    """A baseline is what was noted of one working tree: a checkout, or one of its submodules."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        facts = files.read_json(os.path.join(folder, "facts.json"))
        self.root: str = facts["root"]
        self.prefix: str = facts["prefix"]  # of its paths, as the project's rules spell them
        self.made_at: float = facts["made_at"]
        self.since: float = facts["since"]
        self.reflog_position: int = facts["reflog"]
        self._line_checks: list[dict[str, Any]] = facts["line_checks"]
        self.top = git_files.top_of(self.root)

    @cached_property
    def notes(self) -> dict[str, Any]:
        """Return the head, the uncommitted files and the stashes, or {} until git has answered."""
        return files.read_json(os.path.join(self.folder, "notes.json"))

    def take_notes(self, git: GitReader, status: Status, *, is_late: bool) -> None:
        """Note the uncommitted files. If late, leave out those that the agent may have changed."""
        noted = {}
        room = MAX_COPIED
        for path, blob in status.dirty.items():
            if is_late and changed_at(os.path.join(self.root, path)) > self.since:
                continue
            content = read_file(os.path.join(self.root, path))
            note: dict[str, Any] = {"committed": blob}
            noted[path] = note
            if content is None:
                continue
            if is_text(content) and len(content) <= room and self._may_copy(path):
                note["text"] = plain_text(content)
                room -= len(content)
            else:
                note["digest"] = _digest(content)
        self.notes = {"head": status.head, "files": noted, "stashes": self._stashes(git, is_late)}
        if os.path.isdir(self.folder):  # unless the conversation has ended meanwhile
            files.write_json(os.path.join(self.folder, "notes.json"), self.notes)

    def noted_file(self, path: str, later: Read | None) -> Read | None:
        """Return a file as noted. Without a copy, it is known only if `later` is the same."""
        note = self.notes["files"][path]
        if "text" in note:
            return lambda: note["text"].encode()
        if "digest" not in note:
            return None

        def read() -> bytes:
            content = later() if later else UNKNOWN
            return content if _digest(content) == note["digest"] else UNKNOWN

        return read

    def _may_copy(self, path: str) -> bool:
        path = self.prefix + path
        is_read = any(is_in_scope(check, path) for check in self._line_checks)
        return is_read and not _may_hold_secrets(path)

    def _stashes(self, git: GitReader, is_late: bool) -> list[str]:
        common = git_files.common_dir(self.top)
        if not any(os.path.exists(f"{common}/{name}") for name in ("logs/refs/stash", "reftable")):
            return []
        options = ["--walk-reflogs", f"--max-count={MAX_STASHES}", "--timestamp", "refs/stash"]
        listed = git.run("rev-list", *options, may_fail=True)
        stashes = map(str.split, listed.splitlines())
        return [sha for made_at, sha in stashes if not is_late or int(made_at) <= self.since]


def _may_hold_secrets(path: str) -> bool:
    """Judge a file by its name: `auth.json` or a hidden file may, and `auth.py` is only code."""
    name = path.rpartition("/")[2]
    is_suspect = re.search(_SECRET_UNLESS_CODE, name) and not re.search(_CODE, name)
    return bool(is_suspect or re.search(_ALWAYS_SECRET, path))


def changed_at(path: str) -> float:
    """Return when the file last changed or, if it is gone, when its folder did."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    info = os.lstat(path)
    return max(info.st_mtime, info.st_ctime)


def take_notes(folders: list[str], *, is_late: bool) -> None:
    for baseline in map(Baseline, folders):
        if not baseline.notes:
            git = GitReader(baseline.root)
            baseline.take_notes(git, git.status(baseline.top), is_late=is_late)


def _digest(content: bytes) -> str:
    return exported.checksum(plain_text(content) if is_text(content) else content.hex())


if __name__ == "__main__":
    take_notes(sys.argv[1:], is_late=True)
