"""A project's sessions and reviews, week by week."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from statistics import median
from typing import NamedTuple

from django.utils import timezone

from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.work.models import Ending, Harness, Receipt

WEEKS = 8
MAX_READ = 1000  # of a week's sessions, and of its verdicts


class Week(NamedTuple):
    """A share or a median is None where there is nothing to take it of."""

    monday: date
    is_estimated: bool  # from its newest sessions or verdicts
    agents: Counter[str]
    failures: Counter[str]
    percent_handed_off: float | None
    percent_tested: float | None
    median_brief_size: float | None
    median_review_hours: float | None


def recent_weeks(project: Project) -> list[Week]:
    """Return the weeks up to this one, oldest first. Each starts on the reader's Monday."""
    today = timezone.localdate(clock.now())
    first = today - timedelta(days=today.weekday(), weeks=WEEKS - 1)
    return [_week(project, first + timedelta(weeks=number)) for number in range(WEEKS)]


def _week(project: Project, monday: date) -> Week:
    start = datetime.combine(monday, time(), timezone.get_current_timezone())
    span = (start, start + timedelta(weeks=1, microseconds=-1))
    begun = project.sessions.filter(started_at__range=span)
    newest = begun.order_by("-started_at")[:MAX_READ]
    columns = ("harness", "client", "ending", "tests_before_ship", "failure")
    sessions = list(newest.values_list(*columns, named=True))
    weight = begun.count() / MAX_READ if len(sessions) == MAX_READ else 1

    names = dict(Harness.choices)
    agents = Counter(names.get(session.harness, session.client) for session in sessions)
    failures = Counter(session.failure for session in sessions)
    del failures[""], failures["none"]
    handed_off = [session.ending == Ending.HANDED_OFF for session in sessions if session.ending]
    tested = [session.tests_before_ship for session in sessions]
    briefs = Receipt.objects.filter(session__in=newest, characters__gt=0)
    brief_sizes = list(briefs.values_list("characters", flat=True)) if sessions else []
    review_hours = _review_hours(project, span)
    return Week(
        monday=monday,
        is_estimated=weight > 1 or len(review_hours) > MAX_READ,
        agents=_scaled(agents, weight),
        failures=_scaled(failures, weight),
        percent_handed_off=_percent(handed_off),
        percent_tested=_percent([answer for answer in tested if answer is not None]),
        median_brief_size=median(filter(None, brief_sizes)) if brief_sizes else None,
        median_review_hours=median(review_hours) if review_hours else None,
    )


def _review_hours(project: Project, span: tuple[datetime, datetime]) -> list[float]:
    """Return how long agents' proposals waited. One more than `MAX_READ` says that more exist."""
    judged = project.revisions.filter(decided_at__range=span, by_agent=True)
    newest = judged.exclude(decided_by=None).order_by("-decided_at")[: MAX_READ + 1]
    return [
        (decided_at - created_at) / timedelta(hours=1)
        for created_at, decided_at in newest.values_list("created_at", "decided_at")
        if decided_at
    ]


def _scaled(counts: Counter[str], weight: float) -> Counter[str]:
    return Counter({name: round(count * weight) for name, count in counts.items()})


def _percent(answers: list[bool]) -> float | None:
    return 100 * sum(answers) / len(answers) if answers else None
