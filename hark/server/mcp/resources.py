"""A project's brief and its records, for a user to attach."""

import re
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from hark.common.errors import NotFound, Refusal
from hark.server.mcp.arguments import OnProject
from hark.server.mcp.auth import caller
from hark.server.mcp.threads import in_thread
from hark.server.mcp.tool import Call
from hark.server.mcp.tools.reading import Read, context_read
from hark.server.projects.access import list_projects
from hark.server.projects.models import State
from hark.server.telling.brief import compose
from hark.server.telling.request import BriefRequest
from hark.server.work.sessions.lifecycle import CallInfo

MARKDOWN = "text/markdown"
NOT_FOUND_IN_OLDER_REVISIONS = -32002  # until 2025-11-25
_ADDRESS = re.compile(r"hark://([\w-]{1,40})/([\w-]{1,40})")


async def list_resources(context: object, params: object) -> types.ListResourcesResult:
    projects = list_projects(caller()).filter(state=State.ACTIVE)
    briefs = [
        types.Resource(
            uri=f"hark://{project.code}/brief",
            name=f"{project.code} brief",
            description=project.name,
            mime_type=MARKDOWN,
        )
        for project in await in_thread(lambda: list(projects))
    ]
    return types.ListResourcesResult(resources=briefs)


async def list_templates(context: object, params: object) -> types.ListResourceTemplatesResult:
    templates = [
        types.ResourceTemplate(uri_template=address, name=name, mime_type=MARKDOWN)
        for name, address in [("brief", "hark://{code}/brief"), ("record", "hark://{code}/{ref}")]
    ]
    return types.ListResourceTemplatesResult(resource_templates=templates)


async def read_resource(
    context: ServerRequestContext[Any, Any], params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    try:
        text = await in_thread(_read, params.uri)
    except NotFound as refusal:
        is_modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        code = types.INVALID_PARAMS if is_modern else NOT_FOUND_IN_OLDER_REVISIONS
        raise MCPError(code, str(refusal), {"uri": params.uri}) from None
    except Refusal as refusal:
        raise MCPError(types.INVALID_PARAMS, str(refusal)) from None
    content = types.TextResourceContents(uri=params.uri, mime_type=MARKDOWN, text=text)
    return types.ReadResourceResult(contents=[content])


def _read(uri: str) -> str:
    address = _ADDRESS.fullmatch(uri)
    if address is None:
        raise NotFound(
            "A resource is hark://CODE/brief or hark://CODE/REF, as in hark://V-012/D-3."
        )
    code, name = address.groups()
    call = Call(caller(), context_read.name, CallInfo())
    if name.lower() != "brief":
        return context_read.run(call, Read(venture=code, id=name)).text
    # A client may read a resource just to show it, so this opens no session.
    access = call.access(OnProject(venture=code), joins=False)
    return compose(access, BriefRequest(agent=call.actor.client), None).text
