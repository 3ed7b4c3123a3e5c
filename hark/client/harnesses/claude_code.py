from hark.client.harnesses.common import Payload, context_and_notice, event, file_edit, harks_tool
from hark.client.hooks.event import Event, Reply

EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELLS = ("Bash", "PowerShell")


def parse(payload: Payload) -> Event | None:
    tool = payload.get("tool_name", "")
    arguments = payload.get("tool_input", {})
    result = payload.get("tool_response")
    match payload.get("hook_event_name"):
        case "SessionStart":
            return event("compacted" if payload.get("source") == "compact" else "start", payload)
        case "SubagentStart":
            return event("subagent_start", payload)
        case "UserPromptSubmit":
            return event("prompt", payload, text=payload["prompt"])
        case "PreToolUse" if tool in EDITORS:
            return event("before_edit", payload, edit=file_edit(arguments))
        case "PreToolUse" if tool in (*SHELLS, "Monitor") and "command" in arguments:
            return event("before_command", payload, text=arguments["command"])
        case "PostToolUse" if tool in EDITORS:
            return event("edited", payload, edit=file_edit(arguments), could_inject_before=True)
        case "PostToolUse" if tool == "Read":
            return event("read", payload, edit=file_edit(arguments))
        case "PostToolUse" if kind := harks_tool(tool):
            return event(kind, payload, output=str(result))
        case "PostToolUse" if tool in SHELLS:
            result = result if isinstance(result, dict) else {}
            is_over = not (result.get("interrupted") or arguments.get("run_in_background"))
            is_over = is_over and "backgroundTaskId" not in result
            facts = {"output": result.get("stdout", ""), "exit_code": 0 if is_over else None}
            return event("ran", payload, text=arguments["command"], **facts)
        case "PostToolUseFailure" if tool in SHELLS:
            error = payload.get("error", "")
            facts = {"output": error, "exit_code": 1 if error.startswith("Exit code") else None}
            return event("ran", payload, text=arguments["command"], **facts)
        case "Stop":
            return event("stop", payload, text=payload.get("last_assistant_message") or "")
        case "SessionEnd":
            return event("end", payload)
    return None


def render(payload: Payload, reply: Reply) -> Payload:
    output = context_and_notice(payload, reply)
    if reply.refusal and payload["hook_event_name"] == "Stop":
        output |= {"decision": "block", "reason": reply.refusal}
    elif reply.refusal:
        output.setdefault("hookSpecificOutput", {}).update(
            hookEventName="PreToolUse",
            permissionDecision="ask" if reply.ask else "deny",
            permissionDecisionReason=reply.refusal,
        )
    return output
