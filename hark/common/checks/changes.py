"""One file before and after a change, as the checks read it."""

import os
import stat
from collections.abc import Callable
from typing import NamedTuple

from hark.common.text import exported

LARGEST_FILE = 1024 * 1024
_BINARY_WITHIN = 8_000
_HOLDERS_OF_THE_BLOCK = (exported.AGENTS, "CLAUDE.md", "GEMINI.md")  # the first may link to those

UNKNOWN = b"\0unknown"  # stands in for content that Hark cannot know. No pattern is sought in it

Read = Callable[[], bytes]


class Version(NamedTuple):
    text: str
    is_text: bool = True
    # Hark's block has been cut out: this many lines, from this index
    cut_at: int = 0
    cut: int = 0

    @property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    def number(self, index: int) -> int:
        return index + 1 + (self.cut if index >= self.cut_at else 0)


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
        """With a path that can be shown and stored, whatever bytes its name has."""
        if self.path.isascii():
            return self
        name = self.path.encode(errors="surrogateescape").decode(errors="backslashreplace")
        return self._replace(path=name)

    def versions(self) -> Versions | None:
        """None if nothing that a check looks at has changed."""
        before = self._version(self.before)
        after = self._version(self.after)
        holds_only_the_block = all(
            each is None or (each.cut and not each.text) for each in (before, after)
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
        return _without_the_block(text) if self.path in _HOLDERS_OF_THE_BLOCK else Version(text)


def reader(content: bytes | None) -> Read | None:
    return None if content is None else lambda: content


def is_text(content: bytes) -> bool:
    start = content[:_BINARY_WITHIN]
    return len(content) <= LARGEST_FILE and "\0" not in start.decode(_encoding(start), "replace")


def plain_text(content: bytes) -> str:
    text = content.decode(_encoding(content), "backslashreplace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _encoding(content: bytes) -> str:
    """As its byte order mark says. PowerShell saves UTF-16."""
    return "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"


def stand_in(identity: object) -> bytes:
    """For content that is not read, such as a large file's. It is binary, and can be compared."""
    return f"\0{identity}".encode()


def read_file(path: str) -> bytes | None:
    """As git would store it: a symbolic link is its target's name. None if there is no file."""
    try:
        facts = os.lstat(path)
        if stat.S_ISLNK(facts.st_mode):
            return os.fsencode(os.readlink(path))
        if not stat.S_ISREG(facts.st_mode):
            return None
        if facts.st_size > LARGEST_FILE:
            return stand_in((facts.st_size, facts.st_mtime_ns))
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
    return Version("\n".join(lines[:start] + lines[stop:]), cut_at=start, cut=stop - start)
