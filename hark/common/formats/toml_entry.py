"""Set or remove one table of a user's TOML file, and prove that nothing else has changed."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from hark.common.formats.jsonc import Malformed

Path = tuple[str, str]


def read(text: str, path: Path) -> Any:
    parent = _load(text).get(path[0], {})
    if not isinstance(parent, dict):
        raise Malformed(f"{path[0]} is not a table")
    return parent.get(path[1])


def put(text: str, path: Path, entry: dict[str, Any] | None) -> str:
    """Return the text with the entry set, or with it removed if `entry` is None."""
    if read(text, path) == entry:
        return text
    rest = _without_entry(text, path)
    for edited in _attempts(text, path, entry):
        with suppress(Malformed):
            if read(edited, path) == entry and _without_entry(edited, path) == rest:
                return edited
    raise Malformed(f"{'.'.join(path)} cannot be changed without changing something else")


def _attempts(text: str, path: Path, entry: dict[str, Any] | None) -> Iterator[str]:
    parent, name = path
    newline = "\r\n" if "\r\n" in text else "\n"
    if entry and read(text, path) is None:
        # At the end: tomlkit would put it among dotted keys, where it swallows those that follow.
        table = tomlkit.dumps({parent: {name: entry}}).replace("\n", newline)
        yield text + (newline if text else "") + table
    with suppress(TOMLKitError):
        document: Any = tomlkit.parse(text)
        if entry:
            document[parent][name] = entry
        else:
            del document[parent][name]
        edited = tomlkit.dumps(document).rstrip("\r\n")
        yield edited and edited + newline


def _without_entry(text: str, path: Path) -> dict[str, Any]:
    document = _load(text)
    document.setdefault(path[0], {}).pop(path[1], None)
    return document


def _load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise Malformed(str(error)) from None
