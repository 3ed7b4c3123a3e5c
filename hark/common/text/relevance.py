"""How much a rule bears on a task. A search's words are chosen to find it; a task's are not."""

from collections.abc import Mapping, Sequence
from typing import Any

from hark.common.text import scorer
from hark.common.text.everyday import IN_ANY_PROMPT, ROUTINE

QUERY_TERMS = 24
NAMED_BONUS = 0.2
MOST_OF_A_TITLE = 0.65
SHORTEST_START = 5  # letters of a word that another may begin with, as in mongo and mongodb
OTHER_FORM = 0.8
CANDIDATES = 60
THRESHOLD = 0.78  # more than any one word in a rule's text can give
RUNNER_UP = 0.45  # once one rule has shown that the prompt is about something decided


class _TaskStatistics(scorer.Statistics):
    def weight(self, term: str) -> float:
        """Flatter than in a search: several shared words are a better sign than one rare one."""
        return float(self.rarity(term) ** 0.5 * (0.5 if term in IN_ANY_PROMPT else 1))


class Task(scorer.Query):
    """`vocabulary` has the terms of all the documents, with spaces between them."""

    def __init__(
        self, text: str, words: set[str], statistics: scorer.Statistics, vocabulary: str
    ) -> None:
        statistics = _TaskStatistics(*statistics)
        held = set(vocabulary.split())
        starts = {word[:SHORTEST_START] for word in words}
        alike = [term for term in held if term[:SHORTEST_START] in starts]
        known = list[str]()
        self._forms = dict[str, str]()
        for word in sorted(words, key=lambda term: (-statistics.weight(term), term)):
            forms = _other_forms(word, alike) - words
            self._forms |= dict.fromkeys(forms, word)
            known += [word] if forms or word in held else []
            if len(known) == QUERY_TERMS:
                break
        super().__init__(text, statistics, [*known, *self._forms])

    def shares(
        self, document: scorer.Document, least_length: float = scorer.LEAST_LENGTH
    ) -> dict[str, float]:
        # Curation gives a rule dozens of cues. Counted in its text as well, any one would do.
        if document.cues:
            text = f" {document.text} "
            for term in self._terms.intersection(document.cues.split()):
                text = text.replace(f" {term} ", " ", 1)
            document = document._replace(text=text.strip())
        shares = super().shares(document, least_length)
        said = shares.keys() - self._forms
        names = map(str.split, [document.title, *document.cues.split(scorer.CUE_BREAK)])
        named = [set(name) for name in names if said.issuperset(name)]
        title = set(document.title.split())
        in_title = title & said
        named += [in_title] if len(in_title) >= max(2, MOST_OF_A_TITLE * len(title)) else []
        for term in max(named, key=len, default=()):
            shares[term] += NAMED_BONUS * self.weights[term]
        for form in sorted(shares.keys() & self._forms):
            word = self._forms[form]
            shares[word] = max(shares.get(word, 0), OTHER_FORM * shares.pop(form))
        return shares


def for_a_prompt(
    prompt: str,
    words: set[str],
    documents: Sequence[Sequence[str]],
    covering: list[int],
    counts: Mapping[str, Any],
) -> list[int]:
    """The indexes of the documents that bear on it, best first. Most prompts must get none.

    `covering` are those of rules that cover a file which the prompt names. They come first.
    """
    if words <= ROUTINE or not documents:
        return []
    covering = covering[:CANDIDATES]
    texts = [f" {' '.join(document)} " for document in documents]
    task = Task(prompt, words, scorer.Statistics(**counts), "".join(texts))
    shares = {
        index: task.shares(scorer.Document(*documents[index]))
        for index in {*_sharing_most(task, texts), *covering}
    }
    is_on_a_topic = any(task.reaches(share, THRESHOLD) for share in shares.values())
    scored = [
        (index not in covering, -sum(share.values()), index)
        for index, share in shares.items()
        if index in covering or (is_on_a_topic and task.reaches(share, RUNNER_UP))
    ]
    return [index for *_, index in sorted(scored)]


def _sharing_most(task: Task, texts: list[str]) -> list[int]:
    shared = dict[int, float]()
    for term, weight in task.weights.items():
        word = f" {term} "
        for index in [index for index, text in enumerate(texts) if word in text]:
            shared[index] = shared.get(index, 0) + weight
    return sorted(shared, key=lambda index: (-shared[index], index))[:CANDIDATES]


def _other_forms(word: str, terms: list[str]) -> set[str]:
    if len(word) < SHORTEST_START or word in IN_ANY_PROMPT:
        return set()
    found = (term for term in terms if term.startswith(word[:SHORTEST_START]))
    return {each for each in found if each.startswith(word) or word.startswith(each)}
