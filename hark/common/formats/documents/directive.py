"""Find what a rule's text says to do, in its own words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, filterfalse, takewhile

from hark.common import limits
from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions.metadata import without_metadata
from hark.common.formats.documents.decisions.y_statement import y_statement
from hark.common.formats.documents.markup.inline import fold
from hark.common.formats.documents.prose import (
    MAX_CHARACTERS,
    Block,
    blocks,
    unmarked,
    with_full_stop,
)
from hark.common.text.everyday import IN_ANY_PROMPT
from hark.common.text.sentences import sentences, shorten
from hark.common.text.words import terms

MAX_SENTENCES = 3
MAX_CODE_LENGTH = 120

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
_POINTS_AWAY = re.compile(
    r"\b(?:refer to|see|shown|listed|described|outlined|detailed)\b.{0,60}\b(?:above|below)\b"
    r"|^(?:please )?(?:refer to|see)\b|\b(?:as follows|the following)\W*$"
)
_DIRECTS = re.compile(
    rf"""\b{languages.DIRECTS}\b
      | ^(?: use | add | keep | remove | avoid | prefer | create | move | make | adopt | replace
           | introduc\w+ | implement | store | run | set | write | update | put | send )\b""",
    re.VERBOSE,
)


def after_label(text: str, label: str) -> str:
    """Return the rest of a line such as `**Directive:** …`."""
    match = re.search(_LABELLED.format(label), text[:MAX_CHARACTERS], re.IGNORECASE | re.MULTILINE)
    return shorten(unmarked(match[1]), limits.TITLE) if match else ""


def derive_directive(body: str) -> str:
    """Return the text's directive, which is empty if the text is only a table or code."""
    return _derive(body[:MAX_CHARACTERS]) if body else ""


@lru_cache(maxsize=4096)
def _derive(body: str) -> str:
    if written := after_label(body, "directive"):
        return written
    if statement := y_statement(body):
        return shorten(unmarked(statement.directive), limits.TITLE)
    paragraphs = list(_paragraphs(without_metadata(body)))
    for paragraph in paragraphs:
        if chosen := _chosen_option(" ".join(paragraph)):
            return shorten(chosen, limits.TITLE)
    return _joined(_lead(list(chain.from_iterable(paragraphs))))


def _lead(all_sentences: list[str]) -> list[str]:
    """Return the opening sentences, or later ones if only those say what to do."""
    useful = [sentence for sentence in all_sentences if not _is_preamble(sentence)]
    opening = shorten(" ".join(useful[:MAX_SENTENCES]), limits.TITLE)
    if any(map(_directs, sentences(opening))):
        return useful[:MAX_SENTENCES]
    starts = [index for index, sentence in enumerate(useful) if _decides(sentence)]
    if not starts and useful != all_sentences:
        starts = [index for index, sentence in enumerate(useful) if _directs(sentence)]
    lead = useful[starts[0] :] if starts else all_sentences
    return lead[:MAX_SENTENCES]


@lru_cache(maxsize=4096)
def informative_part(directive: str, title: str, body: str) -> str:
    """Return what a derived directive adds to its title. It is empty if the title does better."""
    if after_label(body, "directive"):
        return directive
    in_title = set(terms(title))
    if label := _CHOSEN.match(fold(directive)):
        option = directive[label.end() :].strip()
        return option if len(set(terms(option)) - in_title) > 1 else ""
    kept = [
        sentence for sentence in sentences(directive) if not _POINTS_AWAY.search(fold(sentence))
    ]
    text = " ".join(kept)
    all_sentences = chain.from_iterable(_paragraphs(without_metadata(body[:MAX_CHARACTERS])))
    opening = next(filterfalse(_is_preamble, all_sentences), "")
    is_from_the_middle = not y_statement(body) and text[:20] not in opening
    is_on_its_subject = in_title.intersection(terms(text)) - IN_ANY_PROMPT
    is_announced = "decided" in fold(text)
    return "" if is_from_the_middle and not (is_on_its_subject or is_announced) else text


def only_introduces(text: str) -> bool:
    """Return whether the text speaks of its document ("This record…") and decides nothing."""
    all_sentences = list(chain.from_iterable(_paragraphs(text)))
    useful = [sentence for sentence in all_sentences if not _is_preamble(sentence)]
    return useful != all_sentences and not any(map(_directs, useful))


def _joined(lead: list[str]) -> str:
    if len(lead) > 1:
        lead = list(map(with_full_stop, lead))
    whole = sentences(shorten(" ".join(lead), limits.TITLE))
    # A sentence that introduces what is not told would leave the reader waiting.
    while whole[1:] and whole[-1].endswith(":"):
        whole.pop()
    return " ".join(whole)


def _paragraphs(body: str) -> Iterator[list[str]]:
    """Yield each paragraph's sentences. A final colon takes in the list or code after it."""
    text_blocks = blocks(body)
    next_unread = 0
    for index, block in enumerate(text_blocks):
        if index < next_unread or block.kind in ("heading", "code"):
            continue
        text = re.sub(r",? because:?$", ".", block.text)
        if text.endswith(":"):
            rest = text_blocks[index + 1 :]
            items = [item.text for item in takewhile(lambda later: later.kind == "item", rest)]
            if not items and rest and _completes(rest[0]):
                items = [rest[0].text]
            next_unread = index + 1 + len(items)
            text = f"{re.sub('::$', ':', text)} {_listed(items)}"
        yield sentences(text.strip())


def _completes(block: Block) -> bool:
    """Return whether the block is short code or a phrase, which can follow a colon."""
    is_phrase = block.kind == "paragraph" and with_full_stop(block.text) != block.text
    return (block.kind == "code" or is_phrase) and len(block.text) <= MAX_CODE_LENGTH


def _listed(items: list[str]) -> str:
    are_phrases = not any(item.endswith((".", ":")) for item in items[:-1])
    if are_phrases:
        return "; ".join(item.rstrip(",;") for item in items)
    return " ".join(map(with_full_stop, items))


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
    return with_full_stop(f"{paragraph[: label.end()]} {option}") if option else ""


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
