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
RANKS_CONSIDERED = 6
MAX_CHARS = {"verdicts": 1_500, "changes": 2_750, "relevant": 2_350, "guards": 8_000, "file": 2_800}


class Item(TypedDict):
    """An item is something that an agent can be told. A mention names a feature, note or skill."""

    kind: Literal["rule", "attempt", "withdrawal", "verdict", "warning", "mention"]
    ref: str
    key: str  # its revision's id, with any suffix that says what about it is told
    line: str
    position: NotRequired[int]  # in the ledger, of a rule's last change
    began: NotRequired[int]  # of a withdrawn rule, the position at which it came into force
    terms: NotRequired[list[str]]  # of a rule or attempt, three strings: title, cues and text
    paths: NotRequired[list[str]]
    checks: NotRequired[list[dict[str, Any]]]
    repos: NotRequired[list[str]]  # the keys of the only ones that it holds in
    due_to: NotRequired[list[str]]  # of a verdict, the harnesses that have yet to hear it


class Moment(NamedTuple):
    name: Literal["result", "prompt", "edit", "file"]  # at "edit" the tool can still be stopped
    since: int = 0  # the ledger position up to which the conversation has had its news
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
    """Return what the item is about. A rule's text and its withdrawal have the same subject."""
    return item["ref"] if item["kind"] in ("rule", "attempt", "withdrawal") else item["key"]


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
            groups = [_fitting_group(reason, news[reason]) for reason in news]
            groups += _relevant_to_the_prompt(items, moment, untold, groups)
        case "edit":
            unchecked = [rule for rule in _of_kind(untold, "rule") if "checks" not in rule]
            groups = [_fitting_group("guards", _covering(unchecked, moment.paths))]
        case "file":
            groups = _about_the_files(untold, moment)
    return [group for group in groups if group.items]


def fitting(items: list[Item], room: int) -> list[Item]:
    """Return the first items whose lines fit in `room` characters."""
    for count, item in enumerate(items):
        room -= len(item["line"]) + 8
        if room < 0:
            return items[:count]
    return items


def _news_by_reason(untold: list[Item], moment: Moment, told: Told) -> dict[str, list[Item]]:
    """Return the verdicts and the changed rules. A rule that came and went unseen is no news."""
    changes = [
        item
        for item in _of_kind(untold, "rule", "withdrawal")
        if item["position"] > moment.since
        if item.get("began", 0) <= moment.since or item["ref"] in told
    ]
    changes.sort(key=lambda item: -item["position"])
    return {"verdicts": _of_kind(untold, "verdict"), "changes": changes}


def _relevant_to_the_prompt(
    items: Sequence[Item], moment: Moment, untold: list[Item], news: list[Group]
) -> list[Group]:
    from hark.common.text import mentions, relevance
    from hark.common.text.words import terms

    text = moment.text[: mentions.MAX_TASK_LENGTH]
    words = set(terms(text))
    paths = globs.paths_in(text)
    chosen_refs = {item["ref"] for group in news for item in group.items}
    untold_keys = {item["key"] for item in untold if item["ref"] not in chosen_refs}

    rules = _of_kind(items, "rule", "attempt")
    covering = [index for index, rule in enumerate(rules) if _covers(rule, paths)]
    documents = [rule["terms"] for rule in rules]
    ranked = relevance.for_a_prompt(text, words, documents, covering, moment.statistics)
    # What was told takes its place among the best, or a repeated prompt would bring ever worse.
    best = [rules[index] for index in ranked[:RANKS_CONSIDERED]]
    relevant = [rule for rule in best if rule["key"] in untold_keys][:MAX_RELEVANT]
    relevant = fitting(relevant, MAX_CHARS["relevant"])
    chosen_refs.update(rule["ref"] for rule in relevant)

    prompt_refs = {word.strip(".,:;()") for word in text.upper().split()}
    named = [
        item
        for item in _of_kind(items, "mention")
        if item["ref"] in prompt_refs
        or mentions.names(words, item["terms"])
        or _covers(item, paths)
    ]
    warnings = _of_kind(items, "warning")
    bearing = mentions.bearing_on(words, [warning["terms"] for warning in warnings])
    warnings = [warnings[index] for index in bearing[:MAX_WARNINGS]]

    groups = [Group("relevant", relevant)]
    for reason, matches in [("mentions", named[:MAX_MENTIONS]), ("warnings", warnings)]:
        new = [item for item in matches if item["key"] in untold_keys]
        groups.append(Group(reason, [item for item in new if item["ref"] not in chosen_refs]))
    return groups


def _about_the_files(untold: list[Item], moment: Moment) -> list[Group]:
    cited = [item for item in _of_kind(untold, "rule", "attempt") if item["ref"] in moment.cited]
    checked = [
        rule
        for rule in untold
        if "checks" in rule
        and rule["ref"] not in moment.cited
        and _checks_cover(rule, moment.paths)
    ]
    named = _covering(_of_kind(untold, "mention"), moment.paths)
    return [
        Group("cited", fitting(cited, MAX_CHARS["file"])),
        Group("checked", fitting(checked, MAX_CHARS["file"])),
        Group("mentions", named[:MAX_MENTIONS]),
    ]


def _fitting_group(reason: str, items: list[Item]) -> Group:
    kept = fitting(items, MAX_CHARS[reason])
    return Group(reason, kept, len(items) - len(kept))


def _of_kind(items: Iterable[Item], *kinds: str) -> list[Item]:
    return [item for item in items if item["kind"] in kinds]


def _covering(items: list[Item], paths: Sequence[str]) -> list[Item]:
    return [item for item in items if _covers(item, paths)]


def _covers(item: Item, paths: Sequence[str]) -> bool:
    return any(globs.covers(glob, path) for path in paths for glob in item.get("paths", ()))


def _checks_cover(rule: Item, paths: Sequence[str]) -> bool:
    """Return whether the rule or its checks cover a path. A check of every file does not count."""
    scope = {*rule.get("paths", ()), *(glob for check in rule["checks"] for glob in check["paths"])}
    return any(globs.covers(glob, path) for glob in scope - {globs.EVERYTHING} for path in paths)
