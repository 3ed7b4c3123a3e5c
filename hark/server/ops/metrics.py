"""`/metrics`, for Prometheus. Labels are names from Hark's code, and never from a request."""

import hmac
import os
import time
from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Min
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram
from prometheus_client import generate_latest as render
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from hark.server.core import clock
from hark.server.core.jobs.health import check_health
from hark.server.core.jobs.models import Job
from hark.server.core.jobs.names import Task
from hark.server.projects.models import State
from hark.server.records.models import Revision
from hark.server.records.reading.queries import NEEDS_A_PERSON

CONTENT_TYPE = CONTENT_TYPE_LATEST

_registry = CollectorRegistry()
_LABELS = ["door", "name"]  # dashboards know the interface by this label
_calls = Counter("hark_calls", "Calls answered", [*_LABELS, "outcome"], registry=_registry)
_seconds = Histogram("hark_call_seconds", "Time to answer", _LABELS, registry=_registry)


def count_call(interface: str, name: str, outcome: str, *, began: float) -> None:
    """Count a call as ok, refused or failed. `began` is a value of `time.perf_counter`."""
    if settings.HARK_METRICS_TOKEN:
        _calls.labels(interface, name, outcome).inc()
        _seconds.labels(interface, name).observe(time.perf_counter() - began)


def may_read(authorization: str) -> bool:
    expected = f"Bearer {settings.HARK_METRICS_TOKEN}"
    return hmac.compare_digest(authorization.encode(), expected.encode())


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_HealthCollector())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_registry)
    return render(registry)


class _HealthCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        health = check_health()
        gauges = [
            ("database_up", "Whether the database answers", health.database == "ok"),
            ("jobs_waiting", "Jobs that are due, and not begun", health.jobs_waiting),
            ("job_age_seconds", "How long the oldest has been due", health.oldest_wait_seconds),
            ("jobs_failing", "Jobs whose last run failed", health.jobs_failing),
        ]
        with suppress(DatabaseError):
            if health.database == "ok":
                gauges += [
                    ("export_lag_seconds", "Age of the oldest change not exported", _export_lag()),
                    ("proposals_waiting", "Proposals that await a person", _proposals()),
                ]
        for name, meaning, value in gauges:
            if value is not None:
                yield GaugeMetricFamily(f"hark_{name}", meaning, value)


def _export_lag() -> int:
    since = Job.objects.filter(task=Task.EXPORT_FILES).aggregate(at=Min("queued_at"))["at"]
    return int((clock.now() - since).total_seconds()) if since else 0


def _proposals() -> int:
    return Revision.objects.filter(NEEDS_A_PERSON, project__state=State.ACTIVE).count()
