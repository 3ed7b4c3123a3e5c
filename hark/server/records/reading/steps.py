"""Which of a handoff's next steps still lie ahead, and who reports a plan item done."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet

from hark.common import limits
from hark.common.text.plain import line_key
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records import brief_groups
from hark.server.records.kinds import STEPS
from hark.server.records.models import Applicability, Citation, HandoffLine, Record, Revision
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reading.lines import HANDOFF_PARTS, handoff_items
from hark.server.repos.activity import has_merged
from hark.server.repos.names import repo_with_key

_MERGING = re.compile(
    r"""(?ix) (?:please\ |get\ |await\ |wait\ for\ )?
        (?:(?:re-?)?(?:review|merge|land|approve|open|raise|create|squash)[\ ,]+(?:and\ |of\ )?)+
        (?:[\w#!/-]+\ ){0,3}? (?:PR|MR|(?:pull|merge)\ request|branch) (?:\ [#!]?\d+|\ \S+/\S+)?
        (?:,?\ (?:and|then)\ (?:merge|land)(?:\ it)?|\ (?:for|into|to|on)\ [^,;]*)? \.?"""
)


class Report(NamedTuple):
    """That a plan item is done. Its evidence is in the repository's words."""

    by: str
    evidence: list[str]
    is_merged: bool


def finished_steps(project: Project, lines: Iterable[str]) -> set[str]:
    """The lines that name a step which is done, or reported done."""
    keys = {line: line_key(line) for line in lines}
    rows = _with_keys(project=project.pk, keys=sorted({*keys.values()})) if keys else []
    steps = [_Step(*row) for row in rows]
    finished = {step.key for step in steps if step.is_finished}
    finished -= {step.key for step in steps if step.is_planned}
    return {line for line, key in keys.items() if key in finished}


def what_still_holds(
    project: Project, handoff: Record
) -> tuple[dict[str, list[str]], dict[str, HandoffLine]]:
    """A handoff's items but those that are over; and, by their text, its warnings that stand."""
    parts = handoff_items(handoff.revision)
    texts = parts.get("watch_out_for", [])
    lines = _warnings_of(handoff=handoff.pk) if texts else []
    warnings = {texts[each.number - 1]: each for each in lines if each.number <= len(texts)}
    closed = {text for text, each in warnings.items() if each.state == HandoffLine.State.CLOSED}
    parts["watch_out_for"] = [text for text in texts if text not in closed]
    parts["whats_next"] = _still_ahead(project, parts.get("whats_next", [])[: limits.LIST_ITEMS])
    asks_for_a_merge = [line for line in parts["whats_next"] if is_about_merging(line)]
    if asks_for_a_merge and work_has_merged(project, handoff.revision):
        parts["whats_next"] = [each for each in parts["whats_next"] if each not in asks_for_a_merge]
    standing = {text: each for text, each in warnings.items() if text not in closed}
    return {part: parts[part] for part in HANDOFF_PARTS if parts.get(part)}, standing


def is_about_merging(step: str) -> bool:
    return bool(_MERGING.fullmatch(step.strip()[: limits.TITLE]))


def work_has_merged(project: Project, revision: Revision) -> bool:
    """Of the session that wrote it: by the commits that it logged, or else by its branch."""
    shipped = Citation.objects.filter(
        revision__session_id=revision.session_id,
        revision__session_id__isnull=False,
        revision__record__kind="ship",
    )
    if flags := list(shipped.values_list("commit__merged", "publication__merged")):
        return all(map(any, flags))
    return has_merged(repo_with_key(project, revision.repo).id, revision.branch)


def _still_ahead(project: Project, lines: list[str]) -> list[str]:
    """Without those that are over, or that a person left unticked or rejected."""
    keys = {line: line_key(line) for line in lines}
    if not keys:
        return []
    wanted = {"project": project.pk, "keys": sorted({*keys.values()})}
    steps = [_Step(*row) for row in _with_keys(**wanted)]
    over = {*_judged_keys(**wanted), *(step.key for step in steps if step.is_over)}
    over -= {step.key for step in steps if step.is_planned}
    return [line for line in lines if keys[line] not in over]


def reports_on(records: Iterable[Record]) -> dict[UUID, Report]:
    """Of records whose pending revision is a report."""
    ids = [record.pending_id for record in records]
    cited: dict[UUID, list[tuple[bool, str]]] = {}
    for revision, sha, url, is_merged in _evidence(revisions=ids) if ids else []:
        cited.setdefault(revision, []).append((not is_merged, sha[:8] if sha else url))
    return {
        record: Report(
            " via ".join(filter(None, [credit or name or email.partition("@")[0], client])),
            [each for _, each in sorted(cited.get(pk, []), key=lambda each: each[0])],
            not all(is_unmerged for is_unmerged, _ in cited.get(pk, [])),
        )
        for pk, record, credit, name, email, client in (_reporters(ids=ids) if ids else [])
    }


class _Step(NamedTuple):
    key: str
    kind: str
    acceptance: str
    applicability: str
    group: str
    done: bool

    @property
    def is_finished(self) -> bool:
        return self.done or self.group == brief_groups.REPORTED

    @property
    def is_over(self) -> bool:
        is_dropped = self.applicability in (Applicability.RETIRED, Applicability.WITHDRAWN)
        is_dropped |= self.acceptance == Acceptance.REJECTED
        return self.is_finished or (is_dropped and self.kind == "next_up")

    @property
    def is_planned(self) -> bool:
        is_in_force = self.acceptance in APPROVED and self.applicability == Applicability.CURRENT
        return is_in_force and self.kind == "next_up" and not self.is_finished


@compiled_query
def _with_keys(
    project: Param, keys: Param
) -> QuerySet[Record, tuple[str, str, str, str, str, bool]]:
    steps = Record.objects.filter(
        project=project, step_key__in=keys, step_key__gt="", kind__in=STEPS
    )
    return steps.values_list(
        "step_key", "kind", "acceptance", "applicability", "brief_group", "done"
    )


@compiled_query
def _judged_keys(project: Param, keys: Param) -> QuerySet[HandoffLine, str]:
    lines = HandoffLine.objects.filter(project=project, key__in=keys)
    return lines.filter(state=HandoffLine.State.JUDGED_STEP).values_list("key", flat=True)


@compiled_query
def _warnings_of(handoff: Param) -> QuerySet[HandoffLine]:
    return HandoffLine.objects.filter(handoff=handoff).exclude(state=HandoffLine.State.JUDGED_STEP)


@compiled_query
def _reporters(ids: Param) -> QuerySet[Revision, tuple[UUID, UUID, str, str, str, str]]:
    columns = ("pk", "record", "first_author", "author__name", "author__email", "client")
    return Revision.objects.filter(pk__in=ids).values_list(*columns)


@compiled_query
def _evidence(revisions: Param) -> QuerySet[Citation, tuple[UUID, str, str, bool]]:
    is_there = Q(commit__removed=False) | Q(publication__removed=False)
    citations = Citation.objects.filter(
        is_there, revision__in=Revision.objects.filter(pk__in=revisions)
    )
    return citations.values_list("revision", "commit__sha", "publication__url", "merged")
