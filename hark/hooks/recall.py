"""At each prompt: what has changed since the brief, and what bears on the prompt.

All of it is worked out here, from the cache. The prompt never leaves this process.
"""

from hark.hooks.context import OUTPUT_LIMIT, Context, fitting
from hark.hooks.relevance import relevant_to

RELEVANT = 3
BEST = 6
ROOM_FOR_REMINDERS = 1_900


def recall(context: Context, *, used: int) -> str:
    cache = context.cached("recall")
    if not cache:
        return ""
    given = context.conversation.read("given")
    since = given.get("position", cache["position"])
    told = set(given.get("revisions", []))
    unseen = [item for item in cache["items"] if item["revision"] not in told]

    changes = [item for item in unseen if item["is_rule"] and item["position"] > since]
    changes += [item for item in cache["withdrawn"] if item["position"] > since]
    changes.sort(key=lambda item: -item["position"])
    news = fitting(changes, OUTPUT_LIMIT // 2 - used)
    # What was told takes its place among the best, or a repeated prompt would bring ever worse.
    best = relevant_to(context.event.text, cache)[:BEST]
    untold = [item for item in best if item in unseen and not context.told_at_an_edit(item)]
    matches = [item for item in untold if item not in news]
    relevant = fitting(matches[:RELEVANT], OUTPUT_LIMIT // 2 - ROOM_FOR_REMINDERS)

    if news or relevant or not given:
        told.update(item["revision"] for item in [*news, *relevant] if "revision" in item)
        # The cache's position was read before its items, which may be newer.
        position = max(since, cache["position"], *(item["position"] for item in changes))
        now_given = given | {"position": position, "revisions": sorted(told)}
        context.conversation.write("given", now_given)
        context.note_told([*news, *relevant], door="prompt")
    lines = ["Hark: these rules have changed since your brief."] if news else []
    lines += [item["line"] for item in news]
    if len(changes) > len(news):
        lines.append(f"So have {len(changes) - len(news)} more; call get_agent_brief.")
    lines += ["Hark: these may bear on this request."] if relevant else []
    return "\n".join([*lines, *(item["line"] for item in relevant)])
