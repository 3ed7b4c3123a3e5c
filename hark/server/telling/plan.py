"""The plan in a brief: what is open, and apart from that what is reported done."""

from itertools import chain, zip_longest
from typing import Any

from django.db.models import QuerySet

from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.core.fast import Param, compiled_query
from hark.server.records import brief_groups
from hark.server.records.kinds import PLAN_LISTS
from hark.server.records.models import Record
from hark.server.records.reading.lines import record_line, whole_text
from hark.server.records.reading.present import label
from hark.server.records.reading.steps import Report, reports_on
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.loader import RecordLoader, narrow
from hark.server.telling.request import Sizes
from hark.server.work.sessions.receipts import Telling

SECTION = "Plan"
REPORTED = "Reported done, and not yet confirmed by a person"


def plan_part(loader: RecordLoader) -> Part:
    sizes = loader.sizes
    kinds = ["phase", "summary", *PLAN_LISTS]
    lists = [loader.newest(kind, sizes.listed * 2) for kind in kinds]
    total = loader.count(*kinds)
    # The lists take turns, so that many next steps cannot hide a blocker.
    interleaved = [each for each in chain(*zip_longest(*lists)) if each]
    items = [_plan_item(each, sizes, (kinds.index(each.kind), each.number)) for each in interleaved]
    return Part(name="plan items", share=12, items=items, total=total, read_with="context_list")


def _plan_item(record: Record, sizes: Sizes, order: tuple[int, int]) -> Item:
    place = f"build_state.{record.spec.plan_field}"
    if record.spec.only_one:
        text = cut_at_a_word(whole_text(record.revision), sizes.line * 3 // 2)
        json_values = [
            JsonValue(place, text, False),
            JsonValue(f"{place}_acceptance", record.acceptance, False),
        ]
    else:
        text = cut_at_a_word(record.revision.title, sizes.line)
        json_values = [JsonValue(place, _json(record, text))]
    line = record_line(record, f"{record.spec.noun.capitalize()}: {text}")
    return Item(
        section=SECTION,
        line=line,
        json_values=json_values,
        order=order,
        told=Telling.of(record),
    )


def reported_part(loader: RecordLoader) -> Part:
    """Blockers come first, and are always there: an agent's word alone hides none."""
    total = loader.count(brief_groups.REPORTED, unreviewed=True)
    limit = loader.sizes.listed * 2
    with_unreviewed = loader.project.shows_unreviewed
    records = _reported(limit, with_unreviewed, project=loader.project.pk) if total else []
    reports = reports_on(records)
    return Part(
        name="items reported done",
        share=5,
        items=[_reported_item(each, reports[each.pk], loader.sizes) for each in records],
        total=total,
        read_with="list_candidates",
        essential=sum(each.kind == "blocker" for each in records[: loader.sizes.listed]),
    )


@compiled_query
def _reported(limit: int, with_unreviewed: bool, project: Param) -> QuerySet[Record]:
    visible = Record.objects.briefed(unreviewed=with_unreviewed)
    records = visible.filter(project=project, brief_group=brief_groups.REPORTED)
    return narrow(records.order_by("kind", "-pending__created_at", "-number"))[:limit]


def _reported_item(record: Record, report: Report, sizes: Sizes) -> Item:
    title = cut_at_a_word(record.revision.title, sizes.title)
    by = cut_at_a_word(report.by, 40)
    value = _json(record, title) | {"reported_done": True, "reported_by": by}
    facts = f"says {inline(by)}"
    if report.evidence:
        value["evidence"] = report.evidence[:1]
        facts += f"; {inline(report.evidence[0])}, {'merged' if report.is_merged else 'unmerged'}"
    text = inline(title) if record.was_approved else quoted(title)
    return Item(
        section=REPORTED,
        line=f"- [{label(record)}] {record.ref} Done ({facts}): {text}",
        json_values=[JsonValue(f"build_state.{record.spec.plan_field}", value)],
        told=Telling.of(record),
    )


def _json(record: Record, title: str) -> dict[str, Any]:
    return {"ref": record.ref, "title": title, "acceptance": record.acceptance}
