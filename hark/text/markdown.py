"""Place stored text in Markdown so that it cannot forge a heading, a label or a marker."""

import re

from hark.text.plain import one_line, printable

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


def inline(text: str) -> str:
    """Return one line that renders as exactly this text."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text)).replace("<", "&lt;")
    return _NUMBERED.sub(r"\1\\\2", escaped)


def glob(text: str) -> str:
    """Return a path pattern as code where that is safe, since escapes would hide its meaning."""
    return f"`{text}`" if re.fullmatch(r"[\w./*?{},-]+", text) else inline(text)


def quoted(text: str) -> str:
    """Return one line in quotation marks, which the text itself cannot close."""
    return "“" + inline(text).replace("“", '"').replace("”", '"') + "”"


def blockquote(text: str) -> str:
    return "\n".join(f"> {inline(line)}".rstrip() for line in text.strip().splitlines())


def verbatim(text: str) -> str:
    """Quote text unescaped, as a code block, for readers that must copy commands from it."""
    return "\n".join(f">     {line}".rstrip() for line in printable(text).splitlines())
