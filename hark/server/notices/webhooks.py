"""A signed message, in a form that Slack takes, when something new needs review."""

import base64
import hmac
import json
import re
import secrets
from contextlib import suppress
from html import escape
from http import HTTPStatus
from urllib.parse import urlsplit

from django.utils.http import parse_http_date_safe

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.text.plain import excerpt
from hark.server.accounts.actor import Actor, Right
from hark.server.core import clock, outbound
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import NotYet, enqueue
from hark.server.core.sealing import Unsealable, seal, unseal
from hark.server.notices.models import Webhook
from hark.server.projects.access import Access, access_to
from hark.server.projects.actions import workspace_rules_of
from hark.server.projects.models import Project, State
from hark.server.records.models import Revision
from hark.server.records.reading.queries import awaiting_review

MAX_LISTED = 10
MAX_WAIT_SECONDS = 24 * 3600
_SECRET_PREFIX = "whsec_"


def get_webhook(project: Project) -> Webhook | None:
    return Webhook.objects.filter(project=project).exclude(url="").first()


def signing_secret(actor: Actor, webhook: Webhook) -> str:
    access_to(actor, webhook.project).require(Right.MANAGE)
    with suppress(Unsealable):  # the secret key has changed, which the webhook's last error says
        return _SECRET_PREFIX + unseal(webhook.secret)
    return ""


def set_webhook(access: Access, *, url: str) -> None:
    """Set the address, or remove it with an empty one. What is already queued is not announced."""
    access.require(Right.MANAGE)
    if url := url.strip():
        access.require_open()
    is_trusted = access.actor.user.is_administrator
    host = _vetted_host(url, is_trusted=is_trusted) if url else ""
    secret = base64.b64encode(secrets.token_bytes(32)).decode() if url else ""
    with access.gate(Right.MANAGE) as gate:
        shared = workspace_rules_of(access.project.workspace_id)
        webhook = Webhook(
            project=access.project,
            url=seal(url),
            host=host,
            secret=seal(secret),
            is_trusted=is_trusted,
            told_position=gate.next_position,
            shared_told_position=shared.chain.position if shared else 0,
        )
        webhook.save()  # over any old row, so its errors and retries go
        gate.append("webhook.set" if url else "webhook.removed", webhook)
        enqueue(Task.POST_WEBHOOK, access.project.pk)  # or a wait for the old address would go on


def announce(webhook: Webhook) -> None:
    """Post what has entered the project's queue since the last time, and the workspace's."""
    _announce(webhook, webhook.project, "told_position", "sending_position")
    shared = workspace_rules_of(webhook.project.workspace_id)
    if shared and shared.is_reachable and not Webhook.objects.get(pk=webhook.pk).is_gone:
        _announce(webhook, shared, "shared_told_position", "shared_sending_position")


def _is_first_at_its_address(webhook: Webhook) -> bool:
    """Say whether this project announces the workspace's rules, of those that share a channel."""
    earlier = Webhook.objects.filter(
        project__workspace=webhook.project.workspace_id,
        project__state=State.ACTIVE,
        project__chain_id__lt=webhook.project.chain_id,
        host=webhook.host,
        is_gone=False,
    )
    with suppress(Unsealable):  # posting reports that
        return unseal(webhook.url) not in [unseal(other.url) for other in earlier]
    return True


def _announce(webhook: Webhook, project: Project, told: str, sending: str) -> None:
    """Post one ledger's new proposals. `told` and `sending` name its position's columns."""
    position = getattr(webhook, sending) or project.chain.position  # a retry keeps its id
    entered = project.changes.filter(
        position__range=(getattr(webhook, told) + 1, position), verb="proposed"
    )
    news = awaiting_review(project).filter(record__in=entered.values("record"))
    row = Webhook.objects.filter(pk=webhook.pk, url=webhook.url)
    listed = list(news.select_related("record__project")[:MAX_LISTED])
    if listed and (project.is_ordinary or _is_first_at_its_address(webhook)):
        row.update(**{sending: position})
        message = _message(project, listed, news.count())
        try:
            reply = _post(webhook, f"{project.pk}-{position}", message)
        except (outbound.Unreachable, Unsealable) as error:
            row.update(error=str(error))
            raise
        if not 200 <= reply.status < 300:
            refusal = f"{webhook.host} answered with the status {reply.status}."
            row.update(error=refusal, is_gone=reply.status == HTTPStatus.GONE)
            if reply.status == HTTPStatus.GONE:
                return
            wait = _seconds_to_wait(reply.headers.get("Retry-After", ""))
            raise NotYet(wait) if wait else outbound.Unreachable(refusal)
        row.update(sent_at=clock.now(), error="")
    row.update(**{told: position, sending: None})


def _seconds_to_wait(retry_after: str) -> float:
    """Read a Retry-After header, which holds seconds or a date."""
    date = parse_http_date_safe(retry_after)
    seconds = date - clock.now().timestamp() if date else 0
    if re.fullmatch(r"[0-9]{1,12}", retry_after.strip()):
        seconds = int(retry_after)
    return min(max(seconds, 0), MAX_WAIT_SECONDS)


def _message(project: Project, listed: list[Revision], count: int) -> dict[str, object]:
    def as_text(text: str) -> str:  # Slack reads <…> as a link or a mention
        return escape(excerpt(text, 150), quote=False)

    what = f"{count} new proposals await" if count > 1 else "1 new proposal awaits"
    head = f"{what} review in {as_text(str(project))}"
    lines = [f"{proposal.record.ref} “{as_text(proposal.title)}”" for proposal in listed]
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
            {"ref": proposal.record.ref, "kind": proposal.record.kind, "url": proposal.record.url}
            for proposal in listed
        ],
    }


def _post(webhook: Webhook, message_id: str, message: dict[str, object]) -> outbound.Reply:
    """Post the message, signed as Standard Webhooks says."""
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
    return outbound.request(unseal(webhook.url), headers, body, is_trusted=webhook.is_trusted)


def _vetted_host(url: str, *, is_trusted: bool) -> str:
    limits.check_text("url", url, limits.PATH)
    try:
        parts = urlsplit(url)
        is_plain = re.fullmatch(r"https?://[!-~]+", url) and "@" not in parts.netloc
        if not (is_plain and parts.hostname and parts.port != 0):
            raise ValueError
        may_be_plain = outbound.may_be_private(parts.hostname, is_trusted=is_trusted)
        if parts.scheme == "http" and not may_be_plain:
            raise Invalid("Only this Hark's administrator may give an http address.", field="url")
        outbound.vetted_address(url, is_trusted=is_trusted)
    except ValueError:
        raise Invalid("Give an https address, with no user or password.", field="url") from None
    except outbound.Unreachable as error:
        raise Invalid(str(error), field="url") from None
    return parts.hostname
