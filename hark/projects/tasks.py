from datetime import datetime, timedelta

from django.db import models

from hark.jobs.names import Task
from hark.jobs.outbox import NotYet, enqueue, enqueue_once
from hark.ledger.models import Verification
from hark.ledger.verify import Report, verify_chain
from hark.lib import clock
from hark.projects.models import REACHABLE, Project, State

ROWS_AT_A_TIME = 200
VERIFIED_FOR = timedelta(days=1)
WHOLLY_VERIFIED_FOR = timedelta(days=7)
MOST_NEWS = 50_000  # events. Their rows' keys are held in memory

purge_order: list[tuple[type[models.Model], str]] = []  # filled by `hark.wiring`


def purge(project_id: str) -> None:
    """Remove every row that belongs to a deleted project. Its events hold no text, and stay."""
    project = Project.objects.get(pk=project_id, state=State.DELETED)
    for model, field in purge_order:
        rows = model._default_manager.filter(**{field: project})
        if ids := list(rows.order_by().values_list("pk", flat=True)[:ROWS_AT_A_TIME]):
            rows.filter(pk__in=ids).delete()
            raise NotYet(0)
    enqueue(Task.DROP_MIRRORS, project_id)
    enqueue(Task.CLEAR_TRACES)


def verify(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state__in=REACHABLE):
        _note(project, verify_chain(project.chain_id), whole_at=None)


def verify_news(project_id: str) -> None:
    """Go on from the last check if it found nothing. A row altered since shows within a week."""
    checks = Verification.objects.filter(whole_at__gt=clock.now() - WHOLLY_VERIFIED_FOR)
    last = checks.filter(chain__project__id=project_id, chain__project__state__in=REACHABLE).first()
    if last is None or last.problems or last.chain.position - last.position > MOST_NEWS:
        return verify(project_id)
    report = verify_chain(last.chain_id, since=(last.position, last.hash))
    report.events += last.events
    return _note(Project.objects.get(pk=project_id), report, whole_at=last.whole_at)


def _note(project: Project, report: Report, *, whole_at: datetime | None) -> None:
    """Without `whole_at`, this check was itself a whole one."""
    now = clock.now()
    found = {"at": now, "events": report.events, "problems": report.problems[:100]}
    found |= {"position": report.head[0], "hash": report.head[1], "whole_at": whole_at or now}
    Verification.objects.update_or_create(chain_id=project.chain_id, defaults=found)


def verify_those_due() -> None:
    lately = Verification.objects.filter(at__gt=clock.now() - VERIFIED_FOR)
    shared = Project.objects.filter(state__in=REACHABLE, person=None)
    for project_id in shared.exclude(chain__in=lately.values("chain")).values_list("pk", flat=True):
        enqueue_once(Task.VERIFY_NEWS, project_id)
