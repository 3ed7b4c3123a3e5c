"""Score how much a rule bears on a task, whose words, unlike a search's, were not chosen."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hark.common.text import scorer, topics
from hark.common.text.everyday import IN_ANY_PROMPT, ROUTINE, SMALL_TALK, in_commit_messages

MAX_WORDS = 40  # of a task's, the weightiest
MAX_CANDIDATES = 30
MAX_ALIKE = 100  # of the terms that begin as one of its words does

# A word weighs more evenly than in a search: several shared words say more than a rare one.
RARITY_POWER = 0.43
COMMON_WORD_POWER = 0.17
EVERYDAY_WEIGHT = 0.75
SMALL_TALK_WEIGHT = 0.4
OTHER_FORM_WEIGHT = 0.6
MIN_PREFIX_LENGTH = 5  # of a word that another may begin with, as in mongo and mongodb

# A word is prominent in a rule by its occurrences. These places are worth so many more.
OPENING_WORTH = 2.7
OPENING_LENGTH = 1200  # characters of terms, over which that worth falls to about a third
TOPIC_WORTH = 2.1  # of a title that names the word's topic
CUE_WORTH = 1.5  # of a keyword, a rejected alternative or the words on when it applies
SATURATION = 6.5
USUAL_LENGTH = 250  # terms
MIN_LENGTH = 0.25
TITLE_BONUS = 0.25  # for each of a title's words, if the task has them all
CUE_BONUS = 0.1  # likewise, but only if it has all of that cue's

THRESHOLD = 0.62  # the strength at which a rule is told unasked
CLOSE_TO_THE_BEST = 0.69  # a runner-up needs this share of the best score
# Each further word, like each further rule, is another chance of a match by accident.
SENTENCE_TERMS = 8
PASSAGE_POWER = 0.4
TASK_POWER = 0.25
MAX_TERMS_COUNTED = 48
MANY_RECORDS = 100


class Bearing(NamedTuple):
    """How much one document bears on a task."""

    position: int  # among the documents
    covers_a_path: bool
    score: float
    strength: float  # the score, allowing for chance


class _Word(NamedTuple):
    """One of a task's terms."""

    term: str
    weight: float
    forms: list[tuple[str, float]]  # those that documents hold, each with its weight
    topic_names: frozenset[str]


