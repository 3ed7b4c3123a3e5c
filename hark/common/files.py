"""Small private files that several processes read and write at once, without locks."""

import json
import os
import time
from contextlib import suppress
from typing import Any

RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3)  # seconds


def read_text(path: str) -> str:
    """Return the file's text, or "" if it cannot be read."""
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError:
        return ""
    return content.decode(encoding_of(content), "replace").removeprefix("\ufeff")


def encoding_of(content: bytes) -> str:
    """Return the encoding that the byte order mark names. Windows programs may save UTF-16."""
    return "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"


def read_json(path: str) -> dict[str, Any]:
    try:
        value = json.loads(read_text(path))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: str, value: object, *, indent: int | None = None) -> None:
    write_bytes(path, json.dumps(value, indent=indent).encode())


def write_bytes(path: str, content: bytes) -> None:
    scratch = f"{path}.{os.urandom(4).hex()}.new"
    try:
        with open(_create(scratch), "wb") as file:
            file.write(content)
        replace(scratch, path)
    except OSError:
        remove(scratch)
        raise


def replace(new: str | os.PathLike[str], old: str | os.PathLike[str]) -> None:
    """Replace the file, retrying: Windows refuses while a reader or virus scanner has it open."""
    for pause in RETRY_PAUSES:
        with suppress(PermissionError):
            return os.replace(new, old)
        time.sleep(pause)
    return os.replace(new, old)


def append(path: str, text: str) -> None:
    """Append the text in one write, so that the lines of two processes do not mix."""
    _make_private_folder(os.path.dirname(path))
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
        file.write(text.encode())


def claim(path: str) -> bool:
    """Create the file, and return whether this caller did. Of several at once, only one does."""
    try:
        os.close(_create(path))
    except OSError:
        return False
    return True


def remove(path: str) -> bool:
    """Remove the file, and return whether this caller did. Of several at once, only one does."""
    try:
        os.remove(path)
    except OSError:
        return False
    return True


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0


def _create(path: str) -> int:
    _make_private_folder(os.path.dirname(path))
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)


def _make_private_folder(folder: str) -> None:
    # `makedirs` gives its mode to the last folder only.
    if not os.path.isdir(folder):
        _make_private_folder(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)
