"""Score how much a rule bears on a task, whose words, unlike a search's, were not chosen."""

from collections.abc import Mapping, Sequence
from typing import Any

from hark.common.text import scorer
from hark.common.text.everyday import IN_ANY_PROMPT, ROUTINE

MAX_QUERY_TERMS = 24
NAMED_BONUS = 0.2
MIN_SHARE_OF_TITLE = 0.65
MIN_PREFIX_LENGTH = 5  # of a word that another may begin with, as in mongo and mongodb
OTHER_FORM_WEIGHT = 0.8
MAX_CANDIDATES = 60
THRESHOLD = 0.78  # more than any one word in a rule's text can give
RUNNER_UP_THRESHOLD = 0.45  # once one rule has shown that the prompt is about something decided


class _TaskStatistics(scorer.Statistics):
    def weight(self, term: str) -> float:
        """Weigh more evenly than a search does: several shared words say more than a rare one."""
        return float(self.rarity(term) ** 0.5 * (0.5 if term in IN_ANY_PROMPT else 1))


class Task(scorer.Query):
    """A task as a query. `vocabulary` has the terms of all documents, separated by spaces."""

    def __init__(
        self, text: str, words: set[str], statistics: scorer.Statistics, vocabulary: str
    ) -> None:
        statistics = _TaskStatistics(*statistics)
        stored_terms = set(vocabulary.split())
        starts = {word[:MIN_PREFIX_LENGTH] for word in words}
        alike = [term for term in stored_terms if term[:MIN_PREFIX_LENGTH] in starts]
        known = list[str]()
        self._forms = dict[str, str]()
        for word in sorted(words, key=lambda term: (-statistics.weight(term), term)):
            forms = _other_forms(word, alike) - words
            self._forms |= dict.fromkeys(forms, word)
            known += [word] if forms or word in stored_terms else []
            if len(known) == MAX_QUERY_TERMS:
                break
        super().__init__(text, statistics, [*known, *self._forms])

    def shares(
        self, document: scorer.Document, min_length: float = scorer.MIN_LENGTH
    ) -> dict[str, float]:
        # Curation gives a rule dozens of cues. Counted in its text as well, any one would do.
        if document.cues:
            text = f" {document.text} "
            for term in self._terms.intersection(document.cues.split()):
                text = text.replace(f" {term} ", " ", 1)
            document = document._replace(text=text.strip())
        shares = super().shares(document, min_length)
        exact_terms = shares.keys() - self._forms
        names = map(str.split, [document.title, *document.cues.split(scorer.CUE_BREAK)])
        named = [set(name) for name in names if exact_terms.issuperset(name)]
        title = set(document.title.split())
        in_title = title & exact_terms
        named += [in_title] if len(in_title) >= max(2, MIN_SHARE_OF_TITLE * len(title)) else []
        for term in max(named, key=len, default=()):
            shares[term] += NAMED_BONUS * self.weights[term]
        for form in sorted(shares.keys() & self._forms):
            word = self._forms[form]
            shares[word] = max(shares.get(word, 0), OTHER_FORM_WEIGHT * shares.pop(form))
        return shares


def for_a_prompt(
    prompt: str,
    words: set[str],
    documents: Sequence[Sequence[str]],
    covering: list[int],
    counts: Mapping[str, Any],
) -> list[int]:
    """Return the indexes of the documents that bear on a prompt, best first. Most must get none.

    `covering` are those of rules that cover a file which the prompt names. They come first.
    """
    if words <= ROUTINE or not documents:
        return []
    covering = covering[:MAX_CANDIDATES]
    texts = [f" {' '.join(document)} " for document in documents]
    task = Task(prompt, words, scorer.Statistics(**counts), "".join(texts))
    shares = {
        index: task.shares(scorer.Document(*documents[index]))
        for index in {*_best_candidates(task, texts), *covering}
    }
    is_on_a_topic = any(task.reaches(share, THRESHOLD) for share in shares.values())
    scored = [
        (index not in covering, -sum(share.values()), index)
        for index, share in shares.items()
        if index in covering or (is_on_a_topic and task.reaches(share, RUNNER_UP_THRESHOLD))
    ]
    return [index for *_, index in sorted(scored)]


def _best_candidates(task: Task, texts: list[str]) -> list[int]:
    shared = dict[int, float]()
    for term, weight in task.weights.items():
        word = f" {term} "
        for index in [index for index, text in enumerate(texts) if word in text]:
            shared[index] = shared.get(index, 0) + weight
    return sorted(shared, key=lambda index: (-shared[index], index))[:MAX_CANDIDATES]


def _other_forms(word: str, terms: list[str]) -> set[str]:
    if len(word) < MIN_PREFIX_LENGTH or word in IN_ANY_PROMPT:
        return set()
    alike = (term for term in terms if term.startswith(word[:MIN_PREFIX_LENGTH]))
    return {term for term in alike if term.startswith(word) or word.startswith(term)}