class Task:
    """A task as a query. The statistics must count each of its terms that a document holds."""

    def __init__(self, text: str, statistics: scorer.Statistics) -> None:
        self._statistics = statistics
        self._sentences = [set(sentence) for sentence in scorer.sentences_of(text)]
        self._terms = set[str]().union(*self._sentences)
        alike: dict[str, list[str]] = {term[:MIN_PREFIX_LENGTH]: [] for term in self._terms}
        for term in statistics.frequency:
            if (beginning := term[:MIN_PREFIX_LENGTH]) in alike:
                alike[beginning].append(term)
        self._words: list[_Word] = []
        for term in sorted(self._terms, key=lambda term: (-self._weight(term), term)):
            word = self._word(term, alike[term[:MIN_PREFIX_LENGTH]])
            self._words += [word] if word.forms or word.topic_names else []
            if len(self._words) == MAX_WORDS:
                break

    def _word(self, term: str, alike: list[str]) -> _Word:
        weight = self._weight(term)
        forms = [(term, weight)] if term in self._statistics.frequency else []
        for form in sorted(_other_forms(term, alike) - self._terms):
            forms.append((form, OTHER_FORM_WEIGHT * self._weight(form)))
        return _Word(term, weight, forms, topics.names_for(term))

    def _weight(self, term: str) -> float:
        weight = EVERYDAY_WEIGHT if term in IN_ANY_PROMPT else 1
        weight *= SMALL_TALK_WEIGHT if term in SMALL_TALK else 1
        weight /= (1 + in_commit_messages().get(term, 0)) ** COMMON_WORD_POWER
        return float(weight * self._statistics.rarity(term) ** RARITY_POWER)

    def rank(
        self,
        documents: Sequence[Sequence[str]],
        covering: Collection[int] = (),
        *,
        limit: int = MAX_CANDIDATES,
    ) -> list[Bearing]:
        """Score the `limit` likeliest documents. Those `covering` a path come first."""
        passages = [(terms, self._chance(terms)) for terms in [self._terms, *self._sentences]]
        bearings = []
        for position in {*self._likeliest(documents, limit), *covering}:
            shares = self._shares(scorer.Document(*documents[position]))
            strength = max(
                sum(share for term, share in shares.items() if term in passage) / chance
                for passage, chance in passages
            )
            bearings.append(Bearing(position, position in covering, sum(shares.values()), strength))
        return sorted(bearings, key=lambda b: (not b.covers_a_path, -b.score, b.position))

    def _likeliest(self, documents: Sequence[Sequence[str]], limit: int) -> list[int]:
        """Guess by the words that each document holds, wherever and however often."""
        weights = {form: weight for word in self._words for form, weight in word.forms}
        wanted = set(weights)
        names = wanted.union(*(word.topic_names for word in self._words))
        guesses = {}
        for position, (title, cues, text) in enumerate(documents):
            held = wanted.intersection(f"{title} {cues} {text}".split())
            is_named = not names.isdisjoint(title.split())
            if held or is_named:
                guesses[position] = math.fsum(map(weights.__getitem__, held)) + is_named
        return sorted(guesses, key=guesses.__getitem__, reverse=True)[:limit]

    def _shares(self, document: scorer.Document) -> dict[str, float]:
        """Return what each of the task's terms adds to the document's score."""
        whole, text, cues = f" {' '.join(document)} ", f" {document.text} ", f" {document.cues} "
        length = max(text.count(" ") / USUAL_LENGTH, MIN_LENGTH)
        title = set(document.title.split())
        title_bonus = TITLE_BONUS * len(title & self._terms) / max(len(title), 1)
        named = [cue.split() for cue in document.cues.split(scorer.CUE_BREAK)]
        in_a_named_cue = {term for cue in named if self._terms.issuperset(cue) for term in cue}
        shares = {}
        for term, weight, forms, topic_names in self._words:
            worth = 0 if title.isdisjoint(topic_names) else TOPIC_WORTH
            for form, weight_of_form in forms:
                needle = f" {form} "
                if (place := whole.find(needle)) >= 0:
                    # A rule opens with its subject, and then goes into detail.
                    worth += OPENING_WORTH * math.exp(-place / OPENING_LENGTH)
                    # The text repeats the cues, and in a short one that would count for too much.
                    is_a_cue = needle in cues
                    count = max(text.count(needle) - is_a_cue, form in title)
                    worth += CUE_WORTH * is_a_cue + count / length
                    weight = weight_of_form
                    break
            if worth:
                bonus = title_bonus if term in title else CUE_BONUS * (term in in_a_named_cue)
                shares[term] = weight * (worth / (worth + SATURATION) + bonus)
        return shares

    def _chance(self, passage: set[str]) -> float:
        """Return how readily one of the task's sentences, or all of it, matches by accident."""
        records = self._statistics.records
        in_all = min(len(self._terms), MAX_TERMS_COUNTED) / SENTENCE_TERMS
        wordiness = max(1, in_all) ** (TASK_POWER * min(1, records / MANY_RECORDS))
        length = max(1, len(passage) / SENTENCE_TERMS) ** PASSAGE_POWER
        return float(math.sqrt(self._statistics.crowding) * wordiness * length)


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


def _other_forms(word: str, alike: list[str]) -> set[str]:
    if len(word) < MIN_PREFIX_LENGTH or word in IN_ANY_PROMPT:
        return set()
    return {term for term in alike[:MAX_ALIKE] if term.startswith(word) or word.startswith(term)}
