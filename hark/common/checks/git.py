"""Read changes out of a git repository, as bytes, so that no attribute or driver can hide one."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from hark.common.checks.changes import MAX_FILE_BYTES, Change, Read, stand_in

RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative")
_SUBMODULE = "160000"
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class GitFailed(Exception):
    """The message is git's own."""


class Blob(NamedTuple):
    """A blob is a version of a file, as `git diff --raw` names it."""

    mode: str
    id: str

    @property
    def exists(self) -> bool:
        return bool(self.mode.strip("0"))

    @property
    def is_stored(self) -> bool:
        """Return False for a version that is only in the working tree."""
        return bool(self.id.strip("0"))


NO_FILE = Blob("0", "0")
Differences = dict[str, tuple[Blob, Blob]]


class Status(NamedTuple):
    head: str  # empty before the first commit
    branch: str
    dirty: dict[str, Blob]  # each uncommitted path, with its version at the head
    in_conflict: set[str]


class GitReader:
    """Paths are relative to `root`, which may be a folder within the repository."""

    def __init__(
        self,
        root: str,
        command: Sequence[str] = ("git",),
        environment: dict[str, str] | None = None,
        *,
        has_gaps: bool = False,
    ) -> None:
        """With `has_gaps`, what a partial clone has not fetched is passed over."""
        self._has_gaps = has_gaps
        self.root = root
        self._command = [*command, "--no-optional-locks", "-C", root]
        self._environment = environment

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if process := self.__dict__.pop("_cat_file", None):
            process.communicate()

    def run(self, *arguments: str, may_fail: bool = False) -> str:
        try:
            result = subprocess.run(
                [*self._command, *arguments],
                env=self._environment,
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise GitFailed(f"git could not be started: {error.strerror}") from error
        if result.returncode and not may_fail:  # silence would read as "nothing has changed"
            raise GitFailed(result.stderr.decode(errors="replace").strip())
        return result.stdout.decode(errors="surrogateescape")  # a file's name may be any bytes

    def fields(self, *arguments: str) -> list[str]:
        return self.run(*arguments).split("\0")[:-1]

    def status(self, top: str) -> Status:
        """Return the state of the working tree, whose top folder is `top`."""
        prefix = "" if top == self.root else os.path.relpath(self.root, top) + "/"
        options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
        options += ["--untracked-files=all", "--ignore-submodules=all"]
        headers: dict[str, str] = {}
        dirty: dict[str, Blob] = {}
        in_conflict = set()
        for entry in self.fields("status", *options, *(["."] if prefix else [])):
            if entry.startswith("# "):
                headers[entry.split()[1]] = entry.split()[-1]
            elif entry.startswith("? "):
                dirty.setdefault(entry[2:][len(prefix) :], NO_FILE)
            elif entry.startswith("1 "):
                *columns, path = entry.split(" ", 8)
                dirty[path[len(prefix) :]] = Blob(columns[3], columns[6])
            elif entry.startswith("u "):  # the second version is the head's
                *columns, path = entry.split(" ", 10)
                dirty[path[len(prefix) :]] = Blob(columns[4], columns[8])
                in_conflict.add(path[len(prefix) :])
        head = headers["branch.oid"].replace("(initial)", "")
        return Status(head, headers["branch.head"], dirty, in_conflict)

    def commit_named(self, name: str) -> str:
        """Return the hash of the commit that the name stands for, or "" if there is none."""
        options = ["--quiet", "--verify", "--end-of-options"]
        return self.run("rev-parse", *options, f"{name}^{{commit}}", may_fail=True).strip()

    def between(self, old: str, new: str) -> list[Change]:
        """Return the changes from one commit to another. Without `old`, every file is new."""
        old = old or self.run("hash-object", "-t", "tree", os.devnull).strip()
        return self.changes(self.differences("diff-tree", "-r", old, new))

    def since_the_fork(self, ours: str, theirs: str) -> list[Change]:
        """Return what `theirs` has changed since it left `ours`."""
        return self.between(self.run("merge-base", ours, theirs, may_fail=True).strip(), theirs)

    def differences(self, command: str, *arguments: str) -> Differences:
        """Return each changed path's two blobs, as `git diff` or a similar command lists them."""
        fields = self.fields(command, *RAW, *arguments, "--")
        differences = {}
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = header.removeprefix(":").split()
            differences[path] = (Blob(old_mode, old_id), Blob(new_mode, new_id))
        return differences

    def changes(self, differences: Differences) -> list[Change]:
        return [
            Change(path, self.reader(old), self.reader(new))
            for path, (old, new) in differences.items()
        ]

    def reader(self, blob: Blob) -> Read | None:
        if blob.mode == _SUBMODULE:
            return lambda: stand_in(blob.id)
        return (lambda: self._content(blob.id)) if blob.exists else None

    def file_at(self, commit: str, path: str) -> Read | None:
        listing = ["--literal-pathspecs", "ls-tree", "-z", commit, "--", path]
        header, _, listed_path = self.run(*listing, may_fail=True).partition("\t")
        if listed_path != f"{path}\0" or " tree " in header:
            return None
        mode, _, blob_id = header.split()
        return self.reader(Blob(mode, blob_id))

    def files(self, commit: str) -> Iterator[Change]:
        """Yield each file of a commit, as if it had just been added."""
        for entry in self.fields("ls-tree", "-r", "-z", commit):
            header, _, path = entry.partition("\t")
            mode, _, blob_id = header.split()
            if self._can_read(blob := Blob(mode, blob_id)):
                yield Change(path, None, self.reader(blob))

    def commits(self, *revisions: str) -> Iterator[tuple[str, list[Change]]]:
        """Yield each commit that `git rev-list` lists, with its changes from its first parent."""
        listed = self.run("rev-list", "--parents", "--date-order", *revisions, "--")
        for commit, *parents in map(str.split, listed.splitlines()):
            if not parents:
                header = self.run("cat-file", "commit", commit).partition("\n\n")[0]
                if "\nparent " in header:  # a shallow clone ends here: every file would seem new
                    continue
            options = ["-r", "--root", "--no-commit-id", *parents[:1], commit]
            try:
                differences = self.differences("diff-tree", *options)
            except GitFailed:
                if self._has_gaps:
                    continue
                raise
            if all(self._can_read(blob) for pair in differences.values() for blob in pair):
                yield commit, self.changes(differences)

    def operation_in_progress(self, git_dir: str) -> str | None:
        for name, operation in _OPERATIONS.items():
            if os.path.exists(os.path.join(git_dir, name)):
                return operation
        if os.path.isdir(os.path.join(git_dir, "reftable")):  # then refs are not files
            for name in ("CHERRY_PICK_HEAD", "REVERT_HEAD"):
                if self.run("rev-parse", "--quiet", "--verify", name, may_fail=True):
                    return _OPERATIONS[name]
        return None

    def _can_read(self, blob: Blob) -> bool:
        try:
            if self._has_gaps and blob.exists and blob.mode != _SUBMODULE:
                self._request("info", blob.id)
        except GitFailed:
            self.__exit__()  # an older git has stopped
            return False
        return True

    def _content(self, blob_id: str) -> bytes:
        if self._request("info", blob_id) > MAX_FILE_BYTES:
            return stand_in(blob_id)
        size = self._request("contents", blob_id)
        assert self._cat_file.stdout is not None
        return self._cat_file.stdout.read(size + 1)[:-1]

    def _request(self, what: str, blob_id: str) -> int:
        """Send `git cat-file` a command, and return the size with which its answer begins."""
        assert self._cat_file.stdin is not None
        assert self._cat_file.stdout is not None
        os.write(self._cat_file.stdin.fileno(), f"{what} {blob_id}\n".encode())
        size = self._cat_file.stdout.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise GitFailed(f"the object {blob_id} cannot be read")
        return int(size)

    @cached_property
    def _cat_file(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [*self._command, "cat-file", "--batch-command"],
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
