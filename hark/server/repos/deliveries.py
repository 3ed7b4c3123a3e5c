"""A forge's webhook, which asks for a sync."""

from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils.crypto import salted_hmac

from hark.common.errors import Forbidden
from hark.server.accounts.actor import Actor, Right
from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.projects.access import access_to
from hark.server.repos.forges import FORGES
from hark.server.repos.models import Delivery, Repository

KEEP_DELIVERIES_FOR = timedelta(days=8)  # a forge redelivers for a week at most


def webhook_secret(actor: Actor, repository: Repository) -> str:
    access_to(actor, repository.project).require(Right.MANAGE)
    return _secret(repository)


def _secret(repository: Repository) -> str:
    """Derive the secret, which is not stored. All that it can do is ask for a sync."""
    subject = f"{repository.pk} {repository.location}"
    return salted_hmac("hark.webhook", subject, algorithm="sha256").hexdigest()


def receive_webhook(repository_id: UUID, headers: Mapping[str, str], body: bytes) -> bool:
    """Queue a sync, unless this delivery has been seen.

    The payload is never read. It may be late, out of order or cut short, and git and the API
    have the truth.
    """
    repository = Repository.objects.filter(pk=repository_id).exclude(forge="").first()
    delivery_id = repository and FORGES[repository.forge].delivery_id(
        headers, body, _secret(repository)
    )
    if not repository or not delivery_id:
        raise Forbidden("The signature is wrong.")
    with transaction.atomic():
        repository.deliveries.filter(at__lt=clock.now() - KEEP_DELIVERIES_FOR).delete()
        _, is_new = Delivery.objects.get_or_create(repository=repository, key=delivery_id[:100])
        if is_new:
            enqueue(Task.SYNC_REPOSITORY, repository_id)
    return is_new
