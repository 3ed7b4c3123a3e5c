from datetime import timedelta

from django.apps import apps

from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import NotYet, enqueue, enqueue_once
from hark.server.core.ledger.models import Verification
from hark.server.core.ledger.verify import verify_chain
from hark.server.projects.models import REACHABLE, Project, State

ROWS_AT_A_TIME = 200
VERIFIED_FOR = timedelta(days=1)

purge_order: list[str] = []  # filled by `hark.wiring`


def purge(project_id: str) -> None:
    """Remove every row that belongs to a deleted project. Its events hold no text, and stay."""
    project = Project.objects.get(pk=project_id, state=State.DELETED)
    for label in purge_order:
        rows = apps.get_model(label)._default_manager.filter(project=project)
        if ids := list(rows.order_by().values_list("pk", flat=True)[:ROWS_AT_A_TIME]):
            rows.filter(pk__in=ids).delete()
            raise NotYet(0)
    enqueue(Task.DROP_MIRRORS, project_id)
    enqueue(Task.CLEAR_TRACES)


def verify(project_id: str) -> None:
    """Verify every event and every row, since any may have been altered since the last time."""
    for project in Project.objects.filter(pk=project_id, state__in=REACHABLE):
        checks = Verification.objects.filter(chain=project.chain_id, position__gt=0)
        last = checks.values_list("position", "hash").first()
        report = verify_chain(project.chain_id, last=last)
        result = {"at": clock.now(), "events": report.events, "problems": report.problems[:100]}
        if not report.problems:  # or a rewritten chain would pass tomorrow
            result |= {"position": report.head[0], "hash": report.head[1]}
        Verification.objects.update_or_create(chain_id=project.chain_id, defaults=result)


def verify_those_due() -> None:
    lately = Verification.objects.filter(at__gt=clock.now() - VERIFIED_FOR)
    shared = Project.objects.filter(state__in=REACHABLE, person=None)
    for project_id in shared.exclude(chain__in=lately.values("chain")).values_list("pk", flat=True):
        enqueue_once(Task.VERIFY_PROJECT, project_id)
