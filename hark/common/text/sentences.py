"""Split text into sentences, and shorten it where one ends."""

import re

from hark.common.text.plain import ELLIPSIS, clip, one_line

_END = re.compile(r"""[.!?]["”’')\]]{0,3}(?= [^a-z]| [a-z]\S*[\W_]\w)|[。\uff01\uff1f]""")
_ABBREVIATION = re.compile(
    r"(?:^|[ (])(?:e\.?g|i\.?e|etc|vs|cf|approx|incl|no|fig|mrs?|ms|dr|inc|ltd|bzw|ggf|ex"
    r"|[a-z]\.[a-z]|[zd]|z\. b|d\. h)\.$|(?:^|: )\d\d?\.$",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:] | [(\u2013—-]")


def sentences(line: str) -> list[str]:
    complete = []
    start = 0
    for end in _END.finditer(line):
        if not _ABBREVIATION.search(line[max(start, end.end() - 12) : end.end()]):
            complete.append(line[start : end.end()].strip())
            start = end.end()
    return [*complete, *filter(None, [line[start:].strip()])]


def shorten(text: str, limit: int) -> str:
    """Return one line of the whole sentences that fit, or else the first one, cut and marked."""
    line = one_line(text[: limit * 20])
    if len(line) <= limit:
        return line
    length = 0
    for sentence in sentences(line[: limit + 40])[:-1]:
        end = line.index(sentence, length) + len(sentence)
        if end > limit:
            break
        length = end
    return line[:length] if length else cut_at_a_word(line, limit)


def cut_at_a_word(text: str, limit: int) -> str:
    """Return one line that ends with a clause if one ends near the limit, or else with a word."""
    line = one_line(text[: limit * 20])
    if len(line) <= limit:
        return line
    clauses = [end.start() for end in _CLAUSE_END.finditer(line, limit * 2 // 3, limit)]
    end = clauses[-1] if clauses else line.rfind(" ", 0, limit)
    # Some languages have no spaces.
    return line[:end].rstrip(",;:") + ELLIPSIS if end > 0 else clip(line, limit)
