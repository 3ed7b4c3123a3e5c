"""Edit JSON that may hold comments and trailing commas, leaving every other character in place.

Libraries for this format parse and print again, which would reformat a user's settings.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]

_TOKEN = re.compile(
    r'(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)|("(?:[^"\\\n]|\\.)*"|[\w.+-]+|.)', re.DOTALL
)
_CLOSERS = {"{": "}", "[": "]"}


class Malformed(Exception):
    pass


@dataclass
class _Node:
    start: int  # of its key, if it has one
    value_start: int
    end: int = 0
    comma: int | None = None  # the one that follows it
    key: str | int = 0
    value: Any = None
    children: list["_Node"] = field(default_factory=list)


def loads(text: str) -> Any:
    return _parse(text).value


def is_blank(text: str) -> bool:
    return not any(match[1] for match in _TOKEN.finditer(text))


def put(text: str, path: Path, value: object) -> str:
    """Set a key or, at the index past its end, add to a list. Missing parents are made."""
    node, depth = _descend(_parse(text), path)
    if depth == len(path):
        if node.value == value:
            return text
        dumped = _dump(text, value, _indent_at(text, node.start))
        return text[: node.value_start] + dumped + text[node.end :]
    key, *below = path[depth:]
    if not isinstance(node.value, list if isinstance(key, int) else dict):
        raise Malformed(f"{'.'.join(map(str, path[:depth])) or 'the file'} has an unexpected type")
    for name in reversed(below):
        value = [value] if isinstance(name, int) else {name: value}

    newline = _newline(text)
    outer = _indent_at(text, node.start)
    last = node.children[-1] if node.children else None
    is_spread = last and "\n" in text[node.value_start : last.start]
    indent = _indent_at(text, last.start) if last and is_spread else outer + _indent_step(text)
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    entry = newline + indent + label + _dump(text, value, indent)
    at = len(text[: node.end - 1].rstrip())  # after any comment that closes the container
    if last is None:
        return text[:at] + entry + ("" if at < node.end - 1 else newline + outer) + text[at:]
    if last.comma is not None:
        return f"{text[:at]}{entry},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{entry}{text[at:]}"


def remove(text: str, path: Path) -> str:
    """Undo `put`: take out a key or an item, with the parents that this leaves empty."""
    root = _parse(text)
    node, depth = _descend(root, path)
    if not path or depth < len(path):
        return text
    parent, _ = _descend(root, path[:-1])
    lead = re.search(r"(?:\r?\n)?[ \t]*\Z", text[parent.value_start : node.start])
    start = node.start - len(lead[0] if lead else "")
    *_, token_before = _TOKEN.finditer(text[:start])
    if token_before[0].startswith("//") and not re.match(r",?[ \t]*\r?\n", text[node.end :]):
        start = node.start  # or what follows would join a comment
    before = text[:start]
    after = text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    elif len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        before = text[:comma] + text[comma + 1 : start]
    edited = before + after
    closer = parent.end - 1 - (len(text) - len(edited))
    if edited[parent.value_start + 1 : closer].strip():
        return edited
    emptied = text[: parent.value_start + 1] + text[parent.end - 1 :]
    return remove(emptied, path[:-1])


def _descend(node: _Node, path: Path) -> tuple[_Node, int]:
    """Return the deepest node on the path that exists, and how many steps led there."""
    for depth, key in enumerate(path):
        matches = [child for child in node.children if child.key == key]
        if not matches:
            return node, depth
        node = matches[-1]
    return node, len(path)


def _parse(text: str) -> _Node:
    tokens = (match for match in _TOKEN.finditer(text) if match[1])
    try:
        root = _value(next(tokens), tokens)
    except (StopIteration, RecursionError):
        raise Malformed("it ends too soon") from None
    if extra := next(tokens, None):
        raise _unexpected(extra)
    return root


def _value(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(token.start(), token.start(), token.end())
    closer = _CLOSERS.get(token[1])
    if closer is None:
        node.value = _scalar(token)
        return node
    token = next(tokens)
    while token[1] != closer:
        if closer == "]":
            child = _value(token, tokens)
            child.key = len(node.children)
        elif token[1].startswith('"') and next(tokens)[1] == ":":
            child = _value(next(tokens), tokens)
            child.key = _scalar(token)
            child.start = token.start()
        else:
            raise _unexpected(token)
        node.children.append(child)
        if (token := next(tokens))[1] == ",":
            child.comma = token.start()
            token = next(tokens)
        elif token[1] != closer:
            raise _unexpected(token)
    values = {child.key: child.value for child in node.children}
    node.end = token.end()
    node.value = values if closer == "}" else list(values.values())
    return node


def _scalar(token: re.Match[str]) -> Any:
    try:
        return json.loads(token[1])
    except ValueError:
        raise _unexpected(token) from None


def _unexpected(token: re.Match[str]) -> Malformed:
    line = token.string.count("\n", 0, token.start()) + 1
    return Malformed(f"line {line} is not valid JSON")


def _dump(text: str, value: object, indent: str) -> str:
    dumped = json.dumps(value, indent=_indent_step(text), ensure_ascii=False)
    return dumped.replace("\n", _newline(text) + indent)


def _indent_at(text: str, position: int) -> str:
    line = text[:position].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
