"""Match repository paths against a rule's scope."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise

EVERYTHING = "**"

_PATH = re.compile(r"[\w.@-]{1,100}(?:/[\w.@*-]{0,100}){1,20}|[\w-]{2,100}\.[a-z]{1,5}")
_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def covers(pattern: str, path: str) -> bool:
    """Whether a glob matches the path or a folder above it.

    `*` and `?` stay within a folder, `**` crosses folders, and one `{a,b}` offers a choice. A
    pattern without a slash matches at any depth. Brackets are literal, as in `app/[id]/page.tsx`.
    """
    if pattern == EVERYTHING:
        return bool(_segments(path))
    start = pattern.partition("/")[0]
    if start not in path and start.replace("_", "a").replace("-", "a").isalnum():
        return False  # most patterns end here, which a hook with a thousand of them needs
    segments = _segments(path)
    return any(_matches(choice, segments) for choice in _parse(pattern))


def overlap(patterns: Iterable[str], paths: Iterable[str]) -> bool:
    """Whether any pattern covers any path. A path may itself be a folder or a glob."""
    paths = list(paths)
    return any(covers(one, other) or covers(other, one) for one in patterns for other in paths)


def paths_in(text: str) -> list[str]:
    """The first few words of a text that look like a path or a file's name."""
    words = (word.rstrip(".").strip("`'\"()[],;:!?") for word in text[:4000].split())
    return list(dict.fromkeys(word for word in words if _PATH.fullmatch(word)))[:10]


def spelled_out(pattern: str) -> list[str]:
    """The pattern as globs that git reads the same way."""
    return ["/".join(parts).replace("[", "\\[") for parts in _parse(pattern)]


@lru_cache(maxsize=4096)
def _segments(path: str) -> list[str]:
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    return [part for part, after in pairwise([*parts, ""]) if (part, after) != ("**", "**")]


@lru_cache(maxsize=4096)
def _parse(pattern: str) -> list[list[str]]:
    choices = [pattern]
    if braces := _ALTERNATIVES.search(pattern):
        before = pattern[: braces.start()]
        after = pattern[braces.end() :]
        choices = [before + choice + after for choice in braces[1].split(",")]
    return [
        ([] if "/" in choice.replace("\\", "/") else ["**"]) + parts
        for choice in choices
        if (parts := _segments(choice))
    ]


def _matches(pattern: list[str], path: list[str]) -> bool:
    # The set of path positions that the pattern so far can reach; no backtracking.
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(path) and _fits(path[at], part)}
        if not reached:
            return False
    return True


def _fits(name: str, part: str) -> bool:
    if "*" in part or "?" in part:
        return fnmatchcase(name, part.replace("[", "[[]"))
    return name == part
