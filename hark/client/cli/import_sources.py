"""Find and read the files that `hark import` is pointed at. Nothing here needs a server."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hark.client.checkout import Checkout
from hark.client.cli import repo_info
from hark.common import limits
from hark.common.files import read_json
from hark.common.formats import record_lines
from hark.common.formats.documents.encoding import decode
from hark.common.formats.documents.parsed import ParsedRecord, Skipped
from hark.common.formats.documents.places import is_document, is_in_a_usual_place
from hark.common.formats.importable import read_file, summed_up
from hark.common.text import exported

_UNNAMED = {".git", ".hg", "__pycache__"}  # nobody keeps a document there
_NEVER_ENTERED = {*_UNNAMED, ".venv", "node_modules"}
_WHOLE_JSON_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class Reading:
    """A file, or a stretch of a long list of records, with what it holds."""

    path: str
    data: bytes = b""
    found: list[ParsedRecord] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)


def usual_files(root: Path) -> list[Path]:
    """A checkout's decision records and instructions, and Claude Code's memory of it."""
    listed = repo_info.git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = [root / name for name in sorted(set(listed.split("\0"))) if is_in_a_usual_place(name)]
    files += sorted(_memory_folder(root).glob("*.md"))
    return [file for file in files if not file.is_symlink()]


def _memory_folder(root: Path) -> Path:
    """A repository's worktrees share one. Its committed settings may not point outside it."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    committed = root / ".claude/settings.json"
    for settings in (root / ".claude/settings.local.json", committed, claude / "settings.json"):
        chosen = read_json(str(settings)).get("autoMemoryDirectory")
        if chosen and isinstance(chosen, str):
            folder = (root / os.path.expanduser(chosen)).resolve()
            if settings != committed or folder.is_relative_to(root):
                return folder
    main = Checkout(str(root), "").main_root
    return claude / "projects" / re.sub(r"[^A-Za-z0-9]", "-", main) / "memory"


def files_under(paths: Iterable[Path]) -> list[Path]:
    absolute = (Path(os.path.abspath(each)) for each in paths)
    files = list(dict.fromkeys(file for path in absolute for file in _walk(path)))
    # A file and a link to it are one. AGENTS.md is the name that every agent knows.
    names = sorted(files, key=lambda file: (file.name == exported.AGENTS, not os.path.islink(file)))
    kept = set({os.path.realpath(file): file for file in names}.values())
    return [file for file in files if file in kept]


def _walk(path: Path) -> list[Path]:
    """A folder among the files stands for what of it is not read."""
    if not path.is_dir():
        return [path]
    files = list[Path]()
    faults = list[OSError]()
    is_a_checkout = (path / ".git").exists()  # whose source files nobody wants named
    for folder, folders, names in os.walk(path, onerror=faults.append):
        passed = [
            name for name in folders if name in _NEVER_ENTERED or Path(folder, name).is_symlink()
        ]
        folders[:] = sorted(set(folders) - set(passed))
        wanted = [name for name in sorted(names) if is_document(name) or not is_a_checkout]
        files += [Path(folder, name) for name in [*wanted, *sorted(set(passed) - _UNNAMED)]]
    files += [path] if is_a_checkout else []
    return files + [Path(fault.filename) for fault in faults]


def name_of(file: Path, root: Path | None) -> str:
    """One name for a file, from whichever folder it is imported: its key rests on this."""
    file = file.parent.resolve() / file.name
    home = Path.home().resolve()
    if root and not home.is_relative_to(root) and file.is_relative_to(root):
        name = file.relative_to(root).as_posix()
    elif file.is_relative_to(home) and home != home.parent:
        name = f"~/{file.relative_to(home).as_posix()}"
    else:
        name = "/" + file.as_posix().lstrip("/")
    return " ".join(os.fsencode(name).decode(errors="replace").split())


def read(file: Path, name: str, read_as: str) -> Iterator[Reading]:
    try:
        if not file.is_file():
            os.listdir(file)
            if (file / ".git").exists() and not file.is_symlink():
                raise Skipped("of a checkout, only the documents are read")
            raise Skipped("it is a link to a folder, or holds other people's packages")
        if record_lines.is_record_file(name):
            yield from _read_records(file, name)
            return
        with file.open("rb") as stream:
            data = stream.read(limits.DOCUMENT_BYTES + 1)
        yield Reading(name, data, *read_file(name, data, read_as))
    except OSError as error:
        yield Reading(name, reasons=[f"it cannot be read ({(error.strerror or '').lower()})"])
    except Skipped as reason:
        yield Reading(name, reasons=[str(reason)])


def _read_records(file: Path, name: str) -> Iterator[Reading]:
    """An archive may be far larger than a request, so its records go in stretches."""
    size = file.stat().st_size
    if size > limits.ARCHIVE_BYTES:
        raise Skipped("it is over the limit of 1 GiB")
    faults = []
    stretch = list[ParsedRecord]()
    length = 0
    with file.open("rb") as stream:
        if size <= _WHOLE_JSON_BYTES:
            results = record_lines.read_text(name, decode(stream.read()))
        else:
            results = record_lines.read_lines(
                name, codecs.iterdecode(stream, "utf-8-sig", "replace")
            )
        for each in results:
            if isinstance(each, Skipped):
                faults.append(str(each))
                continue
            length += (own := len(each.original.encode()) + 1)
            if stretch and (length > limits.DOCUMENT_BYTES or len(stretch) == 1000):
                yield _stretch(name, stretch, [])
                stretch = []
                length = own
            stretch.append(each)
    yield _stretch(
        name, stretch, summed_up(faults) if faults or stretch else ["it holds no records"]
    )


def _stretch(name: str, records: list[ParsedRecord], reasons: list[str]) -> Reading:
    return Reading(name, "\n".join(each.original for each in records).encode(), records, reasons)
