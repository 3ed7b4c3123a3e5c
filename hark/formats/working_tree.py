"""Write an exported file into someone's checkout, touching nothing else."""

import os
import stat
from pathlib import Path

from hark.formats import agents_md
from hark.formats.agents_md import Unwritable
from hark.text import exported


def write_exported(root: Path, name: str, text: str) -> bool:
    """Make the named file hold the text, and say if that changed it. Raises `Unwritable`."""
    try:
        path = _target(root.resolve(), name)
        old = path.read_bytes() if path.exists() else None
        if name == exported.AGENTS:
            new = agents_md.with_block(old or b"", text)
        else:
            # git may have checked the file out with CRLF, which is no reason to rewrite it.
            is_crlf = old is not None and old.count(b"\r\n") == old.count(b"\n") > 0
            new = (text.replace("\n", "\r\n") if is_crlf else text).encode()
        if new != old:
            replace_file(path, new)
        return new != old
    except OSError as error:
        raise Unwritable(error.strerror or "the disk refused it") from error


def _target(root: Path, name: str) -> Path:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise Unwritable("a symbolic link leads out of the repository")
    if path != root / name:
        # AGENTS.md may be another instruction file's second name, since its text is kept.
        is_hidden = path.relative_to(root).parts[:1] in [(".git",), (".hark",)]
        if name != exported.AGENTS or is_hidden or path.suffix.lower() != ".md":
            raise Unwritable("a symbolic link leads to a file that Hark must not write")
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
