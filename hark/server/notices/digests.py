"""One email a day, to those who ask, on what needs them and what has happened."""

from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.urls import reverse

from hark.common.errors import Invalid
from hark.server.accounts.actor import Actor
from hark.server.core import clock
from hark.server.notices import catching_up
from hark.server.notices.models import Digest
from hark.server.notices.sections import Line, Section

INTERVAL = timedelta(days=1)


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
    """Mail what the home page says, unless nothing needs the person."""
    actor = Actor.person(digest.user)
    summary = catching_up.peek(actor, catching_up.followed_by(actor))
    if total := sum(section.total for section in summary.needs):
        blocks = ["Needs you", *map(_as_text, summary.needs)]
        if summary.happened:
            blocks.append(f"Since {summary.since:%Y-%m-%d %H:%M} UTC")
            blocks += map(_as_text, summary.happened)
        blocks.append(
            f"Your inbox: {settings.HARK_BASE_URL}{reverse('inbox')}\n"
            f"Stop these emails: {settings.HARK_BASE_URL}{reverse('account')}\n"
        )
        subject = f"{total} item{'s need' if total > 1 else ' needs'} you"
        body = "\n\n".join(blocks)
        send_mail(settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + subject, body, None, [digest.user.email])
    days_due = (clock.now() - digest.due_at) // INTERVAL + 1  # so that its time of day stays
    Digest.objects.filter(pk=digest.pk).update(due_at=digest.due_at + INTERVAL * days_due)


def _as_text(section: Section) -> str:
    lines = [_line_as_text(line, section) for line in section.lines]
    more = [f"  and {section.more} more"] if section.more else []
    return "\n".join([f"{section.heading}:", *lines, *more])


def _line_as_text(line: Line, section: Section) -> str:
    status = "" if line.status in ("", section.implied) else f"[{line.status}] "
    return f"  {status}{line.ref} “{line.text}” in {line.project}. {line.remark}".rstrip()
