"""A failed delivery stays in the outbox, which tries again and backs off."""

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue_once
from hark.server.notices import digests, webhooks
from hark.server.notices.models import Digest, Webhook
from hark.server.projects.models import Project, State


def _webhooks_behind() -> QuerySet[Webhook]:
    active = Webhook.objects.filter(project__state=State.ACTIVE, is_gone=False).exclude(url="")
    shared = Project.objects.filter(
        workspace=OuterRef("project__workspace"),
        holds_workspace_rules=True,
        state=State.ACTIVE,
        chain__position__gt=OuterRef("shared_told_position"),
    )
    return active.filter(Q(told_position__lt=F("project__chain__position")) | Exists(shared))


def _digests_due() -> QuerySet[Digest]:
    due = Digest.objects.filter(due_at__lte=clock.now(), user__is_active=True)
    return due if settings.HARK_SENDS_MAIL else due.none()


def post_all() -> None:
    for project_id in _webhooks_behind().values_list("pk", flat=True):
        enqueue_once(Task.POST_WEBHOOK, project_id)


def post(project_id: str) -> None:
    for webhook in _webhooks_behind().filter(project__id=project_id):
        webhooks.announce(webhook)


def mail_all() -> None:
    for user_id in _digests_due().values_list("pk", flat=True):
        enqueue_once(Task.MAIL_DIGEST, user_id)


def mail(user_id: str) -> None:
    for digest in _digests_due().filter(user__id=user_id):
        digests.send(digest)
