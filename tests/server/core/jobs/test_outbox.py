import threading
from contextlib import suppress

import pytest
from django.db import transaction
from kombu.exceptions import OperationalError

from hark.celery import app
from hark.server.core.jobs import outbox
from hark.server.core.jobs.leases import lease
from hark.server.core.jobs.models import Job
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.runner import running_jobs
from tests.cast import later, run_due
from tests.journeys.harness import eventually

pytestmark = pytest.mark.usefixtures("database")

runs = []
has_run = threading.Event()
may_end = threading.Event()


@app.task(name="tests.note")
def note(subject="tick"):
    runs.append(subject)
    has_run.set()
    if subject == "broken":
        raise ValueError("what an agent wrote")


@app.task(name="tests.slow")
def slow(subject):
    may_end.wait(60)


@pytest.fixture(autouse=True)
def _no_runs_yet():
    runs.clear()
    has_run.clear()


def test_a_job_exists_only_if_its_transaction_commits():
    with suppress(ZeroDivisionError), transaction.atomic():
        outbox.enqueue("tests.note", "lost")
        raise ZeroDivisionError
    outbox.enqueue("tests.note", "kept")
    run_due()
    assert runs == ["kept"]
    assert not Job.objects.exists()


def test_a_burst_makes_one_run():
    for subject in "aaba":
        outbox.enqueue("tests.note", subject)
    run_due()
    assert runs == ["a", "b"]


def test_a_job_queued_during_a_run_gets_a_run_of_its_own():
    outbox.enqueue("tests.note", "a")
    claim = outbox.claim_next()
    outbox.enqueue("tests.note", "a")
    outbox.run_claimed(claim)
    run_due()
    assert runs == ["a", "a"]


def test_the_job_of_a_process_that_died_runs_when_its_claim_is_over():
    outbox.enqueue("tests.note", "a")
    abandoned = outbox.claim_next()
    run_due()
    assert runs == []
    with later(minutes=2):
        run_due()
    outbox.run_claimed(abandoned)
    assert runs == ["a"]


def test_a_failed_job_is_kept_and_tried_again_later():
    outbox.enqueue("tests.note", "broken")
    run_due()
    with later(seconds=3):
        run_due()
    assert runs == ["broken", "broken"]
    assert Job.objects.values_list("failures", "error").get() == (2, "ValueError")


def test_a_scheduled_job_recurs(monkeypatch):
    monkeypatch.setattr(outbox, "schedule", {"tests.note": outbox.timedelta(minutes=5)})
    outbox.install_schedule()
    outbox.install_schedule()
    for minutes in (0, 1, 6):
        with later(minutes=minutes):
            run_due()
    assert runs == ["tick", "tick"]


def test_the_runner_drains_the_outbox_in_the_background():
    with running_jobs():
        outbox.enqueue("tests.note", "a")
        assert has_run.wait(30)


def test_with_a_broker_a_claim_is_sent_and_sent_again_if_that_fails(settings, monkeypatch):
    sent = []

    def delay(claim):
        sent.append(claim)
        if len(sent) == 1:
            raise OperationalError
        app.tasks[Task.RUN_CLAIMED](claim)

    settings.REDIS_URL = "made-up"
    monkeypatch.setattr(outbox, "schedule", {})
    monkeypatch.setattr("hark.server.core.jobs.runner.broker_state", lambda: "ok")
    monkeypatch.setattr(app.tasks[Task.RUN_CLAIMED], "delay", delay)
    outbox.enqueue("tests.note", "a")
    with running_jobs():
        assert has_run.wait(30)
    assert (len(sent), runs) == (2, ["a"])


def test_slow_jobs_do_not_hold_up_an_export(owner, repo):
    may_end.clear()
    for number in range(10):
        outbox.enqueue("tests.slow", number)
    with running_jobs():
        try:
            owner.write("decision", "Keep the provider")
            eventually(lambda: "Keep the provider" in repo.read(".hark/DECISIONS.md"), 20)
        finally:
            may_end.set()


def test_a_lease_has_one_holder_at_a_time():
    with lease("export"), pytest.raises(outbox.NotYet), lease("export"):
        pass
    with lease("export") as renew:
        renew()
