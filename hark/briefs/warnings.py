"""Warnings from earlier handoffs, and blockers that nobody has reviewed."""

from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from hark.briefs.budget import Item, JsonValue, Part
from hark.briefs.loader import RecordLoader
from hark.briefs.reports import REPORTS, UNREVIEWED, report_item, warning_json
from hark.lib import clock
from hark.lib.compiled_queries import Param, compiled_query
from hark.records import visibility
from hark.records.models import WARNING_LASTS, HandoffLine
from hark.records.policy import APPROVED
from hark.records.reading.lines import warning_line
from hark.text import mentions
from hark.text.sentences import cut_at_a_word
from hark.work.models import Session
from hark.work.plan.warnings import STANDING

READ = 500


def warnings_part(loader: RecordLoader) -> Part:
    sizes = loader.sizes
    blockers = [
        report_item(each, "Blocker", "warnings", sizes, order=-2)
        for each in loader.newest("blocker", sizes.listed, in_force=False, unreviewed=True)
    ]
    ids = _chosen(loader)
    lines = {each.pk: each for each in _by_ids(ids=ids[: sizes.listed * 2])} if ids else {}
    warnings = [_item(lines[pk], sizes.line) for pk in ids if pk in lines]
    return Part(
        name="warnings",
        share=10,
        items=[*blockers[:2], *warnings[:2], *blockers[2:], *warnings[2:]],
        total=loader.count("blocker", in_force=False, unreviewed=True) + len(ids),
        read_with="get_agent_brief depth=full",
        essential=min(len(blockers + warnings), 2),
    )


def _chosen(loader: RecordLoader) -> list[int]:
    """Those that bear on the task or paths, then those since the caller's last session."""
    project = loader.project
    if not loader.count("handoff", unreviewed=True):
        return []
    oldest = clock.now() - WARNING_LASTS
    with_unreviewed = visibility.shows_unreviewed(project)
    rows = _standing(with_unreviewed, project=project.pk, since=oldest)
    if not rows:
        return []
    bearing = (
        mentions.bearing_on(loader.words, [row[2].split() for row in rows]) if loader.words else []
    )
    last = _last_session(loader)
    new = _standing(with_unreviewed, project=project.pk, since=max(last, oldest)) if last else rows
    chosen: dict[str, int] = {}
    for pk, key, _ in [*(rows[at] for at in bearing), *new]:
        chosen.setdefault(key, pk)
    return [pk for key, pk in chosen.items() if key not in loader.told_warnings]


def _last_session(loader: RecordLoader) -> datetime | None:
    """When it began: what was written while it ran, it has not been told."""
    session = loader.session
    if session is None:
        return None
    whose = {"user": session.user_id, "client": session.client, "harness": session.harness}
    return _began.first(
        project=session.project_id, pk=session.pk, before=session.started_at, **whose
    )


def _item(warning: HandoffLine, limit: int) -> Item:
    text = cut_at_a_word(warning.text, limit)
    return Item(
        section=REPORTS if warning.acceptance in APPROVED else UNREVIEWED,
        line=warning_line(warning, text),
        json_values=[JsonValue("warnings", warning_json(warning, text))],
        order=(-1,),
    )


@compiled_query
def _standing(with_unreviewed: bool, project: Param, since: Param) -> QuerySet[HandoffLine, Any]:
    visible = Q() if with_unreviewed else Q(acceptance__in=APPROVED)
    lines = HandoffLine.objects.filter(
        visible, project=project, state__in=STANDING, written_at__gte=since
    )
    return lines.order_by("-written_at", "number").values_list("pk", "key", "terms")[:READ]


@compiled_query
def _by_ids(ids: Param) -> QuerySet[HandoffLine]:
    return HandoffLine.objects.filter(pk__in=ids)


@compiled_query
def _began(
    project: Param, pk: Param, before: Param, user: Param, client: Param, harness: Param
) -> QuerySet[Session, datetime]:
    own = Session.objects.filter(project=project, user=user, client=client, harness=harness)
    earlier = own.filter(started_at__lte=before).exclude(pk=pk).order_by("-started_at")
    return earlier.values_list("started_at", flat=True)[:1]
