"""Bulk work: a few seconds' worth of short transactions at a time, so that other jobs get turns."""

import time
from collections.abc import Callable

from hark.server.core.jobs.outbox import NotYet

SECONDS_A_RUN = 5


def run_in_steps(step: Callable[[], bool]) -> None:
    """Call `step` until it returns False. Past the deadline, ask for the job to be run again."""
    deadline = time.monotonic() + SECONDS_A_RUN
    while step():
        if time.monotonic() > deadline:
            raise NotYet(0)
