"""Print the MCP reference page from the tools themselves: `make docs`."""

from typing import Any

from hark.server.mcp.server import INSTRUCTIONS
from hark.server.mcp.tools import CORE_TOOLS, TOOLS

_INTRODUCTION = """\
# MCP reference

<!-- Generated from the code by `make docs`. -->

The endpoint is `/mcp`: stateless Streamable HTTP with JSON replies and a bearer token. A bare
`tools/call` works without `initialize`. [Formats](formats.md) describes what the tools return.

- `venture` is a project's code, in any letter case, or its UUID. `project` works in its place.
- `session_id` comes from the brief. [Sessions](concepts.md#sessions) says what happens without it.
- A write that repeats an `idempotency_key` returns the first result and stores nothing.
- A list may be sent as JSON text, or as one item a line. Text may be sent as a list of lines.
  `null` counts as not sent.
- An unknown argument does not fail the call; the result names it under `ignored`.
- A read-only tool changes no record. It may open a session or leave a receipt.
- The prompts are `mine` (first rules), `curate` (directives and checks) and `handoff`.
- The resources `hark://V-012/brief` and `hark://V-012/D-3` hold the text of `get_agent_brief` and
  `context_read`.
"""


def reference() -> str:
    instructions = "\n>\n".join(f"> {line}" for line in INSTRUCTIONS.splitlines())
    blocks = [_INTRODUCTION.strip(), "## Server instructions", instructions]
    for tool in TOOLS.values():
        schema = tool.arguments.input_schema()
        access = "Read-only." if tool.read_only else "Writes."
        access += "" if tool.name in CORE_TOOLS else " Listed only where `HARK_MCP_TOOLS=all`."
        blocks += [f"## `{tool.name}`", f"{tool.description} {access}"]
        if rows := [
            _row(name, field, required=name in schema.get("required", []))
            for name, field in schema["properties"].items()
        ]:
            blocks.append("\n".join(["| Argument | Type | Notes |", "|---|---|---|", *rows]))
    return "\n\n".join(blocks)


def _row(name: str, field: dict[str, Any], *, required: bool) -> str:
    choices = ", ".join(f"`{choice}`" for choice in field.get("enum", []))
    notes = ["Required" if required else "", field.get("description", ""), choices]
    return f"| `{name}` | {field['type']} | {'. '.join(filter(None, notes))} |"
