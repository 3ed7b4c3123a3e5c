"""Choose what to tell an agent that has not asked. The server and the hooks both call `select`.

It is a pure function of the items, the moment, and what the conversation has been told.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from hark.common.text import globs

MAX_NEWS_LINES = 5  # beside a tool's result: of verdicts, and again of rules
MAX_RELEVANT = 3
MAX_MENTIONS = 3
MAX_WARNINGS = 2
MAX_PROPOSALS = 2
RANKS_CONSIDERED = 6
MAX_CHARACTERS = 1_000  # at a prompt or a file
MAX_IN_A_REFUSAL = 7_500  # or an edit would be refused again, for the rules that were left out
ROOM_FOR_A_HEADING = 85


class Item(TypedDict):
    """An item is something that an agent can be told. A mention names a feature, note or skill."""

    kind: Literal["rule", "attempt", "withdrawal", "verdict", "warning", "mention", "proposal"]
    ref: str
    key: str  # its revision's id, with any suffix that says what about it is told
    line: str
    position: NotRequired[int]  # in the ledger, of a rule's last change
    began: NotRequired[int]  # of a withdrawn rule, the position at which it came into force
    terms: NotRequired[list[str]]  # of a rule or attempt, three strings: title, cues and text
    paths: NotRequired[list[str]]
    guards: NotRequired[bool]  # an edit of its paths is refused once, unless it has been told
    checks: NotRequired[list[dict[str, Any]]]
    repos: NotRequired[list[str]]  # the keys of the only ones that it holds in
    due_to: NotRequired[list[str]]  # of a verdict, the harnesses that have yet to hear it


class Moment(NamedTuple):
    name: Literal["result", "prompt", "edit", "file"]  # at "edit" the tool can still be stopped
    since: int = 0  # the ledger position up to which the conversation has had its news
    briefed_at: int = 0  # the position of its last brief, which may be newer than the items
    text: str = ""  # the prompt
    paths: Sequence[str] = ()  # the files at hand
    cited: Sequence[str] = ()  # the refs that those files cite
    statistics: Mapping[str, Any] = {}  # the project's word counts


class Group(NamedTuple):
    """A group holds the items that are told for one reason."""

    reason: str
    items: list[Item]
    left_out: int = 0


# For each subject, the key that a conversation was last told of it
Told = Mapping[str, str]


def subject_of(item: Item) -> str:
    """Return what the item is about. A record's texts and its withdrawal have the same subject."""
    return item["key"] if ":" in item["key"] and item["kind"] != "withdrawal" else item["ref"]


def select(items: Sequence[Item], moment: Moment, told: Told) -> list[Group]:
    untold = [item for item in items if told.get(subject_of(item)) != item["key"]]
    match moment.name:
        case "result":
            groups = [
                Group(reason, news[:MAX_NEWS_LINES], len(news[MAX_NEWS_LINES:]))
                for reason, news in _news_by_reason(untold, moment, told).items()
            ]
        case "prompt":
            news = _news_by_reason(untold, moment, told)
            relevant = _relevant_to_the_prompt(items, moment, untold)
            groups = _within(MAX_CHARACTERS, news | relevant, first=relevant["relevant"][:1])
        case "edit":
            guards = covering([rule for rule in untold if "guards" in rule], moment.paths)
            groups = _within(MAX_IN_A_REFUSAL, {"guards": guards})
        case "file":
            groups = _within(MAX_CHARACTERS, _about_the_files(untold, moment))
    return [group for group in groups if group.items or group.left_out]


def _within(room: int, by_reason: dict[str, list[Item]], first: Sequence[Item] = ()) -> list[Group]:
    """Keep what fits, and one item in any case. Room is set aside for those that come `first`.

    Rules are fitted without their reasons, which then get what room is left.
    """
    room -= sum(_size(item) + ROOM_FOR_A_HEADING for item in first)
    groups = []
    chosen = set[str]()
    for reason, items in by_reason.items():
        candidates = [item for item in items if subject_of(item) not in chosen]
        kept: list[Item] = []
        for item in candidates:
            size = 0 if item in first else _size(item) + (0 if kept else ROOM_FOR_A_HEADING)
            if item in first or size <= room or not (chosen or first):
                kept.append(item)
                chosen.add(subject_of(item))
                room -= size
        groups.append(Group(reason, kept, len(candidates) - len(kept)))
    for group in groups:
        for index, item in enumerate(group.items):
            short = without_reason(item)
            if len(item["line"]) - len(short) <= room:
                room -= len(item["line"]) - len(short)
            else:
                group.items[index] = item | {"line": short}
    return groups


def _size(item: Item) -> int:
    return len(without_reason(item)) + 1


