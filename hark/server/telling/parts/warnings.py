"""Warnings from earlier handoffs, and blockers that nobody has reviewed."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from hark.common.text import mentions
from hark.common.text.sentences import cut_at_a_word
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.cache import until_next_write
from hark.server.records.models import WARNING_LASTS, HandoffLine, Record
from hark.server.records.policy import APPROVED
from hark.server.records.reading.lines import warning_line
from hark.server.repos.names import shown_name
from hark.server.telling.budget import BriefItem, Part
from hark.server.telling.loader import RecordLoader
from hark.server.telling.parts.reports import report_item, section_for
from hark.server.work.plan.warnings import STANDING, distinct
from hark.server.work.sessions.receipts import Telling

MAX_WARNINGS_READ = 500


def warnings_part(
    loader: RecordLoader, *, elsewhere: Sequence[Record] = (), told_whole: Sequence[Record] = ()
) -> Part:
    """Add the warnings of the handoffs from `elsewhere`, and leave out those of `told_whole`."""
    sizes = loader.sizes
    unreviewed = loader.newest("blocker", sizes.listed, in_force=False, unreviewed=True)
    blockers = [report_item(blocker, sizes) for blocker in unreviewed]
    chosen = _choose(loader, elsewhere, told_whole)
    warnings = [_item(loader, warning) for warning in chosen[: sizes.listed * 2]]
    items = [*blockers[:2], *warnings[:2], *blockers[2:], *warnings[2:]]
    total = loader.count("blocker", in_force=False, unreviewed=True) + len(chosen)
    return Part("warnings", items, share=10, total=total, essential=2)


def _choose(
    loader: RecordLoader, elsewhere: Sequence[Record], told_whole: Sequence[Record]
) -> list[HandoffLine]:
    """Return the warnings that bear on the task, then those since the caller's last session."""
    if not (loader.count("handoff", unreviewed=True) or loader.has_several_repos):
        return []
    standing = _cached_standing(loader.head, loader.project.pk, loader.project.shows_unreviewed)
    if not standing:
        return []
    topics = [warning.terms.split() for warning in standing] if loader.words else []
    chosen = [standing[index] for index in mentions.bearing_on(loader.words, topics)]
    # The last session was not told what was written while it ran, so its start is what counts.
    since = loader.last_start
    chosen += [warning for warning in standing if since is None or warning.written_at >= since]
    chosen += [warning for warning in standing if warning.handoff in elsewhere]
    told = {warning.key for warning in standing if warning.handoff in told_whole}
    oldest = clock.now() - WARNING_LASTS  # some may have lapsed since they were cached
    return distinct(line for line in chosen if line.written_at >= oldest and line.key not in told)


def _item(loader: RecordLoader, warning: HandoffLine) -> BriefItem:
    text = cut_at_a_word(warning.text, loader.sizes.line)
    repo = shown_name(loader.project, warning.repo)
    return BriefItem(
        section_for(warning.acceptance),
        warning_line(warning, text, repo),
        {"warnings": warning_json(warning, text) | ({"repo": repo} if repo else {})},
        order=(-1,),
        told=Telling.of_warning(warning.handoff, warning.number),
    )


def warning_json(warning: HandoffLine, text: str) -> dict[str, Any]:
    value = {"ref": warning.ref, "text": text, "author": cut_at_a_word(warning.credit, 40)}
    value |= {"date": f"{warning.written_at:%Y-%m-%d}", "acceptance": warning.acceptance}
    reported = {"reported_done": True, "reported_by": cut_at_a_word(warning.reported_by, 40)}
    return value | reported if warning.is_reported_done else value


@until_next_write
def _cached_standing(project: UUID, with_unreviewed: bool) -> list[HandoffLine]:
    return _standing(with_unreviewed, project=project, since=clock.now() - WARNING_LASTS)


@compiled_query
def _standing(with_unreviewed: bool, project: Param, since: Param) -> QuerySet[HandoffLine]:
    visible = Q() if with_unreviewed else Q(acceptance__in=APPROVED)
    lines = HandoffLine.objects.filter(
        visible, project=project, state__in=STANDING, written_at__gte=since
    )
    return lines.select_related("handoff").order_by("-written_at", "number")[:MAX_WARNINGS_READ]
