"""The backups that Hark makes by itself, before a migration or a restore."""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.conf import settings

from hark.common.errors import Forbidden
from hark.server.accounts.actor import Actor
from hark.server.core import clock

CHUNK_BYTES = 1024 * 1024
OVERLAP_BYTES = 16 * 1024


def new_kept_copy(reason: str, suffix: str) -> Path:
    _folder().mkdir(exist_ok=True)
    return _folder() / f"{reason}-{clock.now():%Y%m%d-%H%M%S-%f}{suffix}"


def kept_copies() -> list[Path]:
    copies = _folder().glob("before-*")
    return sorted(copy for copy in copies if not copy.name.endswith(("-wal", "-shm")))


def search_kept_copies(actor: Actor, is_in: Callable[[object], bool]) -> dict[str, bool]:
    """Map the name of each copy that holds a text to True, and of each unreadable one to False."""
    _require_administrator(actor)
    has_text = {}
    for copy in kept_copies():
        try:
            if any(map(is_in, _texts(copy))):
                has_text[copy.name] = True
        except (OSError, ValueError, sqlite3.Error, BadZipFile):
            has_text[copy.name] = False
    return has_text


def delete_kept_copies(actor: Actor, names: list[str]) -> int:
    chosen = [copy for copy in kept_copies() if copy.name in names]
    if names:
        _require_administrator(actor)
    for copy in chosen:
        if copy.is_dir():
            shutil.rmtree(copy)
        for file in _folder().glob(f"{copy.name}*"):
            file.unlink()
    return len(chosen)


def _folder() -> Path:
    return Path(settings.HARK_DATA_DIR, "backups")


def _require_administrator(actor: Actor) -> None:
    if not (actor.is_person and actor.user.is_administrator):
        raise Forbidden("Backups hold every workspace, so only the administrator may touch them.")


def _texts(copy: Path) -> Iterator[object]:
    if copy.is_dir():
        for file in sorted(copy.iterdir()):
            yield from _texts(file)
    elif copy.suffix == ".zip":
        with ZipFile(copy) as backup:
            for name in backup.namelist():
                with backup.open(name) as member:
                    yield from (_decoded(line.decode()) for line in member)
    else:
        yield from _bytes(copy)  # free pages keep deleted rows
        if copy.suffix == ".sqlite3":  # and a page's end may cut a row in two
            yield from _rows(copy)


def _bytes(file: Path) -> Iterator[str]:
    last = b""
    with file.open("rb") as stream:
        for chunk in iter(partial(stream.read, CHUNK_BYTES), b""):
            yield (last + chunk).decode(errors="ignore")
            last = chunk[-OVERLAP_BYTES:]


def _rows(file: Path) -> Iterator[object]:
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        for (table,) in database.execute(tables).fetchall():
            for row in database.execute(f'SELECT * FROM "{table}"'):
                yield [_decoded(value) for value in row if isinstance(value, str)]


def _decoded(text: str) -> object:
    """Parse a text that is JSON, which spells other alphabets in escapes."""
    try:
        return json.loads(text) if text.startswith(("[", "{")) else text
    except ValueError:
        return text
