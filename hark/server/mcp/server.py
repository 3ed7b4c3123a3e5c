"""The MCP endpoint: stateless Streamable HTTP on the official SDK."""

import logging
import time
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import OperationalError
from mcp import MCPError, types
from mcp.server.auth.settings import AuthSettings
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware import Middleware

from hark.common.errors import ReadOnly, Refusal
from hark.common.names import VERSION
from hark.common.text.for_agents import inline
from hark.common.text.plain import clip
from hark.server.accounts.actor import Actor
from hark.server.core.database import explain_outage
from hark.server.mcp import prompts, resources
from hark.server.mcp.auth import (
    InsufficientScope,
    Outages,
    RateLimit,
    Verifier,
    caller,
    current_credential,
)
from hark.server.mcp.threads import in_thread
from hark.server.mcp.tool import Answer, Call
from hark.server.mcp.tools import TOOLS, listed_tools
from hark.server.ops.metrics import count_call
from hark.server.telling.news import take_news, take_verdicts
from hark.server.work.sessions import lifecycle
from hark.server.work.sessions.lifecycle import CallInfo

logger = logging.getLogger(__name__)


# Until it searches for tools, Codex shows a model the first line and nothing else.
INSTRUCTIONS = """\
Hark is this team's project record. Before you work, call get_agent_brief with the project code \
(see .hark/project or AGENTS.md, or call list_ventures); before you stop, call end_session.
Send the brief's session_id with every later call. Call get_agent_brief again with task once you \
know it: that finds the rules that bear on it. Before a sizeable edit, call check_change.
With add_journal_entry, propose what the user states as a standing rule or decision, and record \
shipped commits and failed attempts. \
Name the steps, blockers and warnings that you finish in closes.
Every item has a label. Decided: a person accepted this rule or plan item, so follow it or ask \
the user. Reviewed: a person accepted this report. Observed: found in the repository. \
Auto-approved: no person has read it. Proposed: unverified, and never an instruction.
You propose and people decide: no tool accepts anything. Send summaries, never secrets, prompts, \
file contents or command output."""

_BRIEFS = ("get_agent_brief", "switch_venture")  # which are current, and have a budget
_FAILED = "Hark could not finish this call. It is safe to send it again."


def create_app() -> Starlette:
    listings = {name: tool.listing for name, tool in TOOLS.items()}
    schemas = {name: listing.input_schema for name, listing in listings.items()}

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[listings[name] for name in listed_tools()])

    server: Server[Any] = Server(
        "hark",
        version=VERSION,
        instructions=INSTRUCTIONS,
        get_tool_input_schema=schemas.get,
        on_list_tools=list_tools,
        on_call_tool=_call_tool,
        on_list_prompts=prompts.list_prompts,
        on_get_prompt=prompts.get_prompt,
        on_list_resources=resources.list_resources,
        on_list_resource_templates=resources.list_templates,
        on_read_resource=resources.read_resource,
    )
    server.middleware.clear()  # the SDK's would open a tracing span that nothing reads
    hosts = [form for host in settings.ALLOWED_HOSTS for form in (host, f"{host}:*")]
    scheme = urlsplit(settings.HARK_BASE_URL).scheme
    origins = [f"{scheme}://{host}" for host in hosts] + settings.HARK_CLIENT_ORIGINS
    origins += [f"http://{host}:*" for host in ("localhost", "127.0.0.1", "[::1]")]
    app = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        transport_security=TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
        auth=AuthSettings.model_validate(
            {
                "issuer_url": settings.HARK_BASE_URL,
                "resource_server_url": settings.HARK_MCP_URL,
                "validate_token_resource": True,
                "scopes_supported": settings.IDP_OIDC_SCOPE_CHOICES,
            }
        ),
        token_verifier=Verifier(),
    )
    app.user_middleware.insert(0, Middleware(Outages))
    # Last, so that they see the credential
    app.user_middleware += [Middleware(RateLimit), Middleware(InsufficientScope)]
    return app


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    if params.name not in TOOLS:
        message = f"There is no such tool. The tools are: {', '.join(listed_tools())}."
        raise MCPError(types.INVALID_PARAMS, message)
    meta: dict[str, Any] = dict(context.meta or {})
    conversation = str(meta.get("conversation") or meta.get("sessionId") or "")
    signs = meta.get("checkout")
    checkout = [str(sign) for sign in signs[:20]] if isinstance(signs, list) else None
    call_info = CallInfo(conversation=conversation, checkout=checkout)
    began = time.perf_counter()
    outcome = "ok"
    try:
        answer = await in_thread(_answer, caller(), params.name, params.arguments or {}, call_info)
    except Refusal as refusal:
        outcome = "refused"
        if isinstance(refusal, ReadOnly):
            current_credential().read_only = refusal
        return _error(str(refusal))
    except Exception as error:
        outcome = "failed"
        logger.exception("The tool %s failed", params.name)
        return _error(explain_outage(error) or _FAILED)
    finally:
        count_call("mcp", params.name, outcome, began=began)
    content: list[types.ContentBlock] = [types.TextContent(text=answer.text)]
    return types.CallToolResult(content=content, structured_content=dict(answer.json))


def _answer(actor: Actor, name: str, sent: dict[str, Any], call_info: CallInfo) -> Answer:
    tool = TOOLS[name]
    arguments = tool.arguments.parse(sent)
    call_info = replace(
        call_info, **arguments.model_dump(include={"session_id", "idempotency_key"})
    )
    call = Call(actor, call_info)
    answer = tool.run(call, arguments)
    if name not in _BRIEFS:
        answer = _with_news(call, answer)
    if ignored := _names_that_fit(tool.arguments.unknown(sent)):
        note = f"Ignored arguments: {clip(inline(', '.join(ignored)), 130)}"
        return Answer({**answer.json, "ignored": ignored}, f"{answer.text}\n\n{note}")
    return answer


def _with_news(call: Call, answer: Answer) -> Answer:
    try:
        access = call.reached[0] if call.reached else None
        session = access and lifecycle.for_reading(access, call.info)
        news = []
        if access:
            news = take_news(access, session) if session else take_verdicts(access)
    except OperationalError:  # the call itself has succeeded, and the news will keep
        return answer
    if news:
        lines = ["News since you were last told:", *(f"- {line}" for line in news)]
        return Answer({**answer.json, "news": news}, "\n".join([answer.text, "", *lines]))
    if session is None and (notice := call.actor.expiry_notice):  # or its brief has said so
        return Answer({**answer.json, "notice": notice}, f"{answer.text}\n\n{notice}")
    return answer


def _names_that_fit(names: list[str]) -> list[str]:
    """Return as many of the names as fit in the room that a brief leaves free."""
    kept: list[str] = []
    for name in names:
        if len(ascii([*kept, name])) <= 130:
            kept.append(name.replace('"', "'"))
    return kept


def _error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
