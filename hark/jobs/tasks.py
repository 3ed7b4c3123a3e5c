"""The way from the outbox to a Celery worker, and back."""

import logging
from uuid import UUID

from django.db import close_old_connections
from kombu.exceptions import OperationalError

from hark.celery import app
from hark.jobs import outbox
from hark.jobs.health import broker_state
from hark.jobs.models import Job
from hark.jobs.names import Task
from hark.lib import clock

logger = logging.getLogger(__name__)

# Jobs wait in the outbox, not in the broker, where their claims would run out.
MOST_IN_FLIGHT = 20


def run(claim: str) -> None:
    close_old_connections()
    try:
        outbox.run_claimed(UUID(claim))
    finally:
        close_old_connections()


def relay_next() -> bool:
    """Send one job's claim to the broker. If the message is lost, the job falls due again."""
    in_flight = Job.objects.filter(claim__isnull=False, due_at__gt=clock.now())
    if in_flight.count() >= MOST_IN_FLIGHT or broker_state() != "ok":
        return False
    claim = outbox.claim_next()
    if claim is None:
        return False
    try:
        app.tasks[Task.RUN_CLAIMED].delay(str(claim))
    except OperationalError:
        logger.warning("The broker does not answer; jobs wait in the outbox")
        outbox.release(claim)
        return False
    return True
