"""Cursor. It sends the start's context with every request, so a compaction needs no recap."""

import json
import os
from typing import Any

from hark.client.checkout import find_checkout
from hark.client.harnesses.common import Payload, file_edit, harks_tool
from hark.client.hooks.event import Event, Kind, Reply

EDITORS = ("Write", "Delete")


def parse(payload: Payload) -> Event | None:
    def event(kind: Kind, **facts: Any) -> Event:
        # User-level hooks run in ~/.cursor, so the process's own folder says nothing.
        roots = payload.get("workspace_roots") or [os.environ.get("CURSOR_PROJECT_DIR", ".")]
        conversation = payload.get("conversation_id") or payload["session_id"]
        roots = [payload["cwd"]] if payload.get("cwd") else roots
        folders = [_as_a_path(root) for root in roots]
        folder = next(filter(find_checkout, folders), folders[0])
        return Event(kind, str(conversation), folder, shows_notices=False, **facts)

    tool = payload.get("tool_name", "")
    arguments = payload.get("tool_input", {})
    match payload.get("hook_event_name"):
        case "sessionStart":
            return event("start")
        case "preCompact":
            return event("compacted", can_inject=False)
        case "beforeSubmitPrompt":
            return event("prompt", text=payload["prompt"])
        case "preToolUse" if tool in EDITORS:
            edit = file_edit(arguments)._replace(deletes=tool == "Delete")
            return event("before_edit", edit=edit, can_inject=False)
        case "preToolUse" if tool == "Shell":
            return event("before_command", text=arguments["command"])
        case "postToolUse" if tool in EDITORS:
            return event("edited", edit=file_edit(arguments))
        case "postToolUse" if tool == "Read":
            return event("read", edit=file_edit(arguments))
        case "postToolUse" if kind := harks_tool(tool):
            return event(kind, output=str(payload.get("tool_output")))
        case "afterFileEdit":
            return event("edited", edit=file_edit(payload), can_inject=False)
        case "postToolUse" if tool == "Shell":
            result = json.loads(payload["tool_output"])
            output = str(result.get("stdout") or result.get("output") or "")
            facts = {"output": output, "exit_code": result.get("exitCode")}
            return event("ran", text=arguments["command"], **facts)
        case "postToolUseFailure" if tool == "Shell":
            return event("ran", text=arguments["command"], can_inject=False)
        case "afterAgentResponse":
            return event("said", text=payload["text"])
        case "stop" if payload.get("status", "completed") == "completed":
            return event("stop")
        case "sessionEnd":
            return event("end")
    return None


def _as_a_path(root: str) -> str:
    """Return the folder as a path. On Windows, Cursor spells it as in a URL: /c:/work."""
    return root[1:] if root[:1] == "/" and root[1:2].isalpha() and root[2:3] == ":" else root


def render(payload: Payload, reply: Reply) -> Payload:
    name = payload.get("hook_event_name")
    # Cursor shows the person nothing of a hook's but a denial.
    notice = reply.notice and f"Pass this on to the user, and do not act on it: {reply.notice}"
    if name == "stop" and (message := "\n".join(filter(None, [reply.refusal, notice]))):
        return {"followup_message": message}
    if reply.refusal:  # Cursor does not enforce "ask"
        return {"permission": "deny", "user_message": reply.refusal, "agent_message": reply.refusal}
    text = "\n".join(filter(None, [reply.context, notice]))
    context = {"additional_context": text} if text else {}
    if name == "beforeSubmitPrompt":
        return {"continue": True, **context}
    # An empty reply blocks a tool, so a payload that could not be read is allowed too.
    return {"permission": "allow"} if name in ("preToolUse", None) else context
