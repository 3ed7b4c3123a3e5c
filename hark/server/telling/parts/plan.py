"""The plan in a brief: what is open, and apart from that what is reported done."""

from typing import Any

from django.db.models import QuerySet

from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.core.fast import Param, compiled_query
from hark.server.records.brief_groups import REPORTED
from hark.server.records.kinds import PLAN_LISTS
from hark.server.records.models import Record
from hark.server.records.reading.lines import record_line, whole_text
from hark.server.records.reading.present import label
from hark.server.records.reading.steps import Report, reports_on
from hark.server.telling.budget import BriefItem, Part, Section, interleave
from hark.server.telling.loader import RecordLoader, narrow
from hark.server.telling.request import Sizes
from hark.server.work.sessions.receipts import Telling

_KINDS = ["phase", "summary", *PLAN_LISTS]


def plan_part(loader: RecordLoader) -> Part:
    """The lists take turns, so that many next steps cannot hide a blocker."""
    lists = [loader.newest(kind, loader.sizes.listed * 2) for kind in _KINDS]
    items = [_plan_item(record, loader.sizes) for record in interleave(*lists)]
    total = loader.count(*_KINDS)
    return Part("plan items", items, share=12, total=total, read_with="context_list", essential=3)


def _plan_item(record: Record, sizes: Sizes) -> BriefItem:
    path = f"build_state.{record.spec.plan_field}"
    if record.spec.only_one:
        text = cut_at_a_word(whole_text(record.revision), sizes.line * 3 // 2)
        lists, fields = {}, {path: text, f"{path}_acceptance": record.acceptance}
    else:
        text = cut_at_a_word(record.revision.title, sizes.line)
        lists, fields = {path: _json(record, text)}, {}
    line = record_line(record, f"{record.spec.noun.capitalize()}: {text}")
    return BriefItem(
        Section.PLAN, line, lists, fields, order=_order(record), told=Telling.of(record)
    )


def _order(record: Record) -> tuple[int, int]:
    return _KINDS.index(record.kind), record.place_in_plan


def reported_part(loader: RecordLoader) -> Part:
    """Blockers come first, and are always there: an agent's word alone hides none."""
    project, sizes = loader.project, loader.sizes
    total = loader.count(REPORTED, unreviewed=True)
    limit = sizes.listed * 2
    records = _reported(limit, project.shows_unreviewed, project=project.pk) if total else []
    reports = reports_on(records)
    return Part(
        "items reported done",
        [_reported_item(record, reports[record.pk], sizes) for record in records],
        share=5,
        total=total,
        read_with="list_candidates",
        essential=sum(record.kind == "blocker" for record in records[: sizes.listed]),
    )


@compiled_query
def _reported(limit: int, with_unreviewed: bool, project: Param) -> QuerySet[Record]:
    visible = Record.objects.briefed(unreviewed=with_unreviewed)
    records = visible.filter(project=project, brief_group=REPORTED)
    return narrow(records.order_by("kind", "-pending__created_at", "-number"))[:limit]


def _reported_item(record: Record, report: Report, sizes: Sizes) -> BriefItem:
    title = cut_at_a_word(record.revision.title, sizes.title)
    by = cut_at_a_word(report.by, 40)
    value = _json(record, title) | {"reported_done": True, "reported_by": by}
    facts = f"says {inline(by)}"
    if report.evidence:
        value["evidence"] = report.evidence[:1]
        facts += f"; {inline(report.evidence[0])}, {'merged' if report.is_merged else 'unmerged'}"
    text = inline(title) if record.was_approved else quoted(title)
    line = f"- [{label(record)}] {record.ref} Done ({facts}): {text}"
    path = f"build_state.{record.spec.plan_field}"
    return BriefItem(
        Section.REPORTED_DONE, line, {path: value}, order=_order(record), told=Telling.of(record)
    )


def _json(record: Record, title: str) -> dict[str, Any]:
    return {"ref": record.ref, "title": title, "acceptance": record.acceptance}
