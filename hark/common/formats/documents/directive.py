"""Find what a rule's text says to do, in its own words.

What `derive_directive` returns is stored, and is how Hark knows that nobody wrote a directive, so
it must not change. `informative_part` is worked out at each telling, and may.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, filterfalse, takewhile

from hark.common import limits
from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions.headings import role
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
_DECLARES = re.compile(rf"\b{languages.DECLARES}\b")
_LEANS_ON_THE_LAST = re.compile(r"(?:in doing so|this|these|it|they|both)\b")
_DECLINES = re.compile(r"\b(?:(?:will|shall) not|won't)\b")
_OPENS_CONDITIONS = re.compile(r"\b(?:when|if|unless)(?::| .{0,30}\bthe following\b)")
_UNDERLINED = re.compile(r"^(\S.*)\n[~^]{4,}\r?$", re.MULTILINE)  # a heading in reStructuredText
_OPTION_BY_NUMBER = re.compile(rf"{languages.OPTION} \w{{1,2}}\W*")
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
def informative_part(directive: str, title: str, body: str, *, is_from_an_adr: bool = False) -> str:
    """Return what a derived directive adds to its title. It is empty if the title does better."""
    if after_label(body, "directive"):
        return directive
    in_title = set(terms(title))
    if label := _CHOSEN.match(fold(directive)):
        option = directive[label.end() :].strip()
        in_option = set() if _OPTION_BY_NUMBER.fullmatch(fold(option)) else set(terms(option))
        rewords_title = in_option & in_title and len(in_option - in_title) <= 1
        return option if in_option and not rewords_title else ""
    if y_statement(body):
        return directive
    body = without_metadata(body[:MAX_CHARACTERS])
    kept = [
        sentence for sentence in sentences(directive) if not _POINTS_AWAY.search(fold(sentence))
    ]
    if is_from_an_adr:
        return _what_was_decided(kept, in_title - IN_ANY_PROMPT, body)
    text = " ".join(kept)
    opening = next(filterfalse(_is_preamble, chain.from_iterable(_paragraphs(body))), "")
    is_on_its_subject = in_title.intersection(terms(text)) - IN_ANY_PROMPT
    return text if text[:20] in opening or is_on_its_subject or "decided" in fold(text) else ""


def _what_was_decided(lead: list[str], subject: set[str], body: str) -> str:
    """Return the sentences as far as they can stand for a whole record, which a detail cannot."""
    if not lead or _is_preamble(lead[0].rstrip("?")):
        return ""
    heading, section, rest = _first_section(blocks(_UNDERLINED.sub(r"# \1", body)))
    passage = [sentence for block in section for sentence in sentences(block.text)]
    introduction = list(takewhile(_is_preamble, passage))
    first = fold(lead[0])
    is_on_its_subject = not subject.isdisjoint(terms(" ".join(lead)))
    is_declared = "decided" in first or (is_on_its_subject and _DECLARES.search(first))
    is_the_opening = (
        _is_among(lead[0], passage[: len(introduction) + 1])
        and role(heading) != "context"
        and not (introduction and _LEANS_ON_THE_LAST.match(first))
    )
    # What stays as it is would pass for the decision, if the change itself did not fit.
    sets_the_scene = _DECLINES.search(first) and not is_on_its_subject
    omits_the_change = not any(map(_directs, lead[1:])) and any(map(_directs, passage[len(lead) :]))
    if not (is_the_opening or is_declared) or (sets_the_scene and omits_the_change):
        return ""
    if _is_among(lead[0], passage):  # the next heading starts another subject
        later = [block.text for block in rest]
        lead[1:] = takewhile(lambda sentence: not _is_among(sentence, later), lead[1:])
    text = " ".join(lead)
    if any(block.kind == "item" and _start(block.text) not in text for block in section):
        # The first of several conditions would seem to be enough.
        return " ".join(takewhile(lambda sentence: not _OPENS_CONDITIONS.search(sentence), lead))
    return text


def _first_section(text_blocks: list[Block]) -> tuple[str, list[Block], list[Block]]:
    """Return any heading above the first text, the blocks up to the next heading, and the rest."""
    start = len(list(takewhile(lambda block: block.kind == "heading", text_blocks)))
    section = list(takewhile(lambda block: block.kind != "heading", text_blocks[start:]))
    heading = text_blocks[start - 1].text if start else ""
    return heading, section, text_blocks[start + len(section) :]


def _is_among(sentence: str, texts: list[str]) -> bool:
    """Return whether one of the texts starts as the sentence does, whose end may be reworded."""
    return any(sentence.startswith(start) for start in map(_start, texts) if start)


def _start(text: str) -> str:
    return re.split(r"[.:,;](?: |$)| because\b", text[:40], maxsplit=1)[0][:30]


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
