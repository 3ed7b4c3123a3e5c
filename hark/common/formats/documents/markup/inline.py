"""Read the markup within a line of Markdown, reStructuredText or AsciiDoc."""

import html
import re
import unicodedata

from hark.common.text.plain import one_line

MAX_LINE_LENGTH = 2_000  # no title, label or status is longer, and the patterns need a bound

BULLET = re.compile(r"\s*+(?:[-+•]|\*{1,3}|\d{1,3}[.)]|\.)\s++")
STRUCK = re.compile(
    r"~~++[^~]{1,500}+~~++|<(del|s|strike)>(?>(?:[^<]++|<(?!/?\1>)){0,20})</\1>"
    r"|\[\.?line-through\]#++[^#]*+#++|:(?:strike|del):`[^`]*+`",
    re.IGNORECASE,
)
_IMAGE = re.compile(
    r"!\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\])|\bimage::?[^\s\[:]*+\[[^\[\]]*+\]"
)
_LINK = re.compile(
    r"""
      \[(?P<markdown>[^\[\]]*+)\] (?: \((?>(?:[^()]++|\([^()]*+\))*)\) | \[[^\[\]]*+\] )
    | \b(?:xref:|link:|https?://) [^\s\[:]*+ (?::[^\s\[:]*+)? \[(?P<asciidoc>[^\[\]]++)\]
    | <<[^<>,]*+,(?P<cross_reference>[^<>]++)>>
    | :[a-z]{2,12}:`(?P<role>[^`<]*+)[^`]*+`
    | `(?P<rst>[^`<]*+)[^`]*+`__?(?!\w)
    """,
    re.VERBOSE,
)
_LITERAL = re.compile(r"\\([^\w\s]|_)|`++([^`]++)`++")
_TAG = re.compile(
    r"</?(?:a|b|br|code|del|div|em|font|h\d|i|img|ins|mark|p|s|small|span|strong|su[bp]|t[dhr]|u)"
    r"(?:\s[^<>]*+)?/?>|\{#[\w-]++\}|\[\.?[a-z-]++\](?=#)",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(
    r"\*\*++|~~|(?<![\w*])\*([^*\s][^*]*+)(?<!\s)\*|(?<!\w)__?((?>(?:[^_]++|\B_(?=[^\W_])){1,20}))__?(?!\w)"
)
_FOLDED = {
    code: unicodedata.normalize("NFD", chr(code).lower())[0] for code in range(0x41, 0x180)
} | {0xA0: " ", 0x202F: " ", 0x2019: "'"}


def fold(text: str) -> str:
    """Drop case and accents. Each character keeps its position."""
    return text.translate(_FOLDED)


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def plain(text: str) -> str:
    """Return the start of the text as one line without markup."""
    pieces = _LITERAL.split(_LINK.sub(_matched, _IMAGE.sub("", text[:MAX_LINE_LENGTH])))
    # Code and escaped characters wait outside, so that nothing in them is taken for markup.
    literals = [escaped or code for escaped, code in zip(pieces[1::3], pieces[2::3], strict=True)]
    prose = _TAG.sub(lambda tag: " " if "br" in tag[0][:3] else "", "\0".join(pieces[::3]))
    prose = html.unescape(_EMPHASIS.sub(_matched, _EMPHASIS.sub(_matched, prose)))
    return one_line(re.sub("\0", lambda _: literals.pop(0) if literals else "", prose))


def without_links(text: str, placeholder: str = "…") -> str:
    return _LINK.sub(placeholder, text)


def unbulleted(line: str) -> str:
    line = line.lstrip("> \t")
    return line[bullet.end() :] if (bullet := BULLET.match(line)) else line


def is_link(line: str) -> bool:
    """Return whether the line is an entry in a list or table of links."""
    line = unbulleted(line[:MAX_LINE_LENGTH]).lstrip("|*_ ")
    return bool(_LINK.match(line) or line.startswith("[["))


def cells(line: str) -> list[str]:
    """Return the cells of a table row. A rule or a line of prose has none."""
    if "|" not in line or not line.strip("|+-=: \t"):
        return []
    row = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row[:MAX_LINE_LENGTH])]


def _matched(match: re.Match[str]) -> str:
    return match[match.lastindex].strip() if match.lastindex else ""
