"""Find and read the files that `hark import` is pointed at. Nothing here needs a server."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hark.client.checkout import Checkout
from hark.client.cli import repo_info
from hark.client.cli.shared import progress
from hark.common import limits
from hark.common.files import read_json
from hark.common.formats import record_lines
from hark.common.formats.documents.encoding import decode
from hark.common.formats.documents.parsed import ParsedRecord, Skipped
from hark.common.formats.documents.places import (
    is_document,
    is_in_a_usual_place,
    may_lead_to_a_usual_place,
)
from hark.common.formats.importable import first_faults, read_file
from hark.common.text import exported

_NEVER_MENTIONED = {".git", ".hg", "__pycache__"}  # nobody keeps a document there
_NEVER_ENTERED = {*_NEVER_MENTIONED, ".venv", "node_modules"}
_WHOLE_JSON_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class Reading:
    """A reading is a file, or a chunk of a long list of records, with what was found in it."""

    path: str
    data: bytes = b""
    records: list[ParsedRecord] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)


def usual_files(root: Path) -> list[Path]:
    """Return a checkout's decision records and instructions, and Claude Code's memory of it."""
    files = [root / name for name in _listed(root) if is_in_a_usual_place(name)]
    files += sorted(_memory_folder(root).glob("*.md"))
    return [file for file in files if not file.is_symlink()]


def usual_links(root: Path, files: list[Path]) -> list[str]:
    """Return the links in the usual places that lead to none of the files, and maybe anywhere."""
    found = set(map(os.path.realpath, files))
    links = [name for name in _listed(root) if os.path.islink(root / name)]
    unread = [name for name in links if os.path.realpath(root / name) not in found]
    return list(filter(may_lead_to_a_usual_place, unread))


def _listed(root: Path) -> list[str]:
    listed = repo_info.git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(listed.split("\0")) - {""})


def _memory_folder(root: Path) -> Path:
    """Return Claude Code's memory folder. Committed settings may not point outside the clone."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    committed = root / ".claude/settings.json"
    for settings in (root / ".claude/settings.local.json", committed, claude / "settings.json"):
        chosen = read_json(str(settings)).get("autoMemoryDirectory")
        if chosen and isinstance(chosen, str):
            folder = (root / os.path.expanduser(chosen)).resolve()
            if settings != committed or folder.is_relative_to(root):
                return folder
    main = Checkout(str(root), "").main_root  # a repository's worktrees share one memory
    return claude / "projects" / re.sub(r"[^A-Za-z0-9]", "-", main) / "memory"


def files_under(paths: Iterable[Path]) -> list[Path]:
    absolute = (Path(os.path.abspath(path)) for path in paths)
    return list(dict.fromkeys(file for path in absolute for file in _walk(path)))


def read_all(files: list[Path], root: Path, read_as: str) -> Iterator[Reading]:
    """Yield each file's readings. A file and a link to it are read once, under the better name."""
    names = {file: name_of(file, root) for file in files}

    def rank(file: Path) -> tuple[bool, bool, bool]:
        # AGENTS.md is the name that every agent knows.
        is_usual = is_in_a_usual_place(names[file])
        return file.name == exported.AGENTS, is_usual, not os.path.islink(file)

    best = {os.path.realpath(file): file for file in sorted(files, key=rank)}
    with progress(len(files), "Reading") as bar:
        for file, name in names.items():
            if (twin := best[os.path.realpath(file)]) == file:
                yield from read(file, name, read_as)
            else:
                yield Reading(name, reasons=[f"through a link, it is the same as {names[twin]}"])
            bar.update(1)


def _walk(path: Path) -> list[Path]:
    """Return the files under a path. A folder among them stands for what of it is not read."""
    if not path.is_dir():
        return [path]
    files = list[Path]()
    faults = list[OSError]()
    is_a_checkout = (path / ".git").exists()  # whose source files nobody wants named
    for folder, folders, names in os.walk(path, onerror=faults.append):
        linked = {name for name in folders if Path(folder, name).is_symlink()}
        passed = linked | _NEVER_ENTERED.intersection(folders)
        folders[:] = sorted(set(folders) - passed)
        wanted = [name for name in sorted(names) if is_document(name) or not is_a_checkout]
        files += [Path(folder, name) for name in [*wanted, *sorted(passed - _NEVER_MENTIONED)]]
    if is_a_checkout:
        files.append(path)
    return files + [Path(fault.filename) for fault in faults]


def name_of(file: Path, root: Path) -> str:
    """Return the name that a file's key rests on, the same from whichever folder it is imported."""
    file = file.parent.resolve() / file.name
    home = Path.home().resolve()
    if not home.is_relative_to(root) and file.is_relative_to(root):
        name = file.relative_to(root).as_posix()
    elif file.is_relative_to(home) and home != home.parent:
        name = f"~/{file.relative_to(home).as_posix()}"
    else:
        name = "/" + file.as_posix().lstrip("/")
    return " ".join(os.fsencode(name).decode(errors="replace").split())


def gone_from(root: Path, names: Iterable[str]) -> list[str]:
    """Return the names that no file has. A server learns nothing of what lies outside the root."""
    files = {name: Path(os.path.abspath(root / name)) for name in names}
    inside = [name for name, file in files.items() if file.is_relative_to(root)]
    return [name for name in inside if not os.path.lexists(files[name])]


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
    """Yield a file's records in chunks, since an archive may be far larger than a request."""
    size = file.stat().st_size
    if size > limits.ARCHIVE_BYTES:
        raise Skipped("it is over the limit of 1 GiB")
    faults = []
    chunk = list[ParsedRecord]()
    length = 0
    with file.open("rb") as stream:
        if size <= _WHOLE_JSON_BYTES:
            results = record_lines.read_text(name, decode(stream.read()))
        else:
            lines = codecs.iterdecode(stream, "utf-8-sig", "replace")
            results = record_lines.read_lines(name, lines)
        for result in results:
            if isinstance(result, Skipped):
                faults.append(str(result))
                continue
            record_length = len(result.original.encode()) + 1
            if chunk and (length + record_length > limits.DOCUMENT_BYTES or len(chunk) == 1000):
                yield _chunk(name, chunk, [])
                chunk = []
                length = 0
            chunk.append(result)
            length += record_length
    reasons = first_faults(faults) if faults or chunk else ["it holds no records"]
    yield _chunk(name, chunk, reasons)


def _chunk(name: str, records: list[ParsedRecord], reasons: list[str]) -> Reading:
    text = "\n".join(record.original for record in records)
    return Reading(name, text.encode(), records, reasons)
