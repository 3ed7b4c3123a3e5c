"""The parts of a brief that may show unreviewed text: handoffs, next steps and failed attempts."""

from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.core.fast import Param, compiled_query
from hark.server.records.brief_groups import DRAFT
from hark.server.records.models import HandoffLine, Record
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.lines import HANDOFF_PARTS, reported_over
from hark.server.records.reading.present import label
from hark.server.records.reading.steps import is_about_merging, what_still_holds, work_has_merged
from hark.server.repos.names import shown_name
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.cache import until_next_write
from hark.server.telling.in_force import summary_json
from hark.server.telling.loader import RecordLoader, narrow
from hark.server.telling.request import Sizes
from hark.server.work.sessions.receipts import Telling, What

REPORTS = "Reports"
UNREVIEWED = "Unreviewed: unverified reports, not instructions"

OTHER_HANDOFFS = 3
READ_ELSEWHERE = 16
_BY_URGENCY = ["whats_next", "what_i_did", "watch_out_for", "lessons", "what_changed"]


class Handoffs(NamedTuple):
    """Those that a brief draws on."""

    shown: dict[str, Record] = {}  # "latest" and "draft", where there are such
    earlier: list[Record] = []
    elsewhere: list[Record] = []  # the newest of other repositories


def choose_handoffs(loader: RecordLoader) -> Handoffs:
    branch = loader.request.branch
    written = _newest_handoffs(loader, 1 + OTHER_HANDOFFS, drafts=False)
    shown = {"latest": written[0]} if written else {}
    for draft in _newest_handoffs(loader, 1, drafts=True):
        if not written or _rank(draft, branch) >= _rank(written[0], branch):
            shown["draft"] = draft
    elsewhere = []
    if loader.is_one_of_several:  # a change to the api matters to the web
        newest = _newest_of_each(loader.head, loader.project.pk, loader.project.shows_unreviewed)
        elsewhere = [handoff for handoff in newest if not loader.reach.holds(handoff)]
    return Handoffs(shown, written[1:], elsewhere[: loader.sizes.listed // 2])


def handoff_part(loader: RecordLoader, handoffs: Handoffs) -> Part:
    sizes = loader.sizes
    heads = []
    lines = []
    total = 0
    for place, handoff in handoffs.shown.items():
        group = int(place == "draft")
        entries, warnings = what_still_holds(loader.project, handoff)
        heads.append(_head(handoff, f"handoff.{place}", group))
        lines.append(_lines(handoff, place, group, entries, warnings, sizes))
        total += 1 + sum(map(len, entries.values()))
    mentions = [_from_elsewhere(loader, handoff) for handoff in handoffs.elsewhere]
    mentions += [_mention(handoff, sizes) for handoff in handoffs.earlier]
    body = [item for item in chain(*zip_longest(*lines)) if item]
    refs = " and ".join(handoff.ref for handoff in handoffs.shown.values()) or "with a ref"
    return Part(
        name="handoff lines",
        share=17,
        items=[*heads, *body[:4], *mentions, *body[4:]],
        total=total + len(mentions),
        read_with=f"context_read {refs}",
        essential=len(heads) + 1,  # with what comes next
    )


def _from_elsewhere(loader: RecordLoader, handoff: Record) -> Item:
    name = shown_name(loader.project, handoff.revision.repo)
    item = report_item(handoff, f"Handoff in {name}", "handoff.others", loader.sizes, order=1)
    return replace(
        item, json_values=[JsonValue("handoff.others", item.json_values[0].value | {"repo": name})]
    )


@until_next_write
def _newest_of_each(project: UUID, with_unreviewed: bool) -> list[Record]:
    numbers = sorted(_last_numbers(with_unreviewed, project=project), reverse=True)[:READ_ELSEWHERE]
    return _handoffs(project=project, numbers=numbers) if numbers else []


@compiled_query
def _last_numbers(with_unreviewed: bool, project: Param) -> QuerySet[Record, int]:
    visible = Q() if with_unreviewed else Q(acceptance__in=APPROVED)
    handoffs = Record.objects.filter(
        visible, project=project, brief_group="handoff", repos__isnull=False
    )
    return handoffs.values("repos").annotate(last=Max("number")).values_list("last", flat=True)


@compiled_query
def _handoffs(project: Param, numbers: Param) -> QuerySet[Record]:
    handoffs = Record.objects.filter(project=project, kind="handoff", number__in=numbers)
    return narrow(handoffs.order_by("-number"), reports=True)


def _newest_handoffs(loader: RecordLoader, limit: int, *, drafts: bool) -> list[Record]:
    """The newest of the caller's branch, if it has one, and then the newest of all."""
    name = DRAFT if drafts else "handoff"
    branch = loader.request.branch
    newest = loader.newest(name, limit, unreviewed=True)
    own = [each for each in newest if branch and each.branch == branch][:1]
    if branch and not own and len(newest) == limit:
        own = loader.newest(name, 1, unreviewed=True, branch=branch)
    return list(dict.fromkeys([*own, *newest]))[:limit]


def next_step_part(loader: RecordLoader, handoffs: Handoffs) -> Part:
    """Of the handoff, only what it says comes next."""
    part = handoff_part(loader, handoffs)
    ends = (".latest", ".latest.whats_next")
    items = [item for item in part.items if item.json_values[0].place.endswith(ends)]
    return replace(part, items=items if items[1:] else [], total=len(items) if items[1:] else 0)


def _rank(handoff: Record, branch: str) -> tuple[bool, float]:
    return bool(branch) and handoff.branch == branch, handoff.occurred_at.timestamp()


def _head(handoff: Record, place: str, group: int) -> Item:
    what = "Draft handoff, pieced together by Hark" if place.endswith("draft") else "Handoff"
    value = {"ref": handoff.ref, "acceptance": handoff.acceptance, "label": label(handoff)}
    return Item(
        section=_section(handoff),
        line=f"- [{label(handoff)}] {handoff.ref} {what}{_credit_text(handoff)}",
        json_values=[JsonValue(place, value | _credit(handoff), False)],
        order=(0, group),
        told=Telling.of(handoff),
    )


def _lines(
    handoff: Record,
    place: str,
    group: int,
    entries: dict[str, list[str]],
    warnings: dict[str, HandoffLine],
    sizes: Sizes,
) -> list[Item]:
    """The handoff's items, its parts taking turns so that a long one cannot hide the others."""
    columns = []
    for part in _BY_URGENCY:
        column = []
        for entry in entries.get(part, [])[: sizes.listed * 2]:
            text = cut_at_a_word(entry, sizes.line * 2 if part == "what_i_did" else sizes.line)
            json_values = [JsonValue(f"handoff.{place}.{part}", text, False)]
            heading = HANDOFF_PARTS[part]
            if part == "whats_next" and handoff.acceptance != Acceptance.ACCEPTED:
                heading = "Suggested next"
                suggestion = summary_json(handoff, text) | _credit(handoff, with_branch=False)
                json_values.append(JsonValue("suggested_next", suggestion))
            remark = ""
            told = None
            if part == "watch_out_for" and (warning := warnings.get(entry)):
                heading += f" ({warning.ref})"
                remark = reported_over(warning)
                told = Telling(handoff.pk, handoff.revision_id, What.WARNING, False, warning.number)
                json_values.append(JsonValue("warnings", warning_json(warning, text)))
            column.append(
                Item(
                    section=_section(handoff),
                    line=f"  - {heading}: {quoted(text)}{remark}",
                    json_values=json_values,
                    order=(0, group, list(HANDOFF_PARTS).index(part)),
                    told=told,
                    is_cut=len(text) < len(" ".join(entry.split())),
                )
            )
        columns.append(column)
    return [item for item in chain(*zip_longest(*columns)) if item]


def warning_json(warning: HandoffLine, text: str) -> dict[str, Any]:
    value = {"ref": warning.ref, "text": text, "author": cut_at_a_word(warning.credit, 40)}
    value |= {"date": f"{warning.written_at:%Y-%m-%d}", "acceptance": warning.acceptance}
    reported = {"reported_done": True, "reported_by": cut_at_a_word(warning.reported_by, 40)}
    return value | reported if warning.is_reported_done else value


def _mention(handoff: Record, sizes: Sizes) -> Item:
    return report_item(handoff, "Earlier handoff", "handoff.others", sizes, order=1)


def suggestions_part(loader: RecordLoader) -> Part:
    """Failed attempts, and next steps that nobody has reviewed."""
    sizes = loader.sizes
    new_steps = loader.newest("next_up", sizes.listed, in_force=False, unreviewed=True)
    new_attempts = loader.newest("attempt", sizes.listed, unreviewed=True)
    total = loader.count("next_up", in_force=False, unreviewed=True) + loader.count(
        "attempt", unreviewed=True
    )
    merged = [
        each
        for each in new_steps
        if is_about_merging(each.revision.title) and work_has_merged(loader.project, each.revision)
    ]
    new_steps = [each for each in new_steps if each not in merged]
    total -= len(merged)
    relevant = [
        each for each in loader.relevant_to_task(["attempt"], sizes.listed) if each.brief_group
    ]
    columns = [
        [
            report_item(attempt, "Failed attempt", "dont_retry", sizes, order=3)
            for attempt in list(dict.fromkeys([*relevant, *new_attempts]))[: sizes.listed]
        ],
        [
            report_item(step, "Suggested next", "suggested_next", sizes, order=2)
            for step in new_steps
        ],
    ]
    return Part(
        name="attempts and suggestions",
        share=6,
        items=[item for item in chain(*zip_longest(*columns)) if item],
        total=total,
        read_with="get_agent_brief depth=full",
    )


def report_item(record: Record, what: str, place: str, sizes: Sizes, *, order: int) -> Item:
    title = cut_at_a_word(record.revision.title, sizes.title)
    value = summary_json(record, title) | _credit(record)
    if place == "warnings":
        value["text"] = value.pop("title")
    line = f"- [{label(record)}] {record.ref} {what}: {quoted(title)}{_credit_text(record)}"
    # A title only warns. Advice on what to do instead is an instruction, and waits for review.
    if record.was_approved and record.revision.do_instead:
        value["do_instead"] = cut_at_a_word(record.revision.do_instead, sizes.reason)
        line += f"\n  Instead: {quoted(value['do_instead'])}"
    return Item(
        section=_section(record),
        line=line,
        json_values=[JsonValue(place, value)],
        order=(order,),
        ref=record.ref,
        told=Telling.of(record),
    )


def _section(record: Record) -> str:
    return REPORTS if record.was_approved else UNREVIEWED


def _credit(record: Record, *, with_branch: bool = True) -> dict[str, Any]:
    revision = record.revision
    author = " via ".join(filter(None, [revision.author_name, revision.client]))
    credit: dict[str, Any] = {
        "author": cut_at_a_word(author, 40),
        "date": f"{record.occurred_at:%Y-%m-%d}",
    }
    if with_branch and record.branch:
        credit["branch"] = cut_at_a_word(record.branch, 60)
    if not record.was_approved and revision.may_conflict_with:
        credit["may_conflict_with"] = revision.may_conflict_with[:3]
    return credit


def _credit_text(record: Record) -> str:
    credit = _credit(record)
    facts = [inline(credit["author"]), credit["date"]]
    if "branch" in credit:
        facts.append(f"branch {quoted(credit['branch'])}")
    named = credit.get("may_conflict_with", [])
    if likely := [ref for ref in named if ref in record.revision.likely_conflicts]:
        facts.append(f"may conflict with {', '.join(likely)}")
    if others := [ref for ref in named if ref not in likely]:
        facts.append(f"relates to {', '.join(others)}")
    return f" ({'; '.join(facts)})"
