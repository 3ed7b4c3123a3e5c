"""The one ranking of records against a text: BM25, with weighted fields and adjacent words."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from hark.common.text.everyday import PLAIN
from hark.common.text.words import spellings, terms

MAX_QUERY_TERMS = 100  # the rarest
TITLE_WEIGHT = 3
CUE_WEIGHT = 1  # on top of their place in the text
PAIR_BONUS = 0.2
SATURATION = 3
LENGTH_PENALTY = 0.9
# Length is judged against at least a page, or many one-line notes would bury every document.
USUAL_LENGTH = 250
MIN_LENGTH = 0.35
# Word rarity is judged as if a project had this many more records: in a project of three,
# being in one record of three would otherwise make a word look common.
ASSUMED_RECORDS = 20
RARITY_POWER = 1.6
TOPIC_THRESHOLD = 0.55  # for a sentence, in a project of up to about a hundred records
TOPIC_MIN_LENGTH = 0.7  # or any two words of a short reason would make a topic
SENTENCE_TERMS = 12
CUE_BREAK = "|"
_FEW_TERMS = 16  # are found sooner one by one than by splitting a text
_LONG_TEXT = 30_000  # characters

_SENTENCE_END = re.compile(r"[.!?;]\s|[\n\u3002]")


class Document(NamedTuple):
    """A record as space-separated terms."""

    title: str
    cues: str  # its keywords and rejected alternatives, with a break between each two
    text: str


class _CachedDocument(NamedTuple):
    count: Callable[[str], int]  # in its text
    holds: Callable[[str], bool]
    terms: frozenset[str]


@lru_cache(maxsize=8)
def _cached(document: Document) -> _CachedDocument:
    """Remember searches in a long document: each item of a list is ranked against it again."""
    whole = f" {'  '.join(document)} "
    count = f" {document.text} ".count
    remembered = lru_cache(4096)
    return _CachedDocument(
        remembered(count), remembered(whole.__contains__), frozenset(whole.split())
    )


class Statistics(NamedTuple):
    """One project's word counts. `frequency` need only cover the query's terms."""

    records: int
    average_length: float
    frequency: Mapping[str, int]

    def rarity(self, term: str) -> float:
        """Return a value from near 0 for a word in every record, to 1 for a word in just one."""
        records = self.records + ASSUMED_RECORDS
        return math.log(records / (self.frequency.get(term, 1) + 0.5)) / math.log(records / 1.5)

    @property
    def crowding(self) -> float:
        """Return how much more readily a text meets some record than in a project of 100."""
        return max(1, math.log(self.records + ASSUMED_RECORDS, 125))

    def weight(self, term: str) -> float:
        return float(self.rarity(term) ** RARITY_POWER * (0.5 if term in PLAIN else 1))


def sentences_of(text: str) -> list[list[str]]:
    """Return the terms of each sentence that has any."""
    return list(filter(None, map(terms, _SENTENCE_END.split(text))))


class Query:
    """A text to rank documents by. The statistics count just those of its terms that some hold."""

    def __init__(self, text: str, statistics: Statistics) -> None:
        self.text = text
        self.statistics = statistics
        self.sentences = sentences_of(text)
        weighed = sorted((-statistics.weight(term), term) for term in statistics.frequency)
        self.weights = {term: -weight for weight, term in weighed[:MAX_QUERY_TERMS]}
        self._terms = frozenset(self.weights)
        self._needles = [(term, f" {term} ") for term in self.weights]
        pairs = {pair for sentence in self.sentences for pair in pairwise(sentence)}
        self._followers: dict[str, list[str]] = {}
        for one, other in sorted(pairs):
            self._followers.setdefault(one, []).append(other)
        self._usual_length = max(statistics.average_length, USUAL_LENGTH)

    def shares(self, document: Document, min_length: float = MIN_LENGTH) -> dict[str, float]:
        """Return what each term in common adds to the score: its weight times its prominence."""
        title, cues, text = f" {document.title} ", f" {document.cues} ", f" {document.text} "
        whole = f"{title}{cues}{text}"
        weights = self.weights
        count_of: Callable[[str], int] = text.count
        holds: Callable[[str], bool] = whole.__contains__
        if len(whole) > _LONG_TEXT:
            count_of, holds, document_terms = _cached(document)
            common = sorted(self._terms & document_terms)
        else:
            common = self._terms_in(whole)
        length = 1 - LENGTH_PENALTY + LENGTH_PENALTY * count_of(" ") / self._usual_length
        length = max(min_length, length)
        shares: dict[str, float] = {}
        for term in common:
            needle = f" {term} "
            count = count_of(needle) / length
            count += TITLE_WEIGHT * (needle in title) + CUE_WEIGHT * (needle in cues)
            shares[term] = weights[term] * count / (count + SATURATION)
        for one in shares if len(shares) > 1 else ():
            for other in self._followers.get(one, ()):
                if other in shares and holds(f" {one} {other} "):
                    shares[one] += PAIR_BONUS * weights[one] / 2
                    shares[other] += PAIR_BONUS * weights[other] / 2
        return shares

    def _terms_in(self, text: str) -> list[str]:
        """Return the query's terms that a text holds. It must begin and end with a space."""
        if len(self.weights) > _FEW_TERMS:
            return sorted(self._terms.intersection(text.split()))
        return [term for term, needle in self._needles if needle in text]

    def score(self, document: Document) -> float:
        return sum(self.shares(document).values())

    def is_about(self, document: Document) -> bool:
        """Return whether the text has the document's topic. The two may still disagree."""
        title = set(document.title.split())
        named = sum(weight for term, weight in self.weights.items() if term in title)
        if named >= max(0.5, len(title) * 0.45) or self.cue_named(document):
            return True
        return self.strength(self.shares(document, TOPIC_MIN_LENGTH)) >= TOPIC_THRESHOLD

    def strength(self, shares: dict[str, float]) -> float:
        """Return the most that one sentence's terms, or all, add up to, allowing for chance."""
        return max(
            sum(share for term, share in shares.items() if term in passage) / chance
            for passage, chance in self._passages
        )

    def chance(self, length: int) -> float:
        """Return how readily so many terms match by chance. More words, like more records, do."""
        return math.sqrt(self.statistics.crowding * max(1, length / SENTENCE_TERMS))

    def cue_named(self, document: Document) -> list[str]:
        """Return the terms of a rejected alternative or keyword that the text names in full."""
        return next(filter(self.names, map(str.split, document.cues.split(CUE_BREAK))), [])

    def names(self, cue: list[str]) -> bool:
        """Return whether the text has all these terms, and they are rare enough to count."""
        return self.weights.keys() >= set(cue) and sum(map(self.weights.__getitem__, cue)) >= 0.5

    def as_written(self, wanted: Iterable[str]) -> list[str]:
        """Return the text's own words for some of its terms."""
        return list(dict.fromkeys(self._words.get(term, term) for term in wanted))

    @cached_property
    def _words(self) -> dict[str, str]:
        return spellings(self.text[:4000])

    @cached_property
    def _passages(self) -> list[tuple[set[str], float]]:
        """Return each sentence and the whole text, with how likely it is to match by chance."""
        passages = [*self.sentences, list(chain.from_iterable(self.sentences))]
        return [(set(passage), self.chance(len(passage))) for passage in passages]
