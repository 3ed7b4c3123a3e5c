"""The MCP endpoint: stateless Streamable HTTP on the official SDK."""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress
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

from hark.common.errors import ReadOnly, Refusal
from hark.common.names import VERSION
from hark.common.text.for_agents import inline
from hark.common.text.plain import clip
from hark.server.accounts.actor import Actor
from hark.server.core.database import explain_outage
from hark.server.mcp import prompts, resources
from hark.server.mcp.auth import Statuses, Verifier, caller, current_credential
from hark.server.mcp.threads import in_thread
from hark.server.mcp.tool import Answer, Call, Tool
from hark.server.mcp.tools import TOOLS, listed_tools
from hark.server.ops.metrics import count_call
from hark.server.telling.news import take_news, take_verdicts
from hark.server.work.models import client_key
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
    server: Server[Any] = Server(
        "hark",
        version=VERSION,
        instructions=INSTRUCTIONS,
        # The SDK would search each call's schema for arguments that headers repeat. There are none.
        get_tool_input_schema=lambda name: None,
        on_list_tools=_list_tools,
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
                "validate_token_resource": False,  # Hark issues tokens for itself alone
                "scopes_supported": settings.IDP_OIDC_SCOPE_CHOICES,
            }
        ),
        token_verifier=Verifier(),
    )
    app.add_middleware(Statuses)
    return app


async def _list_tools(context: object, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[tool.listing for tool in listed_tools().values()])


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    tool = TOOLS.get(params.name)
    if tool is None:
        message = f"There is no such tool. The tools are: {', '.join(listed_tools())}."
        raise MCPError(types.INVALID_PARAMS, message)
    sent = params.arguments or {}
    began = time.perf_counter()
    outcome = "ok"
    try:
        answer = await in_thread(_answer, caller(), tool, sent, context.meta or {})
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


def _answer(actor: Actor, tool: Tool, sent: dict[str, Any], meta: Mapping[str, Any]) -> Answer:
    arguments = tool.arguments.parse(sent)
    signs = meta.get("checkout")
    call_info = CallInfo(
        session_id=getattr(arguments, "session_id", ""),
        idempotency_key=getattr(arguments, "idempotency_key", ""),
        conversation=str(meta.get("conversation") or meta.get("sessionId") or ""),
        checkout=[str(sign) for sign in signs[:20]] if isinstance(signs, list) else None,
    )
    call = Call(actor, tool.name, call_info)
    answer = tool.run(call, arguments)
    if tool.name not in _BRIEFS:
        with suppress(OperationalError):  # the call itself has succeeded, and the news will keep
            answer = _with_news(call, answer)
    if ignored := _names_that_fit(tool.arguments.unknown(sent)):
        names = clip(inline(", ".join(ignored)), 130)
        return answer.adding(f"Ignored arguments: {names}", ignored=ignored)
    return answer


def _with_news(call: Call, answer: Answer) -> Answer:
    if (access := call.reached) and not _is_a_bystander(call):
        news = take_news(access, call.session) if call.session else take_verdicts(access)
        if news:
            lines = ["News since you were last told:", *(f"- {line}" for line in news)]
            return answer.adding("\n".join(lines), news=news)
    if call.session is None and (notice := call.actor.expiry_notice):  # or its brief has said so
        return answer.adding(notice, notice=notice)
    return answer


def _is_a_bystander(call: Call) -> bool:
    """Say whether the call only shares a sign-in with a session's hooks, as a terminal does."""
    if call.session is None or call.info.names_a_session:
        return False
    return call.session.client_key != client_key(call.actor.client)


def _names_that_fit(names: list[str]) -> list[str]:
    """Return as many of the names as fit in the room that a brief leaves free."""
    kept: list[str] = []
    for name in names:
        if len(ascii([*kept, name])) <= 130:
            kept.append(name.replace('"', "'"))
    return kept


def _error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
