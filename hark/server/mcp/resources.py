"""A project's brief and its records, for a user to attach. Each is a tool's answer."""

import re

from mcp import types
from mcp.shared.exceptions import MCPError

from hark.common.errors import Refusal
from hark.server.mcp.auth import caller
from hark.server.mcp.threads import in_thread
from hark.server.mcp.tool import Answer, Call
from hark.server.mcp.tools import TOOLS
from hark.server.work.sessions.lifecycle import CallInfo

MARKDOWN = "text/markdown"
_ADDRESS = re.compile(r"hark://([\w-]{1,40})/([\w-]{1,40})")


async def list_resources(context: object, params: object) -> types.ListResourcesResult:
    projects = (await _run("list_ventures")).json["ventures"]
    briefs = [
        types.Resource(
            uri=f"hark://{project['code']}/brief",
            name=f"{project['code']} brief",
            description=project["name"],
            mime_type=MARKDOWN,
        )
        for project in projects
    ]
    return types.ListResourcesResult(resources=briefs)


async def list_templates(context: object, params: object) -> types.ListResourceTemplatesResult:
    templates = [
        types.ResourceTemplate(uri_template=address, name=name, mime_type=MARKDOWN)
        for name, address in [("brief", "hark://{code}/brief"), ("record", "hark://{code}/{ref}")]
    ]
    return types.ListResourceTemplatesResult(resource_templates=templates)


async def read_resource(
    context: object, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    address = _ADDRESS.fullmatch(params.uri)
    if address is None:
        problem = "A resource is hark://CODE/brief or hark://CODE/REF, as in hark://V-012/D-3."
        raise MCPError(types.INVALID_PARAMS, problem)
    code, name = address.groups()
    if name.lower() == "brief":
        answer = await _run("get_agent_brief", venture=code)
    else:
        answer = await _run("context_read", venture=code, id=name)
    content = types.TextResourceContents(uri=params.uri, mime_type=MARKDOWN, text=answer.text)
    return types.ReadResourceResult(contents=[content])


async def _run(name: str, **arguments: str) -> Answer:
    tool = TOOLS[name]
    try:
        return await in_thread(
            tool.run, Call(caller(), CallInfo()), tool.arguments.parse(arguments)
        )
    except Refusal as refusal:
        raise MCPError(types.INVALID_PARAMS, str(refusal)) from None
