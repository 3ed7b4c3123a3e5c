"""At each prompt: what has changed since the brief, and what bears on the prompt.

All of it is worked out here, from the cache. The prompt never leaves this process.
"""

from typing import Any

from hark.hooks.context import OUTPUT_LIMIT, Context, fitting
from hark.text import scorer
from hark.text.words import terms

RELEVANT = 3
PROMPT_READ = 4000
QUERY_TERMS = 24
CANDIDATES = 60


def recall(context: Context) -> str:
    cache = context.store.read("recall")
    if not cache:
        return ""
    given = context.conversation.read("given")
    since = given.get("position", cache["position"])
    told = set(given.get("revisions", []))
    unseen = [item for item in cache["items"] if item["revision"] not in told]

    changes = [item for item in unseen if item["is_rule"] and item["position"] > since]
    changes += [item for item in cache["withdrawn"] if item["position"] > since]
    changes.sort(key=lambda item: -item["position"])
    news = fitting(changes, OUTPUT_LIMIT // 2)
    matches = [item for item in _relevant_to(context.event.text, unseen, cache) if item not in news]
    relevant = fitting(matches[:RELEVANT], OUTPUT_LIMIT // 2 - 400)

    if news or relevant or not given:
        told.update(item["revision"] for item in [*news, *relevant] if "revision" in item)
        now_given = {"position": max(since, cache["position"]), "revisions": sorted(told)}
        context.conversation.write("given", now_given)
        context.note_told([*news, *relevant], door="prompt")
    lines = ["Hark: these rules have changed since your brief."] if news else []
    lines += [item["line"] for item in news]
    if len(changes) > len(news):
        lines.append(f"So have {len(changes) - len(news)} more; call get_agent_brief.")
    lines += ["Hark: these may bear on this request."] if relevant else []
    return "\n".join([*lines, *(item["line"] for item in relevant)])


def _relevant_to(
    prompt: str, items: list[dict[str, Any]], cache: dict[str, Any]
) -> list[dict[str, Any]]:
    statistics = scorer.Statistics(cache["records"], cache["average_length"], cache["frequency"])
    text = prompt[:PROMPT_READ]
    # The cache counts only terms that several records hold; any other is as rare as can be.
    rarest = sorted(set(terms(text)), key=lambda term: (-statistics.weight(term), term))
    texts = [f" {' '.join(item['terms'])} " for item in items]
    everything = "".join(texts)
    present = [term for term in rarest if f" {term} " in everything][:QUERY_TERMS]
    query = scorer.Query(text, statistics, present)
    shared = [0.0] * len(items)
    for term, weight in query.weights.items():
        word = f" {term} "
        for index in [index for index, each in enumerate(texts) if word in each]:
            shared[index] += weight
    scored = []
    for index in sorted(range(len(items)), key=lambda index: -shared[index])[:CANDIDATES]:
        document = scorer.Document(*items[index]["terms"])
        if shared[index] and query.is_about(document):
            scored.append((-query.score(document), index))
    return [items[index] for _, index in sorted(scored)]
