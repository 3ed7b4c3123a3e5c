"""Place stored text in a Markdown file so that it cannot forge a heading, a label or a marker."""

import re

from hark.common.text import for_agents
from hark.common.text.plain import one_line, printable

_MARKUP = re.compile(
    r"""
      [\\`*\[\]|]
    | ~(?=~)
    | (?<![^\W_])_ | _(?![^\W_])   # an underscore inside a word is no emphasis
    | &(?=\#?\w{1,32};)
    | (?<!\w)@                     # agents load the file that `@path` names
    | ^[#>+=-]
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d{1,9})([.)])(?=\s|$)")
# Code that the author marked, or else one word; each without the punctuation around it
_PIECE = re.compile(r"""(?<!\S)([("']*+)(?:`([^`]++)`|(\S+?))([.,;:!?)"']{0,3})(?!\S)""")
_PATH_OR_COMMAND = re.compile(r"[\\/|]|\*\.|\.\*|__|^[_@]\w|^<$|^<[\w-]+>$|\w\[")
_NEVER_AS_CODE = re.compile(r"`|\]\(|</|<(?:a|b|i|img|svg|style|div|h\d)\b", re.IGNORECASE)


def inline(text: str) -> str:
    """Return one line that renders as this text. Paths and commands become code, unescaped."""
    line = one_line(text)
    pieces = []
    done = 0
    for piece in _PIECE.finditer(line) if _MARKUP.search(line) or "<" in line else []:
        code = piece[2] or piece[3]
        is_code = piece[2] or (_PATH_OR_COMMAND.search(code) and _escaped(code) != code)
        if is_code and for_agents.inline(code) == code and not _NEVER_AS_CODE.search(code):
            pieces += [_escaped(line[done : piece.end(1)]), f"`{code}`"]
            done = piece.start(4)
    return _NUMBERED.sub(r"\1\\\2", "".join([*pieces, _escaped(line[done:])]))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("<", "&lt;")


def glob(text: str) -> str:
    """Return a path pattern as code where that is safe, since escapes would hide its meaning."""
    return f"`{text}`" if re.fullmatch(r"[\w./*?{},-]+", text) else _escaped(one_line(text))


def quoted(text: str) -> str:
    """Return one line in quotation marks, which the text itself cannot close."""
    return "“" + inline(text).replace("“", '"').replace("”", '"') + "”"


def may_fill_tables(text: str) -> bool:
    """Return whether the text asks for very many cells, as a parser fills up short table rows."""
    lines = text.splitlines()
    return len(lines) * max((line.count("|") for line in lines), default=0) > len(text) + 1000


def blockquote(text: str) -> str:
    return "\n".join(f"> {inline(line)}".rstrip() for line in text.strip().splitlines())


def verbatim(text: str) -> str:
    """Quote text unescaped, as a code block, for readers that must copy commands from it."""
    return "\n".join(f">     {line}".rstrip() for line in printable(text).splitlines())
