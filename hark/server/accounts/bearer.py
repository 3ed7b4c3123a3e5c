"""Recognise a bearer token, personal or OAuth. MCP and REST both come here."""

from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import OperationalError

from hark.common.names import TOKEN_PREFIX
from hark.server.accounts import tokens
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import Grant, Token
from hark.server.accounts.oauth.grants import find_grant
from hark.server.core import clock

LAST_USE_PRECISION = timedelta(minutes=1)  # spares most reads a write


def authenticate(secret: str) -> Actor | None:
    """Return the agent that the token stands for. Nothing is cached: revoking works at once."""
    credential: Token | Grant | None
    is_personal = secret.startswith(TOKEN_PREFIX)
    credential = tokens.find_token(secret) if is_personal else find_grant(secret)
    if credential is None:
        return None
    now = clock.now()
    if credential.last_used_at is None or now - credential.last_used_at > LAST_USE_PRECISION:
        with suppress(OperationalError):  # on a full disk, reading must go on
            type(credential).objects.filter(pk=credential.pk).update(last_used_at=now)
    token = credential if isinstance(credential, Token) else None
    return Actor(
        user=credential.user,
        client=credential.name,
        credential=credential.pk,
        is_a_grant=token is None,
        can_write=credential.can_write,
        only_project=token.project_id if token else None,
        service=token.service if token else "",
        expires_at=token.expires_at if token else None,
    )


def ask_for_writing() -> dict[str, str]:
    """Return the header of a 403 that sends a client to ask its person for the scope `write`."""
    metadata = f"{settings.HARK_BASE_URL}/.well-known/oauth-protected-resource/mcp"
    facts = f'error="insufficient_scope", scope="read write", resource_metadata="{metadata}"'
    return {"WWW-Authenticate": f"Bearer {facts}"}
