"""Whether the database and the broker answer, and how the outbox is keeping up."""

from dataclasses import dataclass
from functools import cache

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count, Min, QuerySet
from redis import Redis, RedisError

from hark.server.core import clock
from hark.server.core.jobs.models import Job


@dataclass(frozen=True)
class Health:
    database: str
    broker: str
    jobs_waiting: int | None = None
    oldest_wait_seconds: int | None = None
    jobs_failing: int | None = None


def check_health() -> Health:
    now = clock.now()
    try:
        due = Job.objects.filter(due_at__lte=now).aggregate(count=Count("pk"), since=Min("due_at"))
        failing = failing_jobs().count()
    except DatabaseError:
        return Health(database="down", broker=broker_state())
    waited = int((now - (due["since"] or now)).total_seconds())
    return Health("ok", broker_state(), due["count"], waited, failing)


def failing_jobs() -> QuerySet[Job]:
    return Job.objects.filter(failures__gt=0).order_by("-failures")


def broker_state() -> str:
    if not settings.REDIS_URL:
        return "none"
    try:
        _redis(settings.REDIS_URL).ping()
    except RedisError:
        return "down"
    return "ok"


@cache
def _redis(url: str) -> Redis:
    return Redis.from_url(url, socket_connect_timeout=1, socket_timeout=1)
