"""Every MCP tool, in the order in which an agent meets them."""

from types import ModuleType

from django.conf import settings

from hark.server.mcp.tool import Tool
from hark.server.mcp.tools import hosted_protocol, projects, reading, sessions, writing


def _tools_of(*modules: ModuleType) -> dict[str, Tool]:
    declared = (value for module in modules for value in vars(module).values())
    return {tool.name: tool for tool in declared if isinstance(tool, Tool)}


CORE_TOOLS = _tools_of(projects, sessions, reading, writing)
TOOLS = CORE_TOOLS | _tools_of(hosted_protocol)


def listed_tools() -> dict[str, Tool]:
    return TOOLS if settings.HARK_MCP_TOOLS == "all" else CORE_TOOLS
