"""Handoffs in a brief: in full for whoever continues one, and by a line at most for others."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, QuerySet

from hark.common.text import globs, mentions
from hark.common.text.everyday import SMALL_TALK
from hark.common.text.for_agents import quoted
from hark.common.text.sentences import cut_at_a_word
from hark.common.text.stories import HANDOFF_PARTS
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.cache import until_next_write
from hark.server.records.brief_groups import DRAFT
from hark.server.records.models import HandoffLine, Record
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.lines import reported_over
from hark.server.records.reading.present import label
from hark.server.records.reading.steps import what_still_holds
from hark.server.repos.activity import has_merged
from hark.server.repos.names import shown_name
from hark.server.telling.budget import BriefItem, Part, interleave
from hark.server.telling.loader import RecordLoader, narrow
from hark.server.telling.parts.reports import credit_json, credit_text, report_item, section_for
from hark.server.telling.parts.warnings import warning_json
from hark.server.telling.request import Sizes
from hark.server.telling.wording import summary_json
from hark.server.work.models import Session
from hark.server.work.sessions.receipts import Telling

MAX_HANDOFFS_READ = 4
MAX_OTHERS = 2
NAMED_FOR = timedelta(days=14)
USUAL_SESSION = timedelta(hours=1)
TERMS_IN_COMMON = 2  # with a task, for a handoff to bear on it clearly
MAX_REPOS_READ = 16
_COMMIT = re.compile(r"^(Commit [0-9a-f]{8}) \(.*")  # as `work.sessions.recap` words it
_BY_URGENCY = ["whats_next", "what_i_did", "watch_out_for", "lessons", "what_changed"]


class Handoffs(NamedTuple):
    shown: dict[str, Record]  # by slot, "latest" and "draft", where there are such
    earlier: list[Record]
    elsewhere: list[Record]  # the newest of other repositories


def choose_handoffs(loader: RecordLoader) -> Handoffs:
    written = _newest(loader, "handoff", MAX_HANDOFFS_READ)
    asked_for = mentions.refs_in(loader.request.task[: mentions.MAX_TASK_LENGTH])
    written.sort(key=lambda handoff: handoff.ref not in asked_for)
    latest = next((handoff for handoff in written if _is_continued(loader, handoff)), None)
    shown = {"latest": latest} if latest else {}
    drafts = _newest(loader, DRAFT, 1)
    branch = loader.request.branch
    for draft in drafts:
        is_newer = latest is None or _rank(draft, branch) >= _rank(latest, branch)
        if is_newer and _is_continued(loader, draft):
            shown["draft"] = draft
    elsewhere = []
    if loader.has_several_repos:  # a change to the api matters to the web
        newest = _newest_by_repo(loader.head, loader.project.pk, loader.project.shows_unreviewed)
        elsewhere = [handoff for handoff in newest if not loader.reach.holds(handoff)]
        elsewhere = list(filter(_is_recent, elsewhere))[: loader.sizes.listed // 2]
    return Handoffs(shown, _worth_naming(loader, written, shown), elsewhere)


def _newest(loader: RecordLoader, group: str, limit: int) -> list[Record]:
    """Return the newest of the caller's branch, if it has one, and then the newest of all."""
    branch = loader.request.branch
    newest = loader.newest(group, limit, unreviewed=True)
    on_branch = [handoff for handoff in newest if branch and handoff.branch == branch][:1]
    if branch and not on_branch and len(newest) == limit:
        on_branch = loader.newest(group, 1, unreviewed=True, branch=branch)
    return list(dict.fromkeys([*on_branch, *newest]))[:limit]


def _is_continued(loader: RecordLoader, handoff: Record) -> bool:
    """Return whether the caller carries on from this handoff, as far as Hark can tell."""
    request = loader.request
    is_its_own = not request.branch or handoff.branch in ("", request.branch)
    return request.is_full or is_its_own or _bears_on_the_task(loader, handoff)


def _bears_on_the_task(loader: RecordLoader, handoff: Record) -> bool:
    request = loader.request
    if not request.has_a_task:
        return False
    text = handoff.revision
    topic = mentions.telling_terms(f"{text.whats_next}\n{text.body or text.title}")
    shared = loader.words.intersection(topic) - SMALL_TALK
    return len(shared) >= TERMS_IN_COMMON or handoff.ref in mentions.refs_in(request.task)


def _worth_naming(
    loader: RecordLoader, handoffs: list[Record], shown: dict[str, Record]
) -> list[Record]:
    """Return those that the latest did not build on, and the newest of another open branch."""
    others = [handoff for handoff in handoffs if handoff not in shown.values()]
    if loader.request.is_full or not others:
        return others
    named = []
    if latest := shown.get("latest"):
        began = _session_start(latest)  # its author was told nothing that was written since
        named = [h for h in others if h.branch in ("", latest.branch) and h.occurred_at > began]
    branches = {handoff.branch for handoff in shown.values()}
    elsewhere = (h for h in others if h.branch not in branches and _is_recent(h))
    if loader.request.branch and loader.request.branch in branches:
        elsewhere = (h for h in elsewhere if _bears_on_the_task(loader, h))
    named += islice((h for h in elsewhere if not _has_merged(loader, h.branch)), 1)
    return list(dict.fromkeys(named))[:MAX_OTHERS]


def _session_start(handoff: Record) -> datetime:
    session_id = handoff.revision.session_id
    started_at = _started_at.first(pk=session_id) if session_id else None
    return started_at or handoff.occurred_at - USUAL_SESSION


