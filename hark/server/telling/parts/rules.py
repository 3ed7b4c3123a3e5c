"""The rules of a brief: which are named, which are told, and which no longer hold."""

from dataclasses import replace
from typing import Any

from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.records.brief_groups import RULE
from hark.server.records.models import Record
from hark.server.records.reading.lines import record_line
from hark.server.telling.budget import BriefItem, Part, Section, Size, size_of
from hark.server.telling.loader import RecordLoader
from hark.server.telling.request import BriefRequest, Sizes
from hark.server.telling.wording import SOURCE_CHANGED, Wording, summary_json, wording_of
from hark.server.work.sessions.receipts import Telling

FEW_RULES = 8  # with no more than this, each that bears on the task comes with its reason


def rules_part(loader: RecordLoader, room: Size) -> Part:
    """Tell the pinned rules and those that bear on the work. Of the others, tell all or none.

    A sample of them would be noise, and would read as if it were all.
    """
    sizes = loader.sizes
    in_files = loader.in_instruction_files  # the agent has read these already
    known = {loaded.record_id for loaded in in_files if loaded.still_holds and not loaded.pinned}
    total = loader.count_with_shared(RULE) - len(known)
    relevant = loader.relevant_rules(besides=known) if total else []
    pinned = loader.pinned_rules() if total else []
    # Where not all pinned rules fit, those that bear on the task must be among the ones that do.
    leading = list(dict.fromkeys([*(rule for rule in relevant if rule.pinned), *pinned, *relevant]))
    others = []
    if len(leading) < total and (total <= sizes.rules or loader.request.is_full):
        newest = loader.newest_with_shared(RULE, sizes.rules + len(known))
        others = [rule for rule in newest if rule.pk not in known and rule not in leading]

    by_need = list(dict.fromkeys([*relevant[: sizes.reasons], *leading]))
    explained = by_need if total <= FEW_RULES else by_need[: sizes.reasons]
    named = {rule: _title_item(rule, sizes, rank) for rank, rule in enumerate([*leading, *others])}
    named |= {rule: _for_the_task(named[rule]) for rule in relevant}
    told = {rule: _longer(named[rule], rule, wording_of(rule)) for rule in by_need}
    reasons = [_with_reason(told[rule], rule, sizes) for rule in explained]
    items = [*(named[rule] for rule in by_need), *told.values(), *reasons]
    part = Part("rules", items, share=58, total=total, read_with=_call_for_more(loader.request))

    room -= size_of(item for item in part.whole.items if not item.is_standing)
    titles = [named[rule] for rule in others]
    directives = [_longer(named[rule], rule, wording_of(rule)) for rule in others]
    whole = [_with_reason(item, rule, sizes) for item, rule in zip(directives, others, strict=True)]
    fitting = next((form for form in (whole, directives, titles) if size_of(form).fits(room)), [])
    if fitting or not loader.request.is_full:
        items += [replace(item, replaces=None) for item in fitting]
        return replace(part, items=items, essential=len(items))
    return replace(part, items=[*items, *titles, *directives])


def _call_for_more(request: BriefRequest) -> str:
    return "context_list" if request.has_a_task else "get_agent_brief with your task"


def _with_reason(shorter: BriefItem, rule: Record, sizes: Sizes) -> BriefItem:
    return _longer(shorter, rule, wording_of(rule, reason=sizes.reason, with_text=True))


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
        is_standing=rule.pinned,
    )


def _for_the_task(item: BriefItem) -> BriefItem:
    assert item.told is not None
    return replace(item, told=item.told._replace(is_for_the_task=True))


def rule_lines(rule: Record, wording: Wording) -> str:
    return "\n".join([_headline(rule, wording.title), *wording.lines()])


def _longer(shorter: BriefItem, rule: Record, wording: Wording) -> BriefItem:
    assert shorter.told is not None
    told = shorter.told._replace(in_full=True)
    line = rule_lines(rule, wording)
    lists = {rule.spec.brief_field: _json(rule, wording.title) | wording.json()}
    return replace(shorter, line=line, json_lists=lists, told=told, replaces=shorter)


def _headline(rule: Record, title: str) -> str:
    prefix = "" if rule.kind == "decision" else f"{rule.spec.noun.capitalize()}: "
    marks = ["workspace rule"] * rule.is_workspace_wide + ["pinned"] * rule.pinned
    marks += [SOURCE_CHANGED] * rule.source_changed
    return record_line(rule, prefix + title) + (f" ({', '.join(marks)})" if marks else "")


def _json(rule: Record, title: str) -> dict[str, Any]:
    identity: dict[str, Any] = {"id": str(rule.pk)} if rule.kind == "decision" else {}
    identity |= {"workspace_wide": True} if rule.is_workspace_wide else {}
    identity |= {"source_changed": True} if rule.source_changed else {}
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
