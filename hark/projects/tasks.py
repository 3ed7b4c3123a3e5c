from datetime import timedelta

from django.conf import settings
from django.db import models

from hark.celery import app
from hark.jobs.outbox import NotYet, enqueue, enqueue_once
from hark.ledger.models import Verification
from hark.ledger.verify import verify_chain
from hark.lib import clock
from hark.projects.models import REACHABLE, Project, State

ROWS_AT_A_TIME = 200
VERIFIED_FOR = timedelta(days=1)


@app.task(name="projects.purge")
def purge(project_id: str) -> None:
    """Remove every row that belongs to a deleted project. Its events hold no text, and stay."""
    project = Project.objects.get(pk=project_id, state=State.DELETED)
    for relation in _belongings():
        rows = relation.field.model._default_manager.filter(**{relation.field.name: project})
        if ids := list(rows.order_by().values_list("pk", flat=True)[:ROWS_AT_A_TIME]):
            rows.filter(pk__in=ids).delete()
            raise NotYet(0)
    enqueue("repos.drop_mirrors", project_id)
    enqueue("records.clear_traces")


def _belongings() -> list[models.ForeignObjectRel]:
    """The upper layers' first, since their rows refer to those of the lower."""
    relations = [
        field
        for field in Project._meta.get_fields(include_hidden=True)
        if isinstance(field, models.ForeignObjectRel) and field.on_delete is models.CASCADE
    ]
    layers = [name.removeprefix("hark.") for name in settings.INSTALLED_APPS]
    return sorted(relations, key=lambda each: -layers.index(each.field.model._meta.app_label))


@app.task(name="projects.verify")
def verify(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state__in=REACHABLE):
        report = verify_chain(project.chain_id)
        found = {"at": clock.now(), "events": report.events, "problems": report.problems[:100]}
        Verification.objects.update_or_create(chain_id=project.chain_id, defaults=found)


@app.task(name="projects.verify_all")
def verify_those_due() -> None:
    lately = Verification.objects.filter(at__gt=clock.now() - VERIFIED_FOR)
    shared = Project.objects.filter(state__in=REACHABLE, person=None)
    for project_id in shared.exclude(chain__in=lately.values("chain")).values_list("pk", flat=True):
        enqueue_once("projects.verify", project_id)
