"""Tell whether a task names a feature or a note, or meets a warning, for briefs and hooks."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from hark.common.text.everyday import IN_ANY_PROMPT, SMALL_TALK
from hark.common.text.words import terms

MIN_SHARE_OF_NAME = 0.65
MAX_TASK_LENGTH = 4000
_KINDS = frozenset(terms("feature note skill"))
_FILE_ENDINGS = frozenset(terms("src lib py js ts tsx jsx md go rs json"))


def telling_terms(text: str) -> list[str]:
    """Return the terms that could tell one topic from another."""
    distinct = dict.fromkeys(terms(text[:MAX_TASK_LENGTH]))
    return [term for term in distinct if term not in IN_ANY_PROMPT and term not in _FILE_ENDINGS]


@lru_cache(maxsize=4096)
def name_terms(title: str) -> list[str]:
    """Return the terms of a name, which may all be everyday words, as in "Import settings"."""
    all_terms = [term for term in dict.fromkeys(terms(title)) if term not in _KINDS]
    return telling_terms(title) or (all_terms if len(all_terms) > 1 else [])


def names(words: set[str], name: Sequence[str]) -> bool:
    shared = len(words.intersection(name))
    return shared > 0 and shared >= (len(name) if len(name) <= 2 else MIN_SHARE_OF_NAME * len(name))


def bearing_on(words: set[str], warnings: Sequence[Sequence[str]]) -> list[int]:
    """Return the indexes of the warnings that share a term with the words, the rarest first."""
    words = words - SMALL_TALK
    overlaps = [words.intersection(warning) for warning in warnings]
    frequency = Counter(term for overlap in overlaps for term in overlap)
    scores = {
        index: sum(1 / frequency[term] for term in overlap)
        for index, overlap in enumerate(overlaps)
        if overlap
    }
    return sorted(scores, key=lambda index: (-round(scores[index], 6), index))


def refs_in(text: str) -> set[str]:
    """Return the text's words in the form of refs, so that a ref can be looked up among them."""
    return {word.strip(".,:;()") for word in text.upper().split()}
