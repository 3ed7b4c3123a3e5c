"""One email a day, to those who ask, on what awaits their review."""

from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.urls import reverse

from hark.accounts.actor import Actor
from hark.base.errors import Invalid
from hark.lib import clock
from hark.notices.models import Digest
from hark.records.review import inbox
from hark.records.review.staleness import stale_rules
from hark.text.plain import excerpt

EVERY = timedelta(days=1)
LISTED = 10


def wants_digest(actor: Actor) -> bool:
    return Digest.objects.filter(user=actor.user).exists()


def set_digest(actor: Actor, *, wanted: bool) -> None:
    actor.require_person()
    if not wanted:
        Digest.objects.filter(user=actor.user).delete()
    elif settings.HARK_SENDS_MAIL:
        Digest.objects.get_or_create(user=actor.user, defaults={"due_at": clock.now()})
    else:
        raise Invalid("This Hark sends no mail. Its operator can set EMAIL_URL.")


def send(digest: Digest) -> None:
    """With nothing to review, there is no mail."""
    actor = Actor.person(digest.user)
    blocks = []
    total = 0
    for project in inbox.reviewed_by(actor):
        waiting = inbox.waiting(actor, [project]).select_related("record")
        lines = [f"  {each.record.ref} “{excerpt(each.title, 100)}”" for each in waiting[:LISTED]]
        lines += [f"  {each.record.ref}: {each.reason}" for each in stale_rules(project)[:LISTED]]
        count = waiting.count() + stale_rules(project).count()
        lines += [f"  and {count - len(lines)} more"] if count > len(lines) else []
        blocks += ["\n".join([str(project), *lines])] if count else []
        total += count
    if total:
        links = (
            f"Review them: {settings.HARK_BASE_URL}{reverse('inbox')}\n"
            f"Stop these emails: {settings.HARK_BASE_URL}{reverse('account')}\n"
        )
        subject = f"{total} item{'s await' if total > 1 else ' awaits'} your review"
        body = "\n\n".join([*blocks, links])
        send_mail(settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + subject, body, None, [digest.user.email])
    days_due = (clock.now() - digest.due_at) // EVERY + 1  # so that its time of day stays
    Digest.objects.filter(pk=digest.pk).update(due_at=digest.due_at + EVERY * days_due)
