"""What has happened since a person last looked at each of some projects."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.template.defaultfilters import pluralize

from hark.server.notices.sections import MAX_LINES, Section, lines_of, of_records
from hark.server.projects.models import Project
from hark.server.records import brief_groups
from hark.server.records.kinds import PLAN_LISTS, RULES
from hark.server.records.models import (
    Applicability,
    Breach,
    Change,
    Citation,
    Record,
    RecordQuerySet,
    is_in_force,
)
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.work.models import Saying, Told

MAX_SEARCHED = 200  # of a project's newest changes, for each list

Since = dict[UUID, datetime]  # by project


class Effect(NamedTuple):
    """One way in which the rules made a difference: how often, and which rules."""

    times: int
    section: Section


def effects(since: Since) -> list[Effect]:
    stops = Told.objects.stops().filter(_after(since, "receipt__session__project", "receipt__at"))
    breaches = Breach.objects.filter(commit__merged=True)
    broken = breaches.filter(_after(since, "commit__repository__project", "found_at"))
    fixed = breaches.filter(_after(since, "commit__repository__project", "mended_at"))
    said = Saying.objects.filter(_after(since, "project", "at"), repeat_of=None)
    return [
        _effect("Stopped by a check", stops, "record", "time", "stops"),
        _effect("Broken by a commit", broken, "watch", "commit", "broken"),
        _effect("Fixed since", fixed, "watch", "commit", "broken"),
        _effect("Caught in conversation", said, "revision__record", "", ""),
    ]


def _after(since: Since, project: str, time: str) -> Q:
    each_project = (Q(**{project: pk, f"{time}__gt": at}) for pk, at in since.items())
    return Q(*each_project, _connector=Q.OR)


def _effect(heading: str, rows: QuerySet[Any], rule: str, unit: str, order: str) -> Effect:
    """Count `rows` by the rule that each names. `order` sorts the Rules page by the same."""
    counts = dict(rows.values_list(rule).annotate(times=Count("pk")).order_by("-times"))
    lines = [
        line._replace(remark=f"{counts[pk]} {unit}{pluralize(counts[pk])}" if unit else "")
        for pk, line in lines_of(list(counts)[:MAX_LINES]).items()
    ]
    page = f"rules/?sort={order}" if order else "rules/?show=all"
    section = Section(heading, lines, len(counts), page, "Decided" if unit else "")
    return Effect(sum(counts.values()) if unit else len(counts), section)


def happenings(since: Since) -> Iterator[Section]:
    moments = _last_look(since, "project")
    positions = _positions(since)
    later = Change.objects.filter(
        record=OuterRef("record"),
        position__gt=OuterRef("position"),
        at__lte=OuterRef(OuterRef("since")),
    )
    at_last_look = Change.objects.filter(
        ~Exists(later), record=OuterRef("pk"), at__lte=OuterRef("since")
    )
    as_now = at_last_look.filter(
        shown=OuterRef("revision__number"),
        acceptance=OuterRef("acceptance"),
        applicability=OuterRef("applicability"),
    )
    had_shipped = at_last_look.filter(
        record__revisions__number=F("shown"),
        record__revisions__feature_status="shipped",
        acceptance__in=APPROVED,
    )

    def changed(kinds: list[str]) -> RecordQuerySet:
        """Find records by their kinds first, since most changes are to reports."""
        records = _first_of_each(
            Record.objects.filter(
                project=pk, kind__in=kinds, changed_position__gt=position
            ).order_by("-changed_position")
            for pk, position in positions.items()
        )
        return records.alias(since=moments).filter(~Exists(as_now)).order_by("-changed_position")

    is_shipped = Q(kind="feature", revision__feature_status="shipped")
    judged = changed([*RULES, "feature", "phase"])
    judged = judged.filter(~is_shipped, acceptance=Acceptance.ACCEPTED)
    yield of_records("Decided", judged.in_force(), "activity/?only=verdicts", "Decided")
    retired = judged.filter(applicability=Applicability.RETIRED)
    yield of_records("Retired", retired, "activity/?only=verdicts", "Retired")

    is_new_work = Q(is_shipped, ~Exists(had_shipped)) | Q(kind="ship")
    is_over = Q(done=True) | (is_in_force() & is_new_work)
    finished = changed([*PLAN_LISTS, "feature", "ship"]).filter(is_over)
    if merged := _merged(since):
        observed = Record.objects.in_force().filter(pk__in=merged, acceptance=Acceptance.OBSERVED)
        finished = _first_of_each([finished, observed]).order_by("-changed_position")
    yield of_records("Finished", finished, "activity/", "Done")

    handoffs = Record.objects.filter(brief_group__in=["handoff", brief_groups.DRAFT]).newest_first()
    handoffs = _first_of_each(
        handoffs.filter(project=pk, occurred_at__gt=since[pk]) for pk in positions
    )
    yield of_records("Handed off", handoffs.newest_first(), "activity/?only=handoffs")


def _merged(since: Since) -> list[UUID]:
    """Return the records whose evidence was merged, which is no change in the ledger."""
    # Given the project as a plain condition, SQLite would read each of its revisions.
    citations = Citation.objects.filter(
        Q(merged_at__gt=min(since.values())),
        Q(merged_at__gt=_last_look(since, "revision__project")),
    )
    newest = citations.order_by("-merged_at")[:MAX_SEARCHED]
    return list(newest.values_list("revision__record", flat=True))


def _last_look(since: Since, project: str) -> Case:
    """Return the time of the last look at a row's project, which is null for other projects."""
    return Case(*(When(Q(**{project: pk}), then=Value(moment)) for pk, moment in since.items()))


def _first_of_each(runs: Iterable[RecordQuerySet]) -> RecordQuerySet:
    """Join the starts of queries that an index orders, so that a long absence costs no more."""
    starts = (Q(pk__in=run.values("pk")[:MAX_SEARCHED]) for run in runs)
    return Record.objects.filter(Q(Q(pk__in=[]), *starts, _connector=Q.OR))


def _positions(since: Since) -> dict[UUID, int]:
    """Return the ledger's position at the last look, for each project that has changed since."""
    changes = Change.objects.filter(project=OuterRef("pk"))
    projects = Project.objects.filter(pk__in=since).annotate(since=_last_look(since, "pk"))
    projects = projects.filter(Exists(changes.filter(at__gt=OuterRef("since"))))
    before = changes.filter(at__lte=OuterRef("since")).order_by("-at").values("position")[:1]
    return {pk: position or 0 for pk, position in projects.values_list("pk", Subquery(before))}
