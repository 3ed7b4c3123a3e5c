"""Score how much a rule bears on a task, whose words, unlike a search's, were not chosen."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hark.common.text import scorer
from hark.common.text.everyday import IN_ANY_PROMPT, ROUTINE, SMALL_TALK, in_commit_messages

MAX_QUERY_TERMS = 24
OPENING_WEIGHT = 3.5
OPENING_LENGTH = 280  # characters of terms, over which that weight falls to about a third
NAMED_BONUS = 0.2
MIN_SHARE_OF_TITLE = 0.65
MIN_PREFIX_LENGTH = 5  # of a word that another may begin with, as in mongo and mongodb
OTHER_FORM_WEIGHT = 0.8
MAX_CANDIDATES = 60
COMMON_WORD_PENALTY = 0.15
THRESHOLD = 0.65  # the strength at which a rule is told unasked
CLOSE_TO_THE_BEST = 0.66  # a runner-up needs this share of the best score
# Each further word of a prompt is another chance to meet one of many rules by accident.
LENGTH_POWER = 0.3
MAX_TERMS_COUNTED = 48
MANY_RECORDS = 100


class Bearing(NamedTuple):
    """How much one document bears on a task."""

    position: int  # among the documents
    covers_a_path: bool
    score: float
    strength: float  # the score, allowing for chance


class _TaskStatistics(scorer.Statistics):
    def weight(self, term: str) -> float:
        """Weigh more evenly than a search does: several shared words say more than a rare one."""
        commonness = 1.5 if term in IN_ANY_PROMPT else 4 if term in SMALL_TALK else 1
        commonness *= 1 + COMMON_WORD_PENALTY * math.log1p(in_commit_messages().get(term, 0))
        return float(self.rarity(term) ** 0.5 / commonness)


class Task(scorer.Query):
    """A task as a query. `vocabulary` has the terms of all documents."""

    sentence_terms = 8
    saturation = 4.5

    def __init__(
        self, text: str, words: set[str], statistics: scorer.Statistics, vocabulary: Collection[str]
    ) -> None:
        statistics = _TaskStatistics(*statistics)
        starts = {word[:MIN_PREFIX_LENGTH] for word in words}
        alike = [term for term in vocabulary if term[:MIN_PREFIX_LENGTH] in starts]
        known = list[str]()
        self._forms = dict[str, str]()
        for word in sorted(words, key=lambda term: (-statistics.weight(term), term)):
            forms = _other_forms(word, alike) - words
            self._forms |= dict.fromkeys(forms, word)
            known += [word] if forms or word in vocabulary else []
            if len(known) == MAX_QUERY_TERMS:
                break
        super().__init__(text, statistics, [*known, *self._forms])
        sentences = min(len(words), MAX_TERMS_COUNTED) / self.sentence_terms
        power = LENGTH_POWER * min(1, statistics.records / MANY_RECORDS)
        self._wordiness: float = max(1, sentences) ** power

    def chance(self, length: int) -> float:
        return super().chance(length) * self._wordiness

    def emphasis(self, needle: str, title: str, cues: str, whole: str) -> float:
        """Favour what comes first: a rule opens with its subject, and then goes into detail."""
        earliness = math.exp(-whole.find(needle) / OPENING_LENGTH)
        return scorer.TITLE_WEIGHT * (needle in title) + OPENING_WEIGHT * earliness

    def rank(
        self,
        documents: Sequence[Sequence[str]],
        covering: Collection[int] = (),
        *,
        limit: int = MAX_CANDIDATES,
    ) -> list[Bearing]:
        """Score the `limit` likeliest documents. Those `covering` a path come first."""
        bearings = []
        for position in {*self._likeliest(documents)[:limit], *covering}:
            shares = self.shares(scorer.Document(*documents[position]))
            score, strength = sum(shares.values()), self.strength(shares)
            bearings.append(Bearing(position, position in covering, score, strength))
        return sorted(bearings, key=lambda b: (not b.covers_a_path, -b.score, b.position))

    def _likeliest(self, documents: Sequence[Sequence[str]]) -> list[int]:
        shared = {
            position: math.fsum(map(self.weights.__getitem__, terms))
            for position, document in enumerate(documents)
            if (terms := self._terms_in(f" {' '.join(document)} "))
        }
        return sorted(shared, key=lambda position: (-shared[position], position))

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


def worth_telling(
    ranked: list[Bearing], *, threshold: float = THRESHOLD, closeness: float = CLOSE_TO_THE_BEST
) -> list[int]:
    """Return the positions of what covers a path, and of a strong best with its rivals."""
    is_on_a_topic = any(bearing.strength >= threshold for bearing in ranked)
    best = max((bearing.score for bearing in ranked), default=0)
    return [
        bearing.position
        for bearing in ranked
        if bearing.covers_a_path or (is_on_a_topic and bearing.score >= closeness * best)
    ]


def is_routine(words: set[str]) -> bool:
    """Return whether a prompt only steers the conversation, as "run the tests again" does."""
    return words <= ROUTINE


def _other_forms(word: str, terms: list[str]) -> set[str]:
    if len(word) < MIN_PREFIX_LENGTH or word in IN_ANY_PROMPT:
        return set()
    alike = (term for term in terms if term.startswith(word[:MIN_PREFIX_LENGTH]))
    return {term for term in alike if term.startswith(word) or word.startswith(term)}
