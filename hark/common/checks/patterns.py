"""Patterns are RE2, whose time is linear in the text, whoever wrote them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_EACH_LINE = "(?m)"


def syntax_error_in(pattern: str) -> str:
    try:
        compiled(pattern)
    except re2.error as error:
        return str(error.args[0].decode(errors="replace").replace(_EACH_LINE, ""))[:200]
    return ""


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> Any:
    return re2.compile(_EACH_LINE + pattern, _OPTIONS)


class Sieve:
    """A sieve says in one pass which of many patterns may match a line. It misses none."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = list(dict.fromkeys(patterns))
        self._set = re2.Set.SearchSet(_OPTIONS)
        try:
            for pattern in [*self.patterns, ""]:
                self._set.Add(_EACH_LINE + ("" if _needs_a_lone_line(pattern) else pattern))
            self._set.Compile()
        except re2.error:  # too large together
            self._set = None

    def matching(self, text: str) -> set[str]:
        matched = self._set.Match(text) if self._set else None
        if not matched:  # not even the empty pattern, so RE2 ran out of memory
            return set(self.patterns)
        return {self.patterns[index] for index in matched if index < len(self.patterns)}


def _needs_a_lone_line(pattern: str) -> bool:
    """Return whether the pattern may be anchored to the text's ends, and not to each line's."""
    flags = (group.partition(")")[0].partition(":")[0] for group in pattern.split("(?")[1:])
    return r"\A" in pattern or r"\z" in pattern or any("-" in letters for letters in flags)
