"""Whether a task names a feature or a note, or meets a warning. Briefs and hooks agree on it."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from hark.common.text.everyday import IN_ANY_PROMPT
from hark.common.text.words import terms

MOST_OF_A_NAME = 0.65
TASK_READ = 4000
_KINDS = frozenset(terms("feature note skill"))
_FILE_ENDINGS = frozenset(terms("src lib py js ts tsx jsx md go rs json"))


def telling_terms(text: str) -> list[str]:
    """The terms that could tell one topic from another."""
    found = terms(text[:TASK_READ])
    return [*dict.fromkeys(t for t in found if t not in IN_ANY_PROMPT and t not in _FILE_ENDINGS)]


@lru_cache(maxsize=4096)
def name_terms(title: str) -> list[str]:
    """A name may well consist of everyday words, as "Import settings" does."""
    every = [term for term in dict.fromkeys(terms(title)) if term not in _KINDS]
    return telling_terms(title) or (every if len(every) > 1 else [])


def names(words: set[str], name: Sequence[str]) -> bool:
    held = len(words.intersection(name))
    return held > 0 and held >= (len(name) if len(name) <= 2 else MOST_OF_A_NAME * len(name))


def bearing_on(words: set[str], warnings: Sequence[Sequence[str]]) -> list[int]:
    """The places of the warnings that share a term with the words: those of rare terms first."""
    shared = [words.intersection(each) for each in warnings]
    holders = Counter(term for each in shared for term in each)
    scores = {at: sum(1 / holders[term] for term in each) for at, each in enumerate(shared) if each}
    return sorted(scores, key=lambda at: (-round(scores[at], 6), at))
