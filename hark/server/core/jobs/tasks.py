"""The way from the outbox to a Celery worker, and back."""

import logging
from uuid import UUID

from django.db import close_old_connections
from kombu.exceptions import OperationalError

from hark.celery import app
from hark.server.core.jobs import outbox
from hark.server.core.jobs.names import Task

logger = logging.getLogger(__name__)


def run(claim: str) -> None:
    close_old_connections()
    try:
        outbox.run_claimed(UUID(claim))
    finally:
        close_old_connections()


def relay(claim: UUID) -> bool:
    """Send a job's claim to the broker. If the message is lost, the job falls due again."""
    try:
        app.tasks[Task.RUN_CLAIMED].delay(str(claim))
    except OperationalError:
        logger.warning("The broker does not answer; jobs wait in the outbox")
        outbox.release(claim)
        return False
    return True
