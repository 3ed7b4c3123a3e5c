"""Find what a rule's text says to do, in its own words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from hark.common import limits
from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions.y_statement import y_statement
from hark.common.formats.documents.markup.inline import fold
from hark.common.formats.documents.prose import READ, Block, blocks, closed, unmarked
from hark.common.text.sentences import sentences, shorten

MOST_SENTENCES = 3
SHORT_CODE = 120

_LABELLED = r"^[*_ >-]{{0,6}}{}[*_]{{0,2}}:[*_]{{0,2}} +(\S.*)"
_CHOSEN = re.compile(f"{languages.CHOSEN_OPTION} ?:")
_REASON = re.compile(languages.ENDS_CHOSEN_OPTION)
_QUOTED = re.compile(r""" ?(?:"(.+?)"|'(.+?)'|“(.+?)”|« ?(.+?) ?»)(?=[,.] |[,.]?$| because)""")
_OPTION_NUMBER = re.compile(r"^(?:option|alternative) \w{1,2} ?[:.)\u2013-] ?", re.IGNORECASE)
# About the document or the discussion, and not about what to do
_PREAMBLE = re.compile(
    r"""(?:(?:in\ |the\ purpose\ of\ |the\ goal\ of\ )?this|the\ present)
        \ (?:\w+\ ){0,2}(?:document|adr|record|rfc|page|section|proposal)\b
      | .*[,;]\ this\ (?:document|adr|record|rfc)\b
      | (?:note|nb|see|tbd|todo)\b | it\ \w+\ be\ noted | here\ (?:is|are)\b
      | for\ (?:more|context|reference|background|example|instance)\b
      | we\ (?:have\ )?(?:discussed|considered|evaluated|looked|compared|outlined|investigated)
      | (?:status|date|accepted|approved|proposed)\W*+(?:\w+\W*+)?$""",
    re.VERBOSE,
)
_ANNOUNCES = re.compile(r"\b(?:decision (?:is )?to|decided|we will)\b")
_DECIDES = re.compile(rf"\b{languages.DECIDES}\b")
_DOES_NOT_STAND_ALONE = re.compile(
    r"^(?:for (?:example|instance)|this means|in th(?:is|at) case)\b"
    r"|\b(?:above|decided against (?:this|it|that))\b"
)
_DIRECTS = re.compile(
    rf"""\b{languages.DIRECTS}\b
      | ^(?: use | add | keep | remove | avoid | prefer | create | move | make | adopt | replace
           | introduc\w+ | implement | store | run | set | write | update | put | send )\b""",
    re.VERBOSE,
)


def labelled(text: str, label: str) -> str:
    """The rest of a line such as `**Directive:** …`."""
    found = re.search(_LABELLED.format(label), text[:READ], re.IGNORECASE | re.MULTILINE)
    return shorten(unmarked(found[1]), limits.TITLE) if found else ""


def derive_directive(body: str) -> str:
    """Empty if the text has no sentence to offer, as when it is only a table or code."""
    return _derive(body[:READ]) if body else ""


@lru_cache(maxsize=4096)
def _derive(body: str) -> str:
    if written := labelled(body, "directive"):
        return written
    if statement := y_statement(body):
        return shorten(unmarked(statement.directive), limits.TITLE)
    paragraphs = list(_paragraphs(blocks(body)))
    said = [sentence for paragraph in paragraphs for sentence in paragraph]
    if chosen := next(filter(None, map(_chosen_option, map(" ".join, paragraphs))), ""):
        return shorten(chosen, limits.TITLE)
    useful = [each for each in said if not _is_preamble(each)]
    lead = useful[:MOST_SENTENCES]
    if not any(map(_directs, sentences(shorten(" ".join(lead), limits.TITLE)))):
        later = [at for at, each in enumerate(useful) if _decides(each)]
        later = later or [at for at, each in enumerate(useful) if useful != said and _directs(each)]
        lead = useful[later[0] :][:MOST_SENTENCES] if later else said[:MOST_SENTENCES]
    return _joined(lead)


def only_introduces(text: str) -> bool:
    """Whether it speaks of its document, as in "This record describes…", and decides nothing."""
    said = [sentence for paragraph in _paragraphs(blocks(text)) for sentence in paragraph]
    plain = [each for each in said if not _is_preamble(each)]
    return plain != said and not any(map(_directs, plain))


def _joined(lead: list[str]) -> str:
    if len(lead) > 1:
        lead = list(map(closed, lead))
    whole = sentences(shorten(" ".join(lead), limits.TITLE))
    # A sentence that introduces what is not told would leave the reader waiting.
    while whole[1:] and whole[-1].endswith(":"):
        whole.pop()
    return " ".join(whole)


def _paragraphs(found: list[Block]) -> Iterator[list[str]]:
    """Each paragraph's sentences. One that ends in a colon takes in the list or code after it."""
    taken = 0
    for at, block in enumerate(found):
        if at < taken or block.kind in ("heading", "code"):
            continue
        text = re.sub(r",? because:?$", ".", block.text)
        if text.endswith(":"):
            rest = found[at + 1 :]
            items = [each.text for each in takewhile(lambda each: each.kind == "item", rest)]
            if not items and rest and _completes(rest[0]):
                items = [rest[0].text]
            taken = at + 1 + len(items)
            text = f"{re.sub('::$', ':', text)} {_listed(items)}"
        yield sentences(text.strip())


def _completes(block: Block) -> bool:
    """Short code or a phrase, such as a format, which a colon before it announces."""
    is_phrase = block.kind == "paragraph" and closed(block.text) != block.text
    return (block.kind == "code" or is_phrase) and len(block.text) <= SHORT_CODE


def _listed(items: list[str]) -> str:
    are_phrases = not any(item.endswith((".", ":")) for item in items[:-1])
    if are_phrases:
        return "; ".join(each.rstrip(",;") for each in items)
    return " ".join(map(closed, items))


def _chosen_option(paragraph: str) -> str:
    label = _CHOSEN.match(fold(paragraph))
    if label is None:
        return ""
    rest = paragraph[label.end() :]
    if quoted := _QUOTED.match(rest):
        option = quoted[quoted.lastindex or 0]
    else:
        reason = _REASON.search(fold(rest))
        option = "".join(sentences(rest[: reason.start()] if reason else rest)[:1])
    option = _OPTION_NUMBER.sub("", option.strip()).strip()
    return closed(f"{paragraph[: label.end()]} {option}") if option else ""


def _is_preamble(sentence: str) -> bool:
    folded = fold(sentence)
    says_nothing = sentence.endswith((":", "?")) or not any(map(str.isalpha, sentence))
    return says_nothing or bool(_PREAMBLE.match(folded) and not _ANNOUNCES.search(folded))


def _decides(sentence: str) -> bool:
    folded = fold(sentence)
    return bool(_DECIDES.search(folded) and not _DOES_NOT_STAND_ALONE.search(folded))


def _directs(sentence: str) -> bool:
    folded = fold(sentence)
    is_directed = _DECIDES.search(folded) or _DIRECTS.search(folded.partition(" because ")[0])
    return bool(is_directed and not _DOES_NOT_STAND_ALONE.search(folded))
