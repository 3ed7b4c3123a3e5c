"""One ASGI application: `/mcp` goes to the MCP SDK, and everything else to Django."""

import asyncio
import gc
import os
from contextlib import suppress
from typing import cast

from django.core.asgi import get_asgi_application
from django.core.handlers.asgi import ASGIHandler
from django.core.signals import request_finished, request_started
from django.urls import reverse
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hark.common import limits
from hark.server.core import connection_reuse

_LINGER_SECONDS = 30
_MCP_METADATA = "/.well-known/oauth-protected-resource"
_FOR_PROGRAMS = ("/mcp", "/.well-known/oauth-", "/identity/o/api/")


def create_app() -> ASGIApp:
    """A factory, since the SDK's lifespan can run only once for each app."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hark.settings")
    django_app = cast(ASGIApp, get_asgi_application())
    request_started.connect(connection_reuse.borrow, sender=ASGIHandler)
    request_finished.connect(connection_reuse.give_back, sender=ASGIHandler)
    # These need Django's models.
    from hark.server.mcp import server
    from hark.server.mcp.threads import in_thread
    from hark.server.web.uploads import is_an_archive_upload

    mcp_app = server.create_app()
    restore_path = reverse("restore")
    gc.freeze()  # what is loaded by now stays, and a full collection would walk all of it

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await mcp_app(scope, receive, send)
        is_restore = scope["path"] == restore_path
        if is_restore and await in_thread(is_an_archive_upload, Headers(scope=scope)):
            return await django_app(scope, receive, send)
        body, is_too_large = await _read_body(scope, receive)
        if is_too_large:
            detail = f"The request body is over the limit of {limits.REQUEST_BYTES >> 20} MiB."
            detail += " An owner who is signed in may send an archive of 1 GiB." * is_restore
            is_arriving = not body or body[-1].get("more_body", False)
            return await _refuse_body(detail, receive if is_arriving else None, send)
        receive = _replaying(body, receive)
        # Rewritten, not redirected: a client would drop its token on the way.
        if scope["path"] in ("/mcp", "/mcp/"):
            return await mcp_app({**scope, "path": "/mcp"}, receive, send)
        if scope["path"].startswith(_MCP_METADATA):
            return await mcp_app({**scope, "path": f"{_MCP_METADATA}/mcp"}, receive, send)
        return await django_app(scope, receive, send)

    # No cookie goes with these requests, so a page gains nothing that it has no token for.
    for_any_page = CORSMiddleware(
        dispatch,
        allow_origins=["*"],
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["WWW-Authenticate", "Retry-After"],
    )

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        is_for_programs = scope.get("path", "").startswith(_FOR_PROGRAMS)
        await (for_any_page if is_for_programs else dispatch)(scope, receive, send)

    return application


async def _read_body(scope: Scope, receive: Receive) -> tuple[list[Message], bool]:
    """Return the body's messages, and whether it is too large. Reading stops once that is known."""
    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal() and int(declared) > limits.REQUEST_BYTES:
        return [], True
    messages = [await receive()]
    size = 0
    while (size := size + len(messages[-1].get("body", b""))) <= limits.REQUEST_BYTES:
        if not messages[-1].get("more_body"):
            return messages, False
        messages.append(await receive())
    return messages, True


async def _refuse_body(detail: str, rest: Receive | None, send: Send) -> None:
    """Answer at once, and then discard the rest of the body for a while.

    To close a connection with unread data resets it, and its client would never see the answer.
    """
    answer = JSONResponse({"detail": detail})
    await send({"type": "http.response.start", "status": 413, "headers": answer.raw_headers})
    await send({"type": "http.response.body", "body": answer.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while rest and (await rest()).get("more_body"):
                pass
    await send({"type": "http.response.body"})


def _replaying(messages: list[Message], receive: Receive) -> Receive:
    waiting = iter(messages)

    async def replay() -> Message:
        return next(waiting, None) or await receive()

    return replay
