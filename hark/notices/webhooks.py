"""A signed message, in a form that Slack takes, when something new needs review."""

import base64
import hmac
import json
import re
import secrets
from html import escape
from urllib.parse import urlsplit

from hark.accounts.actor import Actor, Right
from hark.base import limits
from hark.base.errors import Invalid
from hark.lib import clock, outbound
from hark.lib.sealing import Unsealable, seal, unseal
from hark.notices.models import Webhook
from hark.projects.access import Access, access_to
from hark.projects.models import Project
from hark.records.models import Revision
from hark.records.reading.queries import awaiting_review
from hark.text.plain import excerpt

LISTED = 10
_SECRET_PREFIX = "whsec_"


def get_webhook(project: Project) -> Webhook | None:
    return Webhook.objects.filter(project=project).exclude(url="").first()


def signing_secret(actor: Actor, webhook: Webhook) -> str:
    access_to(actor, webhook.project).require(Right.MANAGE)
    return _SECRET_PREFIX + unseal(webhook.secret)


def set_webhook(access: Access, *, url: str) -> None:
    """An empty address removes it. What is already in the queue is not announced."""
    access.require(Right.MANAGE)
    if url := url.strip():
        access.require_open()
    is_trusted = access.actor.user.is_administrator
    host = _vetted_host(url, is_trusted=is_trusted) if url else ""
    secret = base64.b64encode(secrets.token_bytes(32)).decode() if url else ""
    with access.gate(Right.MANAGE) as gate:
        where = {"url": seal(url), "host": host, "secret": seal(secret), "is_trusted": is_trusted}
        fresh = {"told_position": gate.next_position, "sent_at": None, "error": ""}
        webhook, _ = Webhook.objects.update_or_create(
            project=access.project, defaults=where | fresh
        )
        gate.append("webhook.set" if url else "webhook.removed", webhook)


def announce(webhook: Webhook) -> None:
    """Post what has entered the queue since the last time, as one message."""
    project = webhook.project
    position = webhook.project.chain.position
    entered = project.changes.filter(
        position__range=(webhook.told_position + 1, position), verb="proposed"
    )
    news = awaiting_review(project).filter(record__in=entered.values("record"))
    same = Webhook.objects.filter(pk=webhook.pk, url=webhook.url)
    if listed := list(news.select_related("record__project")[:LISTED]):
        try:
            _post(webhook, f"{project.pk}-{position}", _message(project, listed, news.count()))
        except (outbound.Unreachable, Unsealable) as error:
            same.update(error=str(error))
            raise
        same.update(sent_at=clock.now(), error="")
    same.update(told_position=position)


def _message(project: Project, listed: list[Revision], count: int) -> dict[str, object]:
    def as_text(text: str) -> str:  # Slack reads <…> as a link or a mention
        return escape(excerpt(text, 150), quote=False)

    what = f"{count} new proposals await" if count > 1 else "1 new proposal awaits"
    head = f"{what} review in {as_text(str(project))}"
    lines = [f"{each.record.ref} “{as_text(each.title)}”" for each in listed]
    return {
        "text": "\n".join([head, *lines, project.review_url]),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "event": "review.needed",
        "project": project.code,
        "count": count,
        "review_url": project.review_url,
        "records": [
            {"ref": each.record.ref, "kind": each.record.kind, "url": each.record.url}
            for each in listed
        ],
    }


def _post(webhook: Webhook, message_id: str, message: dict[str, object]) -> None:
    """Signed as Standard Webhooks says."""
    body = json.dumps(message).encode()
    timestamp = str(int(clock.now().timestamp()))
    key = base64.b64decode(unseal(webhook.secret))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    reply = outbound.request(unseal(webhook.url), headers, body, is_trusted=webhook.is_trusted)
    if not 200 <= reply.status < 300:
        raise outbound.Unreachable(f"{webhook.host} answered with the status {reply.status}.")


def _vetted_host(url: str, *, is_trusted: bool) -> str:
    limits.check_text("url", url, limits.PATH)
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        if not (re.fullmatch(r"https?://[!-~]+", url) and parts.hostname) or "@" in parts.netloc:
            raise ValueError
        may_be_plain = outbound.may_be_private(parts.hostname, is_trusted=is_trusted)
        if parts.scheme == "http" and not may_be_plain:
            raise Invalid("Only this Hark's administrator may give an http address.", field="url")
        outbound.vetted_host(parts.hostname, port, is_trusted=is_trusted)
    except ValueError:
        raise Invalid("Give an https address, with no user or password.", field="url") from None
    except outbound.Unreachable as error:
        raise Invalid(str(error), field="url") from None
    return parts.hostname
