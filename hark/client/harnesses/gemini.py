"""Gemini CLI. It has no event after a compression, so there is no recap."""

from hark.client.harnesses.common import Payload, context_and_notice, event, file_edit, harks_tool
from hark.client.hooks.event import Event, Reply

EDITORS = ("write_file", "replace")


def parse(payload: Payload) -> Event | None:
    tool = payload.get("tool_name", "")
    arguments = payload.get("tool_input", {})
    result = payload.get("tool_response", {})
    match payload.get("hook_event_name"):
        case "SessionStart":
            return event("start", payload)
        case "BeforeAgent":
            return event("prompt", payload, text=as_typed(payload["prompt"]))
        case "BeforeTool" if tool in EDITORS:
            return event("before_edit", payload, edit=file_edit(arguments), can_inject=False)
        case "BeforeTool" if tool == "run_shell_command":
            return event("before_command", payload, text=arguments["command"])
        case "AfterTool" if tool in EDITORS and not result.get("error"):
            return event("edited", payload, edit=file_edit(arguments))
        case "AfterTool" if tool == "read_file":
            return event("read", payload, edit=file_edit(arguments))
        case "AfterTool" if kind := harks_tool(tool):
            return event(kind, payload, output=str(result))
        case "AfterTool" if tool == "run_shell_command":
            output = str(result.get("llmContent", ""))
            is_over = "\nProcess Group PGID:" in output and not arguments.get("is_background")
            exit_code = 1 if "\nExit Code: " in output else 0 if is_over else None
            command = arguments["command"]
            return event("ran", payload, text=command, output=output, exit_code=exit_code)
        case "AfterAgent":
            return event("stop", payload, text=payload.get("prompt_response") or "")
        case "SessionEnd":
            return event("end", payload)
    return None


def as_typed(prompt: str) -> str:
    """Leave out the files that it names with @, and the brief that a headless run begins with."""
    prompt = prompt.partition("--- Content from referenced files ---")[0]
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip("\n")
    return prompt


def render(payload: Payload, reply: Reply) -> Payload:
    # A question would end a headless run, so a refusal is always a denial.
    denial = {"decision": "deny", "reason": reply.refusal} if reply.refusal else {}
    return context_and_notice(payload, reply) | denial
