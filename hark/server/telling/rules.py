"""The rules of a brief: which are named, which are told, and how."""

from typing import Any

from hark.common.text.sentences import cut_at_a_word
from hark.server.records.brief_groups import RULE
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Record
from hark.server.records.reading.lines import record_line
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.in_force import summary_json
from hark.server.telling.loader import RecordLoader
from hark.server.telling.request import Sizes
from hark.server.telling.wording import Wording, tell
from hark.server.work.sessions.receipts import Telling

SECTION = "Rules"

_FEW_RULES = 8  # with no more than this, each comes with its reason
_BEFORE_PINNED = 3  # so many of the task's rules are told before the other pinned ones are


def rules_part(loader: RecordLoader) -> Part:
    """The budget goes first on the leading rules' titles, then on telling them, then on more."""
    sizes = loader.sizes
    known = {
        each.record_id
        for each in loader.in_instruction_files
        if each.still_holds and not each.pinned
    }
    total = loader.count_with_shared(RULE) - len(known)
    newest = [
        each
        for each in loader.newest_with_shared(RULE, sizes.rules + len(known))
        if each.pk not in known
    ]
    pinned = [rule for rule in newest if rule.pinned]
    relevant = loader.relevant_to_task(BRIEFED_RULES, sizes.rules_for_a_task, besides=known)
    if relevant:
        preferred = relevant
        most = min(len(pinned) + sizes.rules_for_a_task, sizes.rules)
        close = loader.close_to_task(BRIEFED_RULES)
        told_count = sum(rule.pk in close and not rule.pinned for rule in relevant)
        told_count = min(max(told_count, sizes.told // 3), sizes.told)
    else:
        preferred = loader.likely_needed(sizes.told, besides=known) if total > 1 else []
        most = sizes.rules
        told_count = sizes.told
    # Where not all pinned rules fit, those that bear on the task must be among the ones that do.
    first = [rule for rule in preferred if rule.pinned]
    chosen = list(dict.fromkeys([*first, *pinned, *preferred, *newest]))[:most]
    is_few = total <= _FEW_RULES and loader.request.mode != "qa"
    leading = chosen if is_few else chosen[: len(pinned) + told_count]
    by_need = [*first, *relevant[:_BEFORE_PINNED], *leading]
    to_tell = [rule for rule in dict.fromkeys(by_need) if rule in leading]

    titles = {rule: _title_item(rule, sizes, rank) for rank, rule in enumerate(chosen)}
    told = {rule: _told_item(rule, tell(rule), titles[rule]) for rule in to_tell}
    reasons = [
        _told_item(rule, tell(rule, reason=sizes.reason, with_text=True), told[rule])
        for rule in (to_tell if is_few else to_tell[: sizes.reasons])
    ]
    named = list(titles.values())
    items = [*named[: len(leading)], *told.values(), *reasons, *named[len(leading) :]]
    return Part(name="rules", share=58, items=items, total=total, read_with="context_list")


def _title_item(rule: Record, sizes: Sizes, rank: int) -> Item:
    title = cut_at_a_word(rule.revision.title, sizes.title)
    revision = rule.revision
    has_more = revision.body or revision.rationale or revision.directive not in ("", title)
    return Item(
        section=SECTION,
        line=_headline(rule, title),
        json_values=[JsonValue(rule.spec.brief_field, _json(rule, title))],
        order=(rank,),
        told=Telling.of(rule, in_full=title == revision.title and not has_more),
        ref=rule.ref,
    )


def _told_item(rule: Record, told: Wording, shorter: Item) -> Item:
    return Item(
        section=SECTION,
        line="\n".join([_headline(rule, told.title), *told.lines()]),
        json_values=[JsonValue(rule.spec.brief_field, _json(rule, told.title) | told.json())],
        order=shorter.order,
        told=Telling.of(rule),
        ref=rule.ref,
        replaces=shorter,
    )


def _headline(rule: Record, title: str) -> str:
    prefix = "" if rule.kind == "decision" else f"{rule.spec.noun.capitalize()}: "
    marks = ["workspace rule"] * rule.is_workspace_wide + ["pinned"] * rule.pinned
    return record_line(rule, prefix + title) + (f" ({', '.join(marks)})" if marks else "")


def _json(rule: Record, title: str) -> dict[str, Any]:
    identity: dict[str, Any] = {"id": str(rule.pk)} if rule.kind == "decision" else {}
    identity |= {"workspace_wide": True} if rule.is_workspace_wide else {}
    return identity | summary_json(rule, title) | ({"pinned": True} if rule.pinned else {})
