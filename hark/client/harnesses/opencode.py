"""OpenCode, through the plugin in `opencode.js`, which adds `handler` and `cwd` to each call."""

import re
from typing import Any

from hark.client.harnesses.common import Payload, file_edit, harks_tool, patch_edit
from hark.client.hooks.event import Edit, Event, Kind, Reply

EDITORS = ("write", "edit", "apply_patch")


def parse(payload: Payload) -> Event | None:
    given = payload.get("input", {})
    output = payload.get("output", {})

    def event(kind: Kind, **facts: Any) -> Event:
        subagent = payload.get("subagent", "")
        return Event(kind, given["sessionID"], payload["cwd"], subagent=subagent, **facts)

    tool = given.get("tool", "")
    match payload.get("handler"):
        case "experimental.chat.system.transform":
            return event("start")
        case "session.compacted":  # the brief is in the system prompt, which outlasts this
            return event("compacted", can_inject=False)
        case "chat.message":
            texts = [part["text"] for part in output["parts"] if part["type"] == "text"]
            text = "\n\n".join(texts)  # an attached file is a part too
            return event("prompt", text=_unquoted(text) if output.get("isQuoted") else text)
        case "tool.execute.before" if tool in EDITORS:
            return event("before_edit", edit=_edit(output), can_inject=False)
        case "tool.execute.before" if tool == "bash":
            return event("before_command", text=output["args"]["command"])
        case "tool.execute.after" if tool in EDITORS:
            return event("edited", edit=_edit(given))
        case "tool.execute.after" if tool == "read":
            return event("read", edit=_edit(given))
        case "tool.execute.after" if kind := harks_tool(tool):
            return event(kind, output=str(output))
        case "tool.execute.after" if tool == "bash":
            facts = {"output": output["output"], "exit_code": output["metadata"].get("exit")}
            return event("ran", text=given["args"]["command"], **facts)
        case "session.idle":
            return event("stop", text=output.get("text", ""))
        case "dispose":
            return event("end")
    return None


def render(payload: Payload, reply: Reply) -> Payload:
    fields = {"context": reply.context, "refusal": reply.refusal, "notice": reply.notice}
    return {name: text for name, text in fields.items() if text}


def _unquoted(text: str) -> str:
    """Undo the quotes that `opencode run` puts around its argument. Piped input follows them."""
    quoted = re.match(r'"((?>(?:\\"|[^"])*))"(?=\n|$)', text)
    return quoted[1].replace('\\"', '"') + "\n" + text[quoted.end() :] if quoted else text


def _edit(holder: Payload) -> Edit:
    arguments = holder["args"]
    return patch_edit(arguments["patchText"]) if "patchText" in arguments else file_edit(arguments)