def without_reason(item: Item) -> str:
    return item["line"].partition("\n  Why: ")[0] if item["kind"] == "rule" else item["line"]


def _news_by_reason(untold: list[Item], moment: Moment, told: Told) -> dict[str, list[Item]]:
    """Return the verdicts and the changed rules. A rule that came and went unseen is no news."""
    changes = [
        item
        for item in _of_kind(untold, "rule", "withdrawal")
        if item.get("began", 0) <= moment.since < item["position"]
        or (item["ref"] in told and moment.briefed_at < item["position"])
    ]
    # What the conversation knows in an older form comes first.
    changes.sort(key=lambda item: (item["ref"] not in told, -item["position"]))
    return {"verdicts": _of_kind(untold, "verdict"), "changes": changes}


def _relevant_to_the_prompt(
    items: Sequence[Item], moment: Moment, untold: list[Item]
) -> dict[str, list[Item]]:
    from hark.common.text import mentions
    from hark.common.text.words import terms

    text = moment.text[: mentions.MAX_TASK_LENGTH]
    words = set(terms(text))
    paths = globs.paths_in(text)
    untold_keys = {item["key"] for item in untold}

    # What was told takes its place among the best, or a repeated prompt would bring ever worse.
    rules = _best_rules(_of_kind(items, "rule", "attempt"), text, words, moment)
    relevant = [rule for rule in rules if rule["key"] in untold_keys][:MAX_RELEVANT]

    refs = mentions.refs_in(text)
    named = [
        item
        for item in _of_kind(items, "mention")
        if item["ref"] not in (rule["ref"] for rule in relevant)
        if item["ref"] in refs or mentions.names(words, item["terms"]) or _covers(item, paths)
    ]
    warnings = _of_kind(items, "warning")
    bearing = mentions.bearing_on(words, [warning["terms"] for warning in warnings])
    warnings = [warnings[index] for index in bearing[:MAX_WARNINGS]]
    proposals = proposals_bearing_on(_of_kind(items, "proposal"), words, paths)
    return {
        "relevant": relevant,
        "proposals": [item for item in proposals if item["key"] in untold_keys],
        "warnings": [item for item in warnings if item["key"] in untold_keys],
        "mentions": [item for item in named[:MAX_MENTIONS] if item["key"] in untold_keys],
    }


def proposals_bearing_on(
    proposals: list[Item], words: set[str], paths: Sequence[str]
) -> list[Item]:
    """Return the few of a person's own proposed rules that cover a path or share a topic."""
    from hark.common.text import mentions

    by_topic = mentions.bearing_on(words, [proposal["terms"] for proposal in proposals])
    bearing = [*covering(proposals, paths), *(proposals[index] for index in by_topic)]
    return list({item["key"]: item for item in bearing}.values())[:MAX_PROPOSALS]


def _best_rules(rules: list[Item], text: str, words: set[str], moment: Moment) -> list[Item]:
    from hark.common.text import relevance, scorer

    if not rules or relevance.is_routine(words):
        return []
    paths = globs.paths_in(text)
    covering = [index for index, rule in enumerate(rules) if paths and _covers(rule, paths)]
    documents = [rule["terms"] for rule in rules]
    task = relevance.Task(text, scorer.Statistics(**moment.statistics))
    ranked = task.rank(documents, covering[: relevance.MAX_CANDIDATES])
    return [rules[index] for index in relevance.worth_telling(ranked)[:RANKS_CONSIDERED]]


def _about_the_files(untold: list[Item], moment: Moment) -> dict[str, list[Item]]:
    rules = _of_kind(untold, "rule", "attempt")
    return {
        "cited": [rule for rule in rules if rule["ref"] in moment.cited],
        "covering": [rule for rule in rules if _holds_in(rule, moment.paths)],
        "proposals": covering(_of_kind(untold, "proposal"), moment.paths)[:MAX_PROPOSALS],
        "mentions": covering(_of_kind(untold, "mention"), moment.paths)[:MAX_MENTIONS],
    }


def _of_kind(items: Iterable[Item], *kinds: str) -> list[Item]:
    return [item for item in items if item["kind"] in kinds]


def covering(items: list[Item], paths: Sequence[str]) -> list[Item]:
    return [item for item in items if _covers(item, paths)]


def _covers(item: Item, paths: Sequence[str]) -> bool:
    return any(globs.covers(glob, path) for path in paths for glob in item.get("paths", ()))


def _holds_in(rule: Item, paths: Sequence[str]) -> bool:
    """Return whether the rule or its checks cover a path. A check of every file does not count."""
    checked = {glob for check in rule.get("checks", ()) for glob in check["paths"]}
    scope = {*rule.get("paths", ()), *(checked - {globs.EVERYTHING})}
    return any(globs.covers(glob, path) for glob in scope for path in paths)
