"""Write an exported file into someone's checkout, touching nothing else."""

import os
import stat
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

from hark.common.errors import Unwritable
from hark.common.files import replace
from hark.common.formats import agents_md
from hark.common.formats.ownership import Owner, harks_part, is_intact, says_the_same, stamp_of
from hark.common.text import exported

_LINK_MODE = "120000"
_MAX_LINKS = 8
_UNCOMMITTED = "it has an edit that is not committed; commit it, or run `hark pull --replace`"


class WorkingTree(NamedTuple):
    root: Path
    git: Callable[..., str]  # runs git there, and returns its output

    def write(self, name: str, text: str, owner: Owner, *, erases: bool = False) -> bool:
        """Make the named file hold the text, and say if that changed it. Raises `Unwritable`.

        Without a text, the file is removed. Of someone else's text, a copy is kept. With
        `erases`, an outdated export may hold erased text, so it goes with any edit, and no copy.
        """
        if not (text or os.path.lexists(self.root / name)):
            return False
        with _as_unwritable():
            path = self._target(name)
            old = path.read_bytes() if path.exists() else b""
            new = with_text(name, old, text, self._claude_md)
            is_foreign = new != old and owner.check(name, old)
            must_go = erases and stamp_of(name, old) != stamp_of(name, new)
            may_be_edited = not (new == old or is_foreign or must_go)
            is_edited = may_be_edited and self._has_an_uncommitted_edit(name, old)
            if is_edited and owner.may_replace is not True:
                raise Unwritable(_UNCOMMITTED)
            if is_foreign or is_edited:
                replace_file(self._free_name(path.name), old)
            if not text:
                path.unlink()
                if exported.is_rule_file(name):
                    with suppress(OSError):  # or an empty folder would pass for a sign of the agent
                        os.removedirs(path.parent)
            elif new != old:
                replace_file(path, new)
            return new != old or not text

    def read(self, name: str) -> bytes:
        with _as_unwritable():
            path = self._target(name)
            return path.read_bytes() if path.exists() else b""

    def rule_files(self) -> dict[str, bytes]:
        """Return the content of each plain file that has the name of a rule's file."""
        contents = {}
        for folder in exported.RULE_FOLDERS:
            for path in sorted((self.root / folder).glob("*")):
                if exported.is_rule_file(name := f"{folder}/{path.name}"):
                    with suppress(Unwritable):  # a link, which Hark did not write
                        contents[name] = self.read(name)
        return contents

    def left_over(self, texts: Container[str], owner: Owner) -> list[str]:
        """Return the rule files that Hark wrote, and that no longer have a text."""
        files = self.rule_files().items()
        return [name for name, old in files if name not in texts and owner.wrote(name, old)]

    def _has_an_uncommitted_edit(self, name: str, content: bytes) -> bool:
        """Say whether Hark's part of the file has text that neither the record nor git holds."""
        text = harks_part(name, content)
        # Release 0.2 gave checks.json no checksum, and git has both sides of a conflict.
        if "checksum" not in text or "\n<<<<<<< " in f"\n{text}" or is_intact(name, content):
            return False
        path = self._target(name).relative_to(self.root.resolve()).as_posix()
        committed = self.git("show", "--ignore-missing", "--no-textconv", f"HEAD:./{path}", "--")
        return not says_the_same(name, content, committed.encode())

    def _claude_md(self) -> bytes:
        path = self.root / exported.CLAUDE
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""

    def resolve(self, name: str) -> Path:
        """Follow links, also those that `core.symlinks=false` has checked out as plain files."""
        root = self.root.resolve()
        path = root / name
        for _ in range(_MAX_LINKS):
            path = Path(os.path.realpath(path))
            if not (path.is_relative_to(root) and self._stands_for_a_link(path)):
                return path
            path = path.parent / os.fsdecode(path.read_bytes().strip())
        raise Unwritable("its symbolic links go round in a circle")

    def _stands_for_a_link(self, path: Path) -> bool:
        content = path.read_bytes().strip() if path.is_file() else b""
        if not content or b"\n" in content or b"\0" in content:
            return False
        options = ["-c", "core.fsmonitor=false", "--literal-pathspecs"]
        return self.git(*options, "ls-files", "--stage", "--", str(path)).startswith(_LINK_MODE)

    def _target(self, name: str) -> Path:
        root = self.root.resolve()
        path = self.resolve(name)
        if path != root / name:
            inside = path.relative_to(root).as_posix() if path.is_relative_to(root) else ".."
            check_link(name, inside)
        if path.exists() and not path.is_file():
            raise Unwritable("it is not a regular file")
        return path

    def _free_name(self, name: str) -> Path:
        folder = self._target(exported.DECISIONS).parent
        names = (folder / f"{name}.replaced{number or ''}" for number in count())
        return next(path for path in names if not os.path.lexists(path))


@contextmanager
def _as_unwritable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unwritable(error.strerror or "the disk refused it") from error


def with_text(name: str, old: bytes, text: str, claude_md: Callable[[], bytes] = bytes) -> bytes:
    """Return the file with this text. One that has it already keeps a formatter's layout."""
    if name == exported.AGENTS:
        return agents_md.with_block(old, agents_md.pointer(old, claude_md) + text)
    if text and says_the_same(name, old, text.encode()):
        return old
    is_crlf = old.count(b"\r\n") == old.count(b"\n") > 0
    return (text.replace("\n", "\r\n") if is_crlf else text).encode()


def check_link(name: str, target: str) -> None:
    """Refuse a symbolic link, unless it makes AGENTS.md a second name of an instruction file."""
    top = target.partition("/")[0]
    if top in ("..", ""):
        raise Unwritable("a symbolic link leads out of the repository")
    if name != exported.AGENTS or top in (".git", ".hark") or not target.lower().endswith(".md"):
        raise Unwritable("a symbolic link leads to a file that Hark must not write")


def replace_file(path: Path, content: bytes | IO[bytes], *, private: bool = False) -> None:
    """Write the file so that readers see the old or the new one, whenever this process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.hark-new")
    scratch.unlink(missing_ok=True)
    try:
        with scratch.open("xb") as file:
            if private or path.exists():
                scratch.chmod(0o600 if private else stat.S_IMODE(path.stat().st_mode))
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
