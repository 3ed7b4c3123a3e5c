"""Clean the title of a decision record."""

import re

from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions.status_words import is_status
from hark.common.formats.documents.markup.inline import fold

_IDENTIFIER = re.compile(
    rf"""
    (?: [\[(]? (?:
          (?:[a-z]{{1,10}}[-_])?
          (?:m?adr|{languages.NUMBERED_DECISION})
          (?:[-_][a-z]{{1,12}})? [-_:\#\ ]{{0,3}} (?:n[o°]\.?\ ?)? \d++ (?>(?:[-.]\d++)*)
          [a-z]?(?![^\W_])
        | \d{{4}}-\d\d-\d\d\b | 0\d++(?!\.\d) | \d{{8}}
        ) [\])]? [-\u2013—:.)|_\ ]*+
      | [\[\#]? \d{{1,4}}+ (?: [.):\]]\ ++ | \ [-\u2013—:|]\ | \.(?=[a-z]{{2}}) )
      | (?-i:[A-Z]{{2,6}})-\d++ (?:\ ?:|\ [-\u2013—]) \ *+
      | (?:adr|(?:architectur\w+\ )?decision(?:\ record)?|{languages.TITLE_LABEL})
        (?:\ ?:|\ [-\u2013—]) \ *+
    ){{1,3}}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TAG = re.compile(
    r"^[\[(]([^\[\]()]++)[\])]:?|^(\w++):|[\[(]([^\[\]()]++)[\])]$| [-\u2013—] (\w++)$"
)
_PLACEHOLDER = re.compile(
    r"(?:adr\W.{0,8})?\[[^\]]*+\]$|\{.*\}$|<[^>]*+>$|.{0,10}\b(?:x{3,}|n{3,})\b"
    rf"|(?>(?:(?:short|decision|record|adr) )*){languages.TITLE}"
    rf"(?: {languages.AFTER_PLACEHOLDER_TITLE}\b|$)"
)
_GENERIC = re.compile(
    r"adr|\d+|description|introduction|(?:architectur\w+ )?decision record(?: \(adr\))?"
)


def without_identifier(title: str) -> str:
    return title[match.end() :] if (match := _IDENTIFIER.match(title)) else title


def split_status(title: str) -> tuple[str, str]:
    """Take the status off a title such as "[Rejected] Use queues"."""
    for match in _TAG.finditer(title):
        tag = match[match.lastindex or 0]
        if is_status(tag) or fold(tag).startswith("superseded by"):
            return (title[: match.start()] + title[match.end() :]).strip(), tag
    return title, ""


def from_file_name(name: str) -> str:
    text = re.sub(r"^[\d\W_]+", "", without_identifier(name))
    return re.sub(r"[-_\s]+", " ", text).strip().capitalize() or name


def is_placeholder(title: str) -> bool:
    return bool(_PLACEHOLDER.match(fold(title)))


def is_generic(title: str) -> bool:
    """Return whether the title only says what kind of document this is."""
    return bool(_GENERIC.fullmatch(fold(title)))
