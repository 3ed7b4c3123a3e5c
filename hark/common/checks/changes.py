"""One file before and after a change, as the checks read it."""

import os
import stat
from collections.abc import Callable
from typing import NamedTuple

from hark.common.files import encoding_of
from hark.common.text import exported

MAX_FILE_BYTES = 1024 * 1024
_SNIFFED_BYTES = 8_000
_FILES_WITH_THE_BLOCK = (exported.AGENTS, "CLAUDE.md", "GEMINI.md")  # the first may link to those

UNKNOWN = b"\0unknown"  # stands in for content that Hark cannot know. No pattern is sought in it

Read = Callable[[], bytes]


class Version(NamedTuple):
    text: str
    is_text: bool = True
    # The lines of Hark's block, which have been cut out of the text
    block_start: int = 0
    block_length: int = 0

    @property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    def line_number(self, index: int) -> int:
        return index + 1 + (self.block_length if index >= self.block_start else 0)


Versions = tuple[Version | None, Version | None]


class Change(NamedTuple):
    """A side is None where the file does not exist. A file is read only if a check covers it."""

    path: str
    before: Read | None
    after: Read | None

    @classmethod
    def of(cls, path: str, before: bytes | None, after: bytes | None) -> "Change":
        return cls(path, reader(before), reader(after))

    def legible(self) -> "Change":
        """Return the change with a path that can be shown and stored, whatever bytes it has."""
        if self.path.isascii():
            return self
        name = self.path.encode(errors="surrogateescape").decode(errors="backslashreplace")
        return self._replace(path=name)

    def versions(self) -> Versions | None:
        """Return the file before and after, or None if nothing that a check reads has changed."""
        before = self._version(self.before)
        after = self._version(self.after)
        holds_only_the_block = all(
            version is None or (version.block_length and not version.text)
            for version in (before, after)
        )
        if holds_only_the_block or (before and after and before.text == after.text):
            return None
        return before, after

    def _version(self, read: Read | None) -> Version | None:
        if read is None:
            return None
        content = read()
        if not is_text(content):
            return Version(content.decode("latin-1"), is_text=False)
        text = plain_text(content)
        return _without_the_block(text) if self.path in _FILES_WITH_THE_BLOCK else Version(text)


def reader(content: bytes | None) -> Read | None:
    return None if content is None else lambda: content


def is_text(content: bytes) -> bool:
    start = content[:_SNIFFED_BYTES]
    is_binary = "\0" in start.decode(encoding_of(start), "replace")
    return len(content) <= MAX_FILE_BYTES and not is_binary


def plain_text(content: bytes) -> str:
    text = content.decode(encoding_of(content), "backslashreplace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def stand_in(identity: object) -> bytes:
    """Return binary bytes that can be compared in place of content that is not read."""
    return f"\0{identity}".encode()


def read_file(path: str) -> bytes | None:
    """Return the file as git would store it (a link is its target's name), or None if missing."""
    try:
        info = os.lstat(path)
        if stat.S_ISLNK(info.st_mode):
            return os.fsencode(os.readlink(path))
        if not stat.S_ISREG(info.st_mode):
            return None
        if info.st_size > MAX_FILE_BYTES:
            return stand_in((info.st_size, info.st_mtime_ns))
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return stand_in(error.errno)


def file_reader(path: str) -> Read | None:
    if os.path.islink(path) or os.path.isfile(path):
        return lambda: read_file(path) or b""
    return None


def _without_the_block(text: str) -> Version:
    lines = text.split("\n")
    marks = [line.strip() for line in lines]
    if exported.BEGIN not in marks or exported.END not in marks[marks.index(exported.BEGIN) :]:
        return Version(text)
    start = marks.index(exported.BEGIN)
    stop = marks.index(exported.END, start) + 1
    # Hark adds a blank line with the block: below it at the top of a file, and else above it.
    if start and not marks[start - 1]:
        start -= 1
    elif not start and marks[stop : stop + 1] == [""] and stop + 1 < len(lines):
        stop += 1
    rest = "\n".join(lines[:start] + lines[stop:])
    return Version(rest, block_start=start, block_length=stop - start)
