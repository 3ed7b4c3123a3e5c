"""A failed delivery stays in the outbox, which tries again and backs off."""

from django.conf import settings
from django.db.models import F, QuerySet

from hark.jobs.names import Task
from hark.jobs.outbox import enqueue_once
from hark.lib import clock
from hark.notices import digests, webhooks
from hark.notices.models import Digest, Webhook
from hark.projects.models import State


def _behind() -> QuerySet[Webhook]:
    active = Webhook.objects.filter(project__state=State.ACTIVE, is_gone=False).exclude(url="")
    return active.filter(told_position__lt=F("project__chain__position"))


def _due() -> QuerySet[Digest]:
    due = Digest.objects.filter(due_at__lte=clock.now(), user__is_active=True)
    return due if settings.HARK_SENDS_MAIL else due.none()


def post_all() -> None:
    for project_id in _behind().values_list("pk", flat=True):
        enqueue_once(Task.POST_WEBHOOK, project_id)


def post(project_id: str) -> None:
    for webhook in _behind().filter(project__id=project_id):
        webhooks.announce(webhook)


def mail_all() -> None:
    for user_id in _due().values_list("pk", flat=True):
        enqueue_once(Task.MAIL_DIGEST, user_id)


def mail(user_id: str) -> None:
    for digest in _due().filter(user__id=user_id):
        digests.send(digest)
