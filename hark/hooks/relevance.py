"""Which rules bear on a prompt. Most prompts need none, and must get none."""

from typing import Any

from hark.text import globs, scorer
from hark.text.everyday import ROUTINE
from hark.text.relevance import Task
from hark.text.words import terms

PROMPT_READ = 4000
CANDIDATES = 60
THRESHOLD = 0.78  # more than any one word in a rule's text can give
RUNNER_UP = 0.45  # once one rule has shown that the prompt is about something decided


def relevant_to(prompt: str, cache: dict[str, Any]) -> list[dict[str, Any]]:
    """Best first: the rules that cover a file which it names, then those that share its words."""
    text = prompt[:PROMPT_READ]
    words = set(terms(text))
    if words <= ROUTINE:
        return []
    items: list[dict[str, Any]] = cache["items"]
    paths = globs.paths_in(text)
    covering = [
        index
        for index, item in enumerate(items)
        if any(globs.covers(pattern, path) for path in paths for pattern in item["guards"])
    ][:CANDIDATES]
    # The cache counts only terms that several records hold; any other is as rare as can be.
    statistics = scorer.Statistics(cache["records"], cache["average_length"], cache["frequency"])
    texts = [f" {' '.join(item['terms'])} " for item in items]
    task = Task(text, words, statistics, "".join(texts))
    shares = {
        index: task.shares(scorer.Document(*items[index]["terms"]))
        for index in {*_sharing_most(task, texts), *covering}
    }
    is_on_a_topic = any(task.reaches(each, THRESHOLD) for each in shares.values())
    scored = [
        (index not in covering, -sum(each.values()), index)
        for index, each in shares.items()
        if index in covering or (is_on_a_topic and task.reaches(each, RUNNER_UP))
    ]
    return [items[index] for *_, index in sorted(scored)]


def _sharing_most(task: Task, texts: list[str]) -> list[int]:
    shared = dict[int, float]()
    for term, weight in task.weights.items():
        word = f" {term} "
        for index in [index for index, each in enumerate(texts) if word in each]:
            shared[index] = shared.get(index, 0) + weight
    return sorted(shared, key=lambda index: (-shared[index], index))[:CANDIDATES]
