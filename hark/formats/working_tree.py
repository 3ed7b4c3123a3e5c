"""Write an exported file into someone's checkout, touching nothing else."""

import os
import stat
from pathlib import Path

from hark.formats import agents_md
from hark.formats.agents_md import Unwritable
from hark.text import exported


def write_exported(root: Path, name: str, text: str) -> bool:
    """Make the named file hold the text, and say if that changed it. Raises `Unwritable`.

    Without a text, the file is removed.
    """
    if not (text or os.path.lexists(root / name)):
        return False
    try:
        path = _target(root.resolve(), name)
        if not text:
            path.unlink()
            return True
        old = path.read_bytes() if path.exists() else b""
        new = with_text(name, old, text)
        if new != old:
            replace_file(path, new)
        return new != old
    except OSError as error:
        raise Unwritable(error.strerror or "the disk refused it") from error


def with_text(name: str, old: bytes, text: str) -> bytes:
    if name == exported.AGENTS:
        return agents_md.with_block(old, text)
    # git may have checked the file out with CRLF, which is no reason to rewrite it.
    is_crlf = old.count(b"\r\n") == old.count(b"\n") > 0
    return (text.replace("\n", "\r\n") if is_crlf else text).encode()


def check_link(name: str, target: str) -> None:
    """AGENTS.md may be another instruction file's second name, since that file's text is kept."""
    top = target.partition("/")[0]
    if top in ("..", ""):
        raise Unwritable("a symbolic link leads out of the repository")
    if name != exported.AGENTS or top in (".git", ".hark") or not target.lower().endswith(".md"):
        raise Unwritable("a symbolic link leads to a file that Hark must not write")


def _target(root: Path, name: str) -> Path:
    path = Path(os.path.realpath(root / name))
    if path != root / name:
        check_link(name, path.relative_to(root).as_posix() if path.is_relative_to(root) else "..")
    if path.exists() and not path.is_file():
        raise Unwritable("it is not a regular file")
    return path


def replace_file(path: Path, content: bytes, *, private: bool = False) -> None:
    """Readers see the old file or the new one, whenever this process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.hark-new")
    scratch.unlink(missing_ok=True)
    try:
        with scratch.open("xb") as file:
            if private or path.exists():
                scratch.chmod(0o600 if private else stat.S_IMODE(path.stat().st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
