"""A mistake in the wiring stops start-up, and never becomes a job that is retried for ever."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from hark import wiring
from hark.server.core.jobs import outbox
from hark.server.core.jobs.models import Job
from hark.server.core.jobs.names import Task

# A queued job outlives an upgrade.
RELEASED_TASKS = """
    jobs.run accounts.mail_invitation accounts.prune projects.purge projects.verify
    projects.verify_all repos.sync repos.sync_all repos.drop_mirrors records.check_evidence
    records.check_conflicts records.check_stale records.check_all_stale records.lapse
    records.clear_traces work.sweep work.check_lessons exports.write imports.read_repository
    imports.write imports.apply imports.check_statements imports.prune imports.restore
    notices.post notices.post_all notices.mail notices.mail_all
"""


def test_every_released_job_still_has_a_function():
    assert set(RELEASED_TASKS.split()) <= set(wiring.app.tasks)


def test_a_job_without_a_function_stops_start_up(monkeypatch):
    monkeypatch.delitem(wiring.JOBS, Task.EXPORT_FILES)
    with pytest.raises(ImproperlyConfigured, match=r"no function for exports\.write"):
        wiring.connect()


def test_a_scheduled_name_that_does_not_exist_stops_start_up(monkeypatch):
    monkeypatch.setitem(wiring.SCHEDULE, "repos.snyc", None)
    with pytest.raises(ImproperlyConfigured, match=r"no function for repos\.snyc"):
        wiring.connect()


def test_a_table_that_a_purge_would_miss_stops_start_up(monkeypatch):
    without_sessions = [label for label in wiring.PURGE_ORDER if label != "work.Session"]
    monkeypatch.setattr(wiring, "PURGE_ORDER", without_sessions)
    with pytest.raises(ImproperlyConfigured, match=r"work\.Session"):
        wiring.connect()


def test_a_name_that_does_not_exist_is_not_queued(database):
    with pytest.raises(ImproperlyConfigured, match=r"repos\.snyc"):
        outbox.enqueue("repos.snyc")
    assert not Job.objects.exists()
