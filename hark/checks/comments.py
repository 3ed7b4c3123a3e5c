"""Tell comments and docstrings from code. Pygments is slow to load, so this comes last."""

import time
from collections.abc import Iterator
from functools import cache
from typing import Any

from pygments.lexers import find_lexer_class, get_all_lexers
from pygments.token import Comment, String

SECONDS_A_FILE = 5  # some lexers are quadratic on text such as a thousand unclosed comments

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
_BEFORE_A_VALUE = ("(", "[", "{", ",", "=", "+", "\\")


def in_comments(path: str, text: str, offsets: list[int]) -> set[int]:
    """Those of the offsets, which ascend, that lie in a comment or a docstring.

    Raises `TimeoutError` if that takes too long to tell.
    """
    lexer = _lexer(path.rpartition("/")[2])
    inside = set[int]()
    waiting = offsets[::-1]
    for stop, is_comment in _stretches(lexer, text) if lexer else []:
        while waiting and waiting[-1] < stop:
            offset = waiting.pop()
            inside |= {offset} if is_comment else set()
        if not waiting:
            break
    return inside


def _stretches(lexer: Any, text: str) -> Iterator[tuple[int, bool]]:
    deadline = time.monotonic() + SECONDS_A_FILE
    last_code = ""
    stop = 0
    # Lengths are summed, since some lexers start their own offsets anew at each line.
    for _, token, value in lexer.get_tokens_unprocessed(text + "\n"):
        if time.monotonic() > deadline:
            raise TimeoutError
        stop += len(value)
        if token in Comment:
            is_comment = token not in (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
        elif token in String.Doc and value.endswith(('"""', "'''")):
            # To Pygments, any triple-quoted string that starts a line is a docstring.
            is_comment = not last_code.endswith(_BEFORE_A_VALUE)
        else:
            is_comment = token in String.Doc
        if not is_comment and token not in String.Affix:
            last_code = value.strip() or last_code
        yield stop, is_comment


def _lexer(name: str) -> Any:
    stem, _, extension = name.rpartition(".")
    names = [name, f"*.{extension}", f"*.{extension.lower()}", f"{stem}.*"] if stem else [name]
    language = next((_languages()[each] for each in names if each in _languages()), "")
    lexer_class = find_lexer_class(language) if language else None
    return lexer_class() if lexer_class else None


@cache
def _languages() -> dict[str, str]:
    """`get_lexer_for_filename` would load every plugin, and compile each glob."""
    known: dict[str, str] = {}
    for language, _, globs, _ in get_all_lexers(plugins=False):
        known |= {glob: "" if glob in known else language for glob in globs}
    return known | _LANGUAGES
