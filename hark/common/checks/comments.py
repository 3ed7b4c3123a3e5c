"""Tell comments and docstrings from code.

Loading one of Pygments' lexers takes as long as the rest of a hook, so it is the last resort.
"""

import os
import re
import threading
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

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

# A pattern for all that can open a comment for the lexer, with the text that then closes it
_PYTHON_MARKS = {
    r"#|\"\"\"|'''": "\n",
    r'''(?m)^[^\S\n]*+[rRuUbB]{,2}"""''': '"""',
    r"""(?m)^[^\S\n]*+[rRuUbB]{,2}'''""": "'''",
}
_SLASH_MARKS = {"//|<!--": "\n", r"/(?:\\\n)?\*": "*/"}
_MARKS = {
    ".py": _PYTHON_MARKS,
    **dict.fromkeys([".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go", ".java"], _SLASH_MARKS),
}


def in_comments(path: str, text: str, offsets: list[int]) -> set[int]:
    """Return those of the ascending offsets that lie in a comment or a docstring.

    Raises `TimeoutError` if that takes too long to tell.
    """
    marks = _MARKS.get(os.path.splitext(path)[1])
    if marks and not any(_lie_between(offsets, text, *pair) for pair in marks.items()):
        return set()
    language = _language_of(path.rpartition("/")[2], text)
    if not language:
        return set()
    scan = _scan(language, text, threading.get_ident())
    scan.read_past(offsets[-1])
    return {offset for offset in offsets if bisect_right(scan.edges, offset) % 2}


def _lie_between(offsets: list[int], text: str, opener: str, closer: str) -> bool:
    """Return whether an offset lies between such marks, even if a string holds the opening one."""
    text += f"\n{closer}"
    closed_at = -1
    for mark in re.finditer(opener, text):
        if mark.end() > closed_at:
            closed_at = text.find(closer, mark.end())
            if bisect_left(offsets, mark.start()) < bisect_left(offsets, closed_at + len(closer)):
                return True
    return False


class _Scan:
    """A scan lexes a text only as far as it is asked about, and only once."""

    def __init__(self, language: str, text: str) -> None:
        self.edges: list[int] = []  # where comments start and end, in turn
        self._token_ends = _token_ends(language, text)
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


@lru_cache(maxsize=SCAN_CACHE_SIZE)
def _scan(language: str, text: str, thread: int) -> _Scan:
    """Return this thread's scan of the text: one that is under way cannot be shared."""
    return _Scan(language, text)


def _token_ends(language: str, text: str) -> Iterator[tuple[int, bool]]:
    """Yield the offset at which each token ends, and whether it is a comment."""
    from pygments.lexers import find_lexer_class
    from pygments.token import String

    lexer = find_lexer_class(language)()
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
    from pygments.token import Comment, String

    is_code = token in (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
    return (token in Comment or token in String.Doc) and not is_code


def _language_of(name: str, text: str) -> str:
    if "." not in name and not _languages().get(name):  # a program such as `bin/deploy`
        shebang = _INTERPRETER.match(text[:200])
        return _INTERPRETERS[shebang[1]] if shebang else ""
    stem, _, extension = name.rpartition(".")
    names = [name, f"*.{extension}", f"*.{extension.lower()}", f"{stem}.*"] if stem else [name]
    return next((_languages()[glob] for glob in names if glob in _languages()), "")


@cache
def _languages() -> dict[str, str]:
    """Return the language of each glob. `get_lexer_for_filename` would load every plugin."""
    from pygments.lexers import get_all_lexers

    known: dict[str, str] = {}
    for language, _, globs, _ in get_all_lexers(plugins=False):
        known |= {glob: "" if glob in known else language for glob in globs}
    return known | _LANGUAGES
