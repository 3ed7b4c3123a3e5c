"""Warnings from earlier handoffs, and blockers that nobody has reviewed."""

from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet

from hark.common.text import mentions
from hark.common.text.sentences import cut_at_a_word
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records.models import WARNING_LASTS, HandoffLine
from hark.server.records.policy import APPROVED
from hark.server.records.reading.lines import warning_line
from hark.server.repos.names import shown_name
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.cache import until_next_write
from hark.server.telling.items import telling_of_a_warning
from hark.server.telling.loader import RecordLoader
from hark.server.telling.reports import REPORTS, UNREVIEWED, Handoffs, report_item, warning_json
from hark.server.work.models import Session
from hark.server.work.plan.warnings import STANDING

READ = 500


class _Warning:
    def __init__(self, line: HandoffLine, limit: int, repo: str) -> None:
        self.line = line
        self.limit = limit
        self.repo = repo
        self.terms = line.terms.split()

    @cached_property
    def item(self) -> Item:
        text = cut_at_a_word(self.line.text, self.limit)
        place = {"repo": self.repo} if self.repo else {}
        return Item(
            section=REPORTS if self.line.acceptance in APPROVED else UNREVIEWED,
            line=warning_line(self.line, text, self.repo),
            json_values=[JsonValue("warnings", warning_json(self.line, text) | place)],
            order=(-1,),
            told=telling_of_a_warning(self.line),
        )


def warnings_part(loader: RecordLoader, handoffs: Handoffs) -> Part:
    """Without the warnings of the handoffs that the brief shows whole."""
    sizes = loader.sizes
    blockers = [
        report_item(each, "Blocker", "warnings", sizes, order=-2)
        for each in loader.newest("blocker", sizes.listed, in_force=False, unreviewed=True)
    ]
    chosen = _chosen(loader, handoffs)
    warnings = [each.item for each in chosen[: sizes.listed * 2]]
    return Part(
        name="warnings",
        share=10,
        items=[*blockers[:2], *warnings[:2], *blockers[2:], *warnings[2:]],
        total=loader.count("blocker", in_force=False, unreviewed=True) + len(chosen),
        read_with="get_agent_brief depth=full",
        essential=min(len(blockers + warnings), 2),
    )


def _chosen(loader: RecordLoader, handoffs: Handoffs) -> list[_Warning]:
    """Those that bear on the task or paths, then those since the caller's last session."""
    project = loader.project
    if not (loader.count("handoff", unreviewed=True) or loader.is_one_of_several):
        return []
    every = _read(loader.head, project, project.shows_unreviewed, loader.sizes.line)
    if not every:
        return []
    words = loader.words
    bearing = mentions.bearing_on(words, [each.terms for each in every]) if words else []
    last = _last_session(loader)
    new = (each for each in every if last is None or each.line.written_at >= last)
    elsewhere = (each for each in every if each.line.handoff in handoffs.elsewhere)
    shown = {each.line.key for each in every if each.line.handoff in handoffs.shown.values()}
    oldest = clock.now() - WARNING_LASTS
    chosen: dict[str, _Warning] = {}
    for each in [*(every[at] for at in bearing), *new, *elsewhere]:
        if each.line.written_at >= oldest and each.line.key not in shown:
            chosen.setdefault(each.line.key, each)
    return list(chosen.values())


@until_next_write
def _read(project: Project, with_unreviewed: bool, limit: int) -> list[_Warning]:
    lines = _standing(with_unreviewed, project=project.pk, since=clock.now() - WARNING_LASTS)
    return [_Warning(each, limit, shown_name(project, each.repo)) for each in lines]


def _last_session(loader: RecordLoader) -> datetime | None:
    """When it began: what was written while it ran, it has not been told."""
    session = loader.session
    if session is None:
        return None
    whose = {
        "user": session.user_id,
        "client": session.client,
        "harness": session.harness,
        "repo": session.repo,
    }
    return _began.first(
        project=session.project_id, pk=session.pk, before=session.started_at, **whose
    )


@compiled_query
def _standing(with_unreviewed: bool, project: Param, since: Param) -> QuerySet[HandoffLine]:
    visible = Q() if with_unreviewed else Q(acceptance__in=APPROVED)
    lines = HandoffLine.objects.filter(
        visible, project=project, state__in=STANDING, written_at__gte=since
    )
    return lines.select_related("handoff").order_by("-written_at", "number")[:READ]


@compiled_query
def _began(
    project: Param,
    pk: Param,
    before: Param,
    user: Param,
    client: Param,
    harness: Param,
    repo: Param,
) -> QuerySet[Session, datetime]:
    own = Session.objects.filter(
        project=project, user=user, client=client, harness=harness, repo=repo
    )
    earlier = own.filter(started_at__lte=before).exclude(pk=pk).order_by("-started_at")
    return earlier.values_list("started_at", flat=True)[:1]
