"""A project's sessions and reviews, week by week."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from statistics import median

from django.utils import timezone

from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.work.models import Ending, Harness, Receipt

WEEKS = 8


@dataclass
class Week:
    """A share or a median is None where there is nothing to take it of."""

    monday: date
    agents: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    handed_off: list[bool] = field(default_factory=list)
    tested: list[bool] = field(default_factory=list)
    brief_sizes: list[int] = field(default_factory=list)
    review_hours: list[float] = field(default_factory=list)

    @property
    def percent_handed_off(self) -> float | None:
        return _percent(self.handed_off)

    @property
    def percent_tested(self) -> float | None:
        return _percent(self.tested)

    @property
    def median_brief_size(self) -> float | None:
        return median(self.brief_sizes) if self.brief_sizes else None

    @property
    def median_review_hours(self) -> float | None:
        return median(self.review_hours) if self.review_hours else None


def recent_weeks(project: Project) -> list[Week]:
    """Return the weeks up to this one, oldest first. Each starts on the reader's Monday."""
    today = timezone.localdate(clock.now())
    first = today - timedelta(days=today.weekday(), weeks=WEEKS - 1)
    weeks = [Week(first + timedelta(weeks=number)) for number in range(WEEKS)]
    start = datetime.combine(first, time(), timezone.get_current_timezone())
    span = (start, start + timedelta(weeks=WEEKS, microseconds=-1))

    def week_of(moment: datetime) -> Week:
        return weeks[(timezone.localdate(moment) - first).days // 7]

    names = dict(Harness.choices)
    sessions = project.sessions.filter(started_at__range=span)
    columns = ("started_at", "harness", "client", "ending", "tests_before_ship", "failure")
    for started_at, harness, client, ending, tested, failure in sessions.values_list(*columns):
        week = week_of(started_at)
        week.agents[names.get(harness, client)] += 1
        week.handed_off += [ending == Ending.HANDED_OFF] if ending else []
        week.tested += [] if tested is None else [tested]
        week.failures.update({failure} - {"", "none"})
    briefs = Receipt.objects.filter(session__in=sessions, at__range=span)
    for at, size in briefs.values_list("at", "characters"):
        week_of(at).brief_sizes += [size] if size else []
    judged = project.revisions.filter(decided_at__range=span, by_agent=True)
    judged = judged.exclude(decided_by=None)
    for created_at, decided_at in judged.values_list("created_at", "decided_at"):
        if decided_at:
            week_of(decided_at).review_hours.append((decided_at - created_at) / timedelta(hours=1))
    return weeks


def _percent(answers: list[bool]) -> float | None:
    return 100 * sum(answers) / len(answers) if answers else None