@compiled_query
def _started_at(pk: Param) -> QuerySet[Session, datetime]:
    return Session.objects.filter(pk=pk).values_list("started_at", flat=True)


def _has_merged(loader: RecordLoader, branch: str) -> bool:
    repo = loader.reach.repo
    return repo is not None and has_merged(repo.id, branch)


def _is_recent(handoff: Record) -> bool:
    return handoff.occurred_at > clock.now() - NAMED_FOR


def _rank(handoff: Record, branch: str) -> tuple[bool, float]:
    return bool(branch) and handoff.branch == branch, handoff.occurred_at.timestamp()


@until_next_write
def _newest_by_repo(project: UUID, with_unreviewed: bool) -> list[Record]:
    return _last_of_each_repo(with_unreviewed, project=project)


@compiled_query
def _last_of_each_repo(with_unreviewed: bool, project: Param) -> QuerySet[Record]:
    handoffs = Record.objects.filter(project=project, brief_group="handoff", repos__isnull=False)
    if not with_unreviewed:
        handoffs = handoffs.filter(acceptance__in=APPROVED)
    last = handoffs.values("repos").annotate(last=Max("number")).values_list("last", flat=True)
    numbers = last.order_by("-last")[:MAX_REPOS_READ]
    newest = Record.objects.filter(project=project, kind="handoff", number__in=numbers)
    return narrow(newest.order_by("-number"), reports=True)


def handoff_part(loader: RecordLoader, handoffs: Handoffs) -> Part:
    sizes = loader.sizes
    heads = []
    bodies = []
    total = 0
    for slot, handoff in handoffs.shown.items():
        entries, warnings = what_still_holds(loader.project, handoff)
        named = globs.paths_in(" ".join(entries.get("what_i_did", [])))
        if loader.request.by_hook:  # the agent has the subjects in git
            done = entries.get("what_i_did", [])
            entries["what_i_did"] = [_COMMIT.sub(r"\1", line) for line in done]
        columns = []
        for part in _BY_URGENCY:
            kept = entries.get(part, [])[: sizes.listed * 2]
            column = [_line(handoff, slot, part, entry, warnings, sizes) for entry in kept]
            if part == "what_changed":  # the text names each file once; the JSON keeps its field
                pairs = zip(kept, column, strict=True)
                column = [replace(item, line="") if path in named else item for path, item in pairs]
            columns.append(column)
        heads.append(_head(handoff, slot))
        bodies.append(interleave(*columns))
        total += 1 + sum(map(len, entries.values()))
    lines = interleave(*bodies)
    others = [
        report_item(handoff, sizes, repo=shown_name(loader.project, handoff.revision.repo))
        for handoff in handoffs.elsewhere
    ]
    others += [report_item(handoff, sizes) for handoff in handoffs.earlier]
    calls = [f"context_read id={handoff.ref}" for handoff in handoffs.shown.values()]
    part_count = len({path for line in lines for path in line.json_fields})
    return Part(
        "handoff lines",
        [*heads, *lines[:part_count], *others, *lines[part_count:]],
        share=17,
        total=total + len(others),
        read_with=", ".join(calls) or "context_list kind=handoff",
        essential=len(heads) + part_count,  # with a line of each of its parts
    )


def next_step_part(loader: RecordLoader, handoffs: Handoffs) -> Part:
    """Keep of the latest handoff only what it says comes next, if it says anything."""
    part = handoff_part(loader, handoffs)
    heads = [item for item in part.items if "handoff.latest" in item.json_fields]
    steps = [item for item in part.items if "handoff.latest.whats_next" in item.json_fields]
    items = heads + steps if steps else []
    return replace(part, items=items, total=len(items))


def _head(handoff: Record, slot: str) -> BriefItem:
    noun = "Draft handoff, pieced together by Hark" if slot == "draft" else "Handoff"
    value = {"ref": handoff.ref, "acceptance": handoff.acceptance, "label": label(handoff)}
    return BriefItem(
        section_for(handoff.acceptance),
        f"- [{label(handoff)}] {handoff.ref} {noun}{credit_text(handoff)}",
        json_fields={f"handoff.{slot}": value | credit_json(handoff)},
        order=(0, slot == "draft"),
        told=Telling.of(handoff),
    )


def _line(
    handoff: Record,
    slot: str,
    part: str,
    entry: str,
    warnings: dict[str, HandoffLine],
    sizes: Sizes,
) -> BriefItem:
    """Quote one entry of one of `HANDOFF_PARTS`. The JSON also lists a step or a warning apart."""
    text = cut_at_a_word(entry, sizes.line * 2 if part == "what_i_did" else sizes.line)
    line = f"  - {HANDOFF_PARTS[part]}: {quoted(text)}"
    lists = {}
    told = None
    if part == "whats_next" and handoff.acceptance != Acceptance.ACCEPTED:
        line = f"  - Suggested next: {quoted(text)}"
        credit = credit_json(handoff, with_branch=False)
        lists["suggested_next"] = summary_json(handoff, text) | credit
    elif part == "watch_out_for" and (warning := warnings.get(entry)):
        line = f"  - {HANDOFF_PARTS[part]} ({warning.ref}): {quoted(text)}{reported_over(warning)}"
        lists["warnings"] = warning_json(warning, text)
        told = Telling.of_warning(handoff, warning.number)
    return BriefItem(
        section_for(handoff.acceptance),
        line,
        json_lists=lists,
        json_fields={f"handoff.{slot}.{part}": text},
        order=(0, slot == "draft", list(HANDOFF_PARTS).index(part)),
        told=told,
        is_cut=len(text) < len(" ".join(entry.split())),
    )
