"""Read changes out of a git repository, as bytes, so that no attribute or driver can hide one."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from hark.checks.changes import LARGEST_FILE, Change, Read, stand_in

RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative")
_SUBMODULE = "160000"


class GitFailed(Exception):
    """The message is git's own."""


class Blob(NamedTuple):
    """A file's version, as `git diff --raw` names it."""

    mode: str
    id: str

    @property
    def exists(self) -> bool:
        return bool(self.mode.strip("0"))

    @property
    def is_stored(self) -> bool:
        """False for one that is only in the working tree."""
        return bool(self.id.strip("0"))


Differences = dict[str, tuple[Blob, Blob]]


class GitReader:
    """Paths are relative to `root`, which may be a folder within the repository."""

    def __init__(
        self,
        root: str,
        command: Sequence[str] = ("git",),
        environment: dict[str, str] | None = None,
    ) -> None:
        self.root = root
        self._command = [*command, "--no-optional-locks", "-C", root]
        self._environment = environment

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if process := self.__dict__.pop("_objects", None):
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

    def differences(self, command: str, *arguments: str) -> Differences:
        """`command` is `diff` or one of its kin."""
        fields = self.fields(command, *RAW, *arguments, "--")
        found = {}
        for facts, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = facts.removeprefix(":").split()
            found[path] = (Blob(old_mode, old_id), Blob(new_mode, new_id))
        return found

    def changes(self, differences: Differences) -> list[Change]:
        return [
            Change(path, self.reader(old), self.reader(new))
            for path, (old, new) in differences.items()
        ]

    def reader(self, blob: Blob) -> Read | None:
        if blob.mode == _SUBMODULE:
            return lambda: stand_in(blob.id)
        return (lambda: self._content(blob.id)) if blob.exists else None

    def files(self, commit: str) -> Iterator[Change]:
        """Each file of a commit, as if it had just been added."""
        for entry in self.fields("ls-tree", "-r", "-z", commit):
            facts, _, path = entry.partition("\t")
            mode, _, blob_id = facts.split()
            yield Change(path, None, self.reader(Blob(mode, blob_id)))

    def commits(self, *revisions: str) -> Iterator[tuple[str, list[Change]]]:
        """The commits that `git rev-list` lists, each with its changes from its first parent."""
        listed = [
            line.split()
            for line in self.run(
                "rev-list", "--parents", "--date-order", *revisions, "--"
            ).splitlines()
        ]
        for commit, *parents in listed:
            # Where a shallow clone ends, a commit would seem to add every file.
            if (
                parents
                or "\nparent " not in self.run("cat-file", "commit", commit).partition("\n\n")[0]
            ):
                options = ["-r", "--root", "--no-commit-id", *parents[:1], commit]
                yield commit, self.changes(self.differences("diff-tree", *options))

    def _content(self, blob_id: str) -> bytes:
        if self._ask("info", blob_id) > LARGEST_FILE:
            return stand_in(blob_id)
        size = self._ask("contents", blob_id)
        assert self._objects.stdout is not None
        return self._objects.stdout.read(size + 1)[:-1]

    def _ask(self, what: str, blob_id: str) -> int:
        """Return the object's size."""
        assert self._objects.stdin is not None
        assert self._objects.stdout is not None
        os.write(self._objects.stdin.fileno(), f"{what} {blob_id}\n".encode())
        size = self._objects.stdout.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise GitFailed(f"the object {blob_id} cannot be read")
        return int(size)

    @cached_property
    def _objects(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [*self._command, "cat-file", "--batch-command"],
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
