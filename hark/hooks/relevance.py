"""Which rules bear on a prompt. Most prompts need none, and must get none."""

from typing import Any

from hark.text import globs, scorer
from hark.text.everyday import IN_ANY_PROMPT, ROUTINE
from hark.text.words import terms

PROMPT_READ = 4000
QUERY_TERMS = 24
CANDIDATES = 60
THRESHOLD = 0.72  # more than any one word in a rule's text can give
NAMED_BONUS = 0.2


class _PromptStatistics(scorer.Statistics):
    def weight(self, term: str) -> float:
        """Flatter than in a search: several shared words are a better sign than one rare one."""
        return float(self.rarity(term) ** 0.5 * (0.5 if term in IN_ANY_PROMPT else 1))


def relevant_to(
    prompt: str, items: list[dict[str, Any]], cache: dict[str, Any]
) -> list[dict[str, Any]]:
    """Best first: the rules that cover a file which it names, then those that share its words."""
    text = prompt[:PROMPT_READ]
    words = set(terms(text))
    if words <= ROUTINE:
        return []
    paths = globs.paths_in(text)
    covering = [
        index
        for index, item in enumerate(items)
        if any(globs.covers(pattern, path) for path in paths for pattern in item["guards"])
    ]
    statistics = _PromptStatistics(cache["records"], cache["average_length"], cache["frequency"])
    texts = [f" {' '.join(item['terms'])} " for item in items]
    everything = "".join(texts)
    # The cache counts only terms that several records hold; any other is as rare as can be.
    rarest = sorted(words, key=lambda term: (-statistics.weight(term), term))
    present = [term for term in rarest if f" {term} " in everything][:QUERY_TERMS]
    query = scorer.Query(text, statistics, present)
    scored = []
    for index in {*_sharing_most(query, texts), *covering[:CANDIDATES]}:
        shares = _shares(query, scorer.Document(*items[index]["terms"]))
        if index in covering or query.reaches(shares, THRESHOLD):
            scored.append((index not in covering, -sum(shares.values()), index))
    return [items[index] for *_, index in sorted(scored)]


def _sharing_most(query: scorer.Query, texts: list[str]) -> list[int]:
    shared = dict[int, float]()
    for term, weight in query.weights.items():
        word = f" {term} "
        for index in [index for index, each in enumerate(texts) if word in each]:
            shared[index] = shared.get(index, 0) + weight
    return sorted(shared, key=lambda index: (-shared[index], index))[:CANDIDATES]


def _shares(query: scorer.Query, document: scorer.Document) -> dict[str, float]:
    """A title, keyword or rejected alternative counts for more when the prompt has all of it."""
    shares = query.shares(document)
    names = map(str.split, [document.title, *document.cues.split(scorer.CUE_BREAK)])
    named = [set(name) for name in names if shares.keys() >= set(name)]
    for term in max(named, key=len, default=()):
        shares[term] += NAMED_BONUS * query.weights[term]
    return shares
