"""The one ranking of records against a text: BM25, with headings weighted above bodies."""

import math
from collections import Counter
from collections.abc import Mapping, Set
from typing import NamedTuple

HEADING_WEIGHT = 4
SATURATION = 1.2
LENGTH_PENALTY = 0.6

# Word rarity is judged as if a project had this many more records: in a project of three,
# being in one record of three would otherwise make a word look common.
ASSUMED_RECORDS = 20
TOPIC_THRESHOLD = 1.5


class Document(NamedTuple):
    """A record as space-separated terms."""

    title: str
    cues: str  # keywords, area and rejected alternatives: as telling as the title
    text: str


class Statistics(NamedTuple):
    """One project's word counts. `frequency` need only cover the query's terms."""

    records: int
    average_length: float
    frequency: Mapping[str, int]

    def rarity(self, term: str) -> float:
        """From near 0 for a word in every record, to 1 for a word in just one."""
        records = self.records + ASSUMED_RECORDS
        return math.log(records / (self.frequency.get(term, 1) + 0.5)) / math.log(records / 1.5)


def score(query: Set[str], document: Document, statistics: Statistics) -> float:
    """Sum, over the shared terms, rarity times prominence. Each term adds less than 1."""
    heading, text = f"{document.title} {document.cues}".split(), document.text.split()
    in_heading = Counter(filter(query.__contains__, heading))
    in_text = Counter(filter(query.__contains__, text))
    length = 1 - LENGTH_PENALTY + LENGTH_PENALTY * len(text) / max(statistics.average_length, 1)
    total = 0.0
    for term in sorted(in_heading.keys() | in_text.keys()):  # sorted: float sums depend on order
        weight = HEADING_WEIGHT * in_heading[term] + in_text[term] / max(length, 1)
        total += statistics.rarity(term) * weight / (weight + SATURATION)
    return total


def shares_topic(query: Set[str], document: Document, statistics: Statistics) -> bool:
    """Whether the text is about what the document is about. It cannot tell if they agree."""
    title = set(document.title.split())
    named = sum(statistics.rarity(term) for term in sorted(title & query))
    if title and named >= max(0.5, len(title) * 0.45):
        return True
    if any(statistics.rarity(term) > 0.85 for term in query & set(document.cues.split())):
        return True
    return score(query, document, statistics) >= TOPIC_THRESHOLD
