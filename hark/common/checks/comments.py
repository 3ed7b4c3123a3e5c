"""Tell comments and docstrings from code. Pygments is slow to load, so this comes last."""

import re
import threading
import time
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from pygments.lexers import find_lexer_class, get_all_lexers
from pygments.token import Comment, String

MAX_SECONDS_PER_FILE = 5  # some lexers are quadratic on text such as a thousand unclosed comments
SCAN_CACHE_SIZE = 32  # several checks read one file, and so do neighbouring commits

# Where Pygments knows several languages by a name, or none. Prose has no comments.
_LANGUAGES = {
    "*.h": "C",
    "*.hh": "C++",
    "*.m": "Objective-C",
    "*.mm": "Objective-C++",
    "*.pl": "Perl",
    "*.pm": "Perl",
    "*.fs": "F#",
    "*.gd": "GDScript",
    "*.sql": "SQL",
    "*.feature": "Gherkin",
    "*.mts": "TypeScript",
    "*.cts": "TypeScript",
    "*.jsonc": "JSON",
    "*.tfvars": "Terraform",
    **dict.fromkeys(["*.md", "*.markdown", "*.rst", "*.rest", "*.txt", "*.diff", "*.patch"], ""),
}
_INTERPRETERS = {
    **dict.fromkeys(["sh", "bash", "zsh"], "Bash"),
    "python": "Python",
    "node": "JavaScript",
    "ruby": "Ruby",
    "perl": "Perl",
}
_INTERPRETER = re.compile(rf"#!.*?[/ ]({'|'.join(_INTERPRETERS)})[\d.]*\b")
_BEFORE_A_VALUE = ("(", "[", "{", ",", "=", "+", "\\")
_local = threading.local()


def in_comments(path: str, text: str, offsets: list[int]) -> set[int]:
    """Return those of the ascending offsets that lie in a comment or a docstring.

    Raises `TimeoutError` if that takes too long to tell.
    """
    language = _language_of(path.rpartition("/")[2]) or _language_of_script(path, text)
    if not language:
        return set()
    scan = _scan(language, text)
    scan.read_past(offsets[-1])
    return {offset for offset in offsets if bisect_right(scan.edges, offset) % 2}


class _Scan:
    """A scan lexes a text only as far as it is asked about, and only once."""

    def __init__(self, language: str, text: str) -> None:
        self.edges: list[int] = []  # where comments start and end, in turn
        self._token_ends = _token_ends(find_lexer_class(language)(), text)
        self._read_to = 0
        self._seconds = 0.0

    def read_past(self, offset: int) -> None:
        started = time.monotonic() - self._seconds
        while self._read_to <= offset:
            if self._seconds > MAX_SECONDS_PER_FILE:
                raise TimeoutError
            stop, is_comment = next(self._token_ends, (offset + 1, False))
            if is_comment != len(self.edges) % 2:
                self.edges.append(self._read_to)
            self._read_to = stop
            self._seconds = time.monotonic() - started


def _scan(language: str, text: str) -> _Scan:
    """Return the text's scan from this thread's cache: one that is under way cannot be shared."""
    if not hasattr(_local, "scan"):
        _local.scan = lru_cache(maxsize=SCAN_CACHE_SIZE)(_Scan)
    scan: _Scan = _local.scan(language, text)
    return scan


def _token_ends(lexer: Any, text: str) -> Iterator[tuple[int, bool]]:
    """Yield the offset at which each token ends, and whether it is a comment."""
    last_code = ""
    stop = 0
    # Lengths are summed, since some lexers start their own offsets anew at each line.
    for _, token, value in lexer.get_tokens_unprocessed(text + "\n"):
        stop += len(value)
        is_comment = _is_a_comment(token)
        if is_comment and token is String.Doc and value.endswith(('"""', "'''")):
            # To Pygments, any triple-quoted string that starts a line is a docstring.
            is_comment = not last_code.endswith(_BEFORE_A_VALUE)
        if not is_comment and token is not String.Affix:
            last_code = value.strip() or last_code
        yield stop, is_comment


@cache
def _is_a_comment(token: Any) -> bool:
    is_code = token in (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
    return (token in Comment or token in String.Doc) and not is_code


def _language_of(name: str) -> str:
    stem, _, extension = name.rpartition(".")
    names = [name, f"*.{extension}", f"*.{extension.lower()}", f"{stem}.*"] if stem else [name]
    return next((_languages()[glob] for glob in names if glob in _languages()), "")


def _language_of_script(path: str, text: str) -> str:
    """Return the language that a program such as `bin/deploy` names in its first line."""
    shebang = None if "." in path.rpartition("/")[2] else _INTERPRETER.match(text[:200])
    return _INTERPRETERS[shebang[1]] if shebang else ""


@cache
def _languages() -> dict[str, str]:
    """Return the language of each glob. `get_lexer_for_filename` would load every plugin."""
    known: dict[str, str] = {}
    for language, _, globs, _ in get_all_lexers(plugins=False):
        known |= {glob: "" if glob in known else language for glob in globs}
    return known | _LANGUAGES
