"""Every MCP tool, in the order in which an agent meets them."""

from hark.server.mcp.tool import Tool
from hark.server.mcp.tools import features, projects, reading, sessions, writing

TOOLS: dict[str, Tool] = {
    each.name: each
    for module in (projects, sessions, reading, writing, features)
    for each in vars(module).values()
    if isinstance(each, Tool)
}
