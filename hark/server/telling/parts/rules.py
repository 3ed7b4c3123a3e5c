"""The rules of a brief: which are named, which are told, and which no longer hold."""

from dataclasses import replace
from typing import Any

from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.records.brief_groups import RULE
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Record
from hark.server.records.reading.lines import record_line
from hark.server.telling.budget import BriefItem, Part, Section
from hark.server.telling.loader import RecordLoader
from hark.server.telling.request import Sizes
from hark.server.telling.wording import Wording, summary_json, wording_of
from hark.server.work.sessions.receipts import Telling

FEW_RULES = 8  # with no more than this, each comes with its reason
TOLD_BEFORE_PINNED = 3  # so many of the task's rules are told before the other pinned ones are


def rules_part(loader: RecordLoader) -> Part:
    """The budget goes first on the leading rules' titles, then on telling them, then on more."""
    sizes = loader.sizes
    in_files = loader.in_instruction_files  # the agent has read these already
    known = {loaded.record_id for loaded in in_files if loaded.still_holds and not loaded.pinned}
    newest, total = loader.newest_with_shared(RULE, sizes.rules + len(known))
    newest = [rule for rule in newest if rule.pk not in known]
    total -= len(known)
    pinned = [rule for rule in newest if rule.pinned]

    relevant = loader.relevant_to_task(BRIEFED_RULES, sizes.rules_for_a_task, besides=known)
    if relevant:
        preferred = relevant
        named_count = min(len(pinned) + sizes.rules_for_a_task, sizes.rules)
        close = loader.close_to_task(BRIEFED_RULES)
        told_count = sum(rule.pk in close and not rule.pinned for rule in relevant)
        told_count = min(max(told_count, sizes.told // 3), sizes.told)
    else:
        preferred = loader.likely_needed(sizes.told, besides=known) if total > 1 else []
        named_count = sizes.rules
        told_count = sizes.told
    # Where not all pinned rules fit, those that bear on the task must be among the ones that do.
    first = [rule for rule in preferred if rule.pinned]
    named = list(dict.fromkeys([*first, *pinned, *preferred, *newest]))[:named_count]
    are_few = total <= FEW_RULES and loader.request.mode != "qa"
    leading = named if are_few else named[: len(pinned) + told_count]
    by_need = dict.fromkeys([*first, *relevant[:TOLD_BEFORE_PINNED], *leading])
    to_tell = [rule for rule in by_need if rule in leading]
    to_explain = to_tell if are_few else to_tell[: sizes.reasons]

    titles = {rule: _title_item(rule, sizes, rank) for rank, rule in enumerate(named)}
    told = {rule: _longer(titles[rule], rule, wording_of(rule)) for rule in to_tell}
    explained = [
        _longer(told[rule], rule, wording_of(rule, reason=sizes.reason, with_text=True))
        for rule in to_explain
    ]
    title_items = list(titles.values())
    items = [*title_items[: len(leading)], *told.values(), *explained, *title_items[len(leading) :]]
    return Part("rules", items, share=58, total=total, read_with="context_list")


def _title_item(rule: Record, sizes: Sizes, rank: int) -> BriefItem:
    revision = rule.revision
    title = cut_at_a_word(revision.title, sizes.title)
    has_more = revision.body or revision.rationale or revision.directive not in ("", title)
    return BriefItem(
        Section.RULES,
        _headline(rule, title),
        {rule.spec.brief_field: _json(rule, title)},
        order=(rank,),
        told=Telling.of(rule, in_full=title == revision.title and not has_more),
        ref=rule.ref,
    )


def _longer(shorter: BriefItem, rule: Record, wording: Wording) -> BriefItem:
    line = "\n".join([_headline(rule, wording.title), *wording.lines()])
    lists = {rule.spec.brief_field: _json(rule, wording.title) | wording.json()}
    return replace(shorter, line=line, json_lists=lists, told=Telling.of(rule), replaces=shorter)


def _headline(rule: Record, title: str) -> str:
    prefix = "" if rule.kind == "decision" else f"{rule.spec.noun.capitalize()}: "
    marks = ["workspace rule"] * rule.is_workspace_wide + ["pinned"] * rule.pinned
    return record_line(rule, prefix + title) + (f" ({', '.join(marks)})" if marks else "")


def _json(rule: Record, title: str) -> dict[str, Any]:
    identity: dict[str, Any] = {"id": str(rule.pk)} if rule.kind == "decision" else {}
    identity |= {"workspace_wide": True} if rule.is_workspace_wide else {}
    return identity | summary_json(rule, title) | ({"pinned": True} if rule.pinned else {})


def outdated_part(loader: RecordLoader) -> Part:
    """Name the conventions that no longer hold, and the files that the agent loads them from."""
    in_files = loader.in_instruction_files
    paths = {loaded.record_id: loaded.path for loaded in in_files if not loaded.still_holds}
    items = []
    if paths:
        records = Record.objects.filter(pk__in=paths).order_by("-changed_position")
        records = records.select_related("statement__revision", "superseded_by")
        limit = max(loader.sizes.listed, 2)
        items = [_outdated_item(record, paths[record.pk]) for record in records[:limit]]
    return Part("outdated instructions", items, share=12, total=len(paths))


def _outdated_item(record: Record, path: str) -> BriefItem:
    fate = "revised" if record.is_in_force else record.fate
    file = cut_at_a_word(path, 80)
    title = cut_at_a_word(record.statement.revision.title, 60)
    value = {"ref": record.ref, "file": file, "still_states": title, "since": fate}
    value["acceptance"] = record.acceptance
    line = f"- {inline(file)} still states {record.ref} {quoted(title)}, which was {fate}."
    return BriefItem(Section.OUTDATED, line, {"outdated": value})
