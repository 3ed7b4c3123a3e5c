"""Bearer tokens and their rate limit, for the SDK. Django's middleware never sees `/mcp`."""

from django.conf import settings
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from pydantic import ConfigDict, SkipValidation
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hark.common.errors import OverLimit, ReadOnly
from hark.server.accounts.actor import Actor
from hark.server.accounts.bearer import ask_for_writing, authenticate
from hark.server.accounts.quotas import check_rate
from hark.server.core.database import explain_outage
from hark.server.mcp.threads import in_thread


class Credential(AccessToken):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    actor: SkipValidation[Actor]
    over_limit: OverLimit | None = None
    read_only: ReadOnly | None = None


class Verifier:
    async def verify_token(self, token: str) -> AccessToken | None:
        return await in_thread(_verify, token)


class RateLimit:
    """Answer 429, which a verifier cannot: its only refusal is a 401, and a new sign-in."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        credential = get_access_token()
        app = self.app
        if isinstance(credential, Credential) and (refusal := credential.over_limit):
            headers = {"Retry-After": str(refusal.retry_after)}
            app = JSONResponse({"detail": str(refusal)}, refusal.status, headers)
        await app(scope, receive, send)


class InsufficientScope:
    """Answer 403, which a tool cannot, when a read-only grant has tried to write."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        credential = get_access_token()

        async def send_or_refuse(message: Message) -> None:
            if not (isinstance(credential, Credential) and (refusal := credential.read_only)):
                await send(message)
            elif message["type"] == "http.response.start":
                body = {"error": "insufficient_scope", "detail": str(refusal)}
                await JSONResponse(body, refusal.status, ask_for_writing())(scope, receive, send)

        await self.app(scope, receive, send_or_refuse)


class Outages:
    """A token that cannot be looked up gets 503: a 401 would make its client sign in again."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except Exception as error:
            if not (detail := explain_outage(error)):
                raise
            await JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})(scope, receive, send)


def _verify(token: str) -> Credential | None:
    actor = authenticate(token)
    if actor is None:
        return None
    credential = Credential(
        token=token, client_id=actor.client, scopes=[], resource=settings.HARK_MCP_URL, actor=actor
    )
    try:
        check_rate(actor)
    except OverLimit as refusal:
        credential.over_limit = refusal
    return credential


def caller() -> Actor:
    return current_credential().actor


def current_credential() -> Credential:
    credential = get_access_token()
    assert isinstance(credential, Credential)  # the SDK lets no other request through
    return credential
