"""Bearer tokens and their rate limit, for the SDK. Django's middleware never sees `/mcp`."""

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
    read_only: ReadOnly | None = None  # set by a tool that this grant may not call


class Verifier:
    async def verify_token(self, token: str) -> AccessToken | None:
        return await in_thread(_verify, token)


def _verify(token: str) -> Credential | None:
    actor = authenticate(token)
    if actor is None:
        return None
    check_rate(actor)
    return Credential(token=token, client_id=actor.client, scopes=[], actor=actor)


class Statuses:
    """Answer with the HTTP statuses that the SDK lets neither a verifier nor a tool give.

    A verifier's only refusal is 401, which would make a client sign in again for a rate limit or an
    outage. A tool's is always 200, but a read-only grant needs 403 to ask for the right to write.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_or_refuse(message: Message) -> None:
            credential = get_access_token()
            if not (isinstance(credential, Credential) and (refusal := credential.read_only)):
                await send(message)
            elif message["type"] == "http.response.start":
                body = {"error": "insufficient_scope", "detail": str(refusal)}
                await JSONResponse(body, refusal.status, ask_for_writing())(scope, receive, send)

        try:
            await self.app(scope, receive, send_or_refuse)
        except OverLimit as refusal:
            wait = {"Retry-After": str(refusal.retry_after)}
            await JSONResponse({"detail": str(refusal)}, refusal.status, wait)(scope, receive, send)
        except Exception as error:
            if not (detail := explain_outage(error)):
                raise
            await JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})(scope, receive, send)


def caller() -> Actor:
    return current_credential().actor


def current_credential() -> Credential:
    credential = get_access_token()
    assert isinstance(credential, Credential)  # the SDK lets no other request through
    return credential
