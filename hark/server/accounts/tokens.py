"""Personal and service tokens: issue, recognise and revoke."""

import hashlib
import secrets
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from hark.common import limits
from hark.common.errors import Invalid, NotFound
from hark.common.names import TOKEN_PREFIX
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import Token
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query


def create_token(
    actor: Actor,
    *,
    name: str,
    can_write: bool,
    project_id: UUID | None = None,
    expires_at: datetime | None = None,
    service: str = "",
) -> tuple[Token, str]:
    """Return the token and its secret, which cannot be shown again.

    A project only narrows a token: what it reaches is decided by membership, at each use.
    """
    actor.require_person()
    if expires_at and not clock.now() < expires_at <= limits.LATEST:
        raise Invalid("expires_at must be in the future.", field="expires_at")
    secret = TOKEN_PREFIX + secrets.token_hex(24)
    token = Token.objects.create(
        user=actor.user,
        name=limits.clean_name("name", name),
        digest=_digest(secret),
        ending=secret[-4:],
        can_write=can_write,
        project_id=project_id,
        expires_at=expires_at,
        service=limits.clean_name("service", service) if service.strip() else "",
    )
    return token, secret


def list_tokens(actor: Actor) -> QuerySet[Token]:
    actor.require_person()
    tokens = actor.user.tokens.filter(revoked_at=None)
    return tokens.select_related("project").order_by("-created_at")


def revoke_token(actor: Actor, *, token_id: UUID) -> None:
    if not list_tokens(actor).filter(pk=token_id).update(revoked_at=clock.now()):
        raise NotFound("You have no such token.")


def find_token(secret: str) -> Token | None:
    token = _live_token.first(digest=_digest(secret))
    return None if token is None or token.has_expired else token


@compiled_query
def _live_token(digest: Param) -> QuerySet[Token]:
    live = Token.objects.filter(revoked_at=None, user__is_active=True)
    return live.select_related("user").filter(digest=digest)


def _digest(secret: str) -> str:
    # The secret is 192 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()
