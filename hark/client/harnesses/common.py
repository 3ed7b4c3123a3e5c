"""What several harnesses do alike."""

import os
from typing import Any

from hark.client.hooks.event import Edit, Event, Kind, Replacement, Reply

Payload = dict[str, Any]

# Those of Hark's own tools that hooks hear of, with what a call of each amounts to
HARKS_TOOLS: dict[str, Kind] = {
    "end_session": "handed_off",
    "get_agent_brief": "answered",
    "check_change": "answered",
    "context_search": "answered",
    "context_read": "answered",
    "add_journal_entry": "wrote",
    "supersede_decision": "wrote",
}


def event(kind: Kind, payload: Payload, **facts: Any) -> Event:
    """Build an event from a payload that has Claude Code's common fields."""
    facts.setdefault("subagent", str(payload.get("agent_id") or ""))
    facts["transcript"] = str(payload.get("transcript_path") or "")
    return Event(kind, str(payload["session_id"]), payload.get("cwd") or os.getcwd(), **facts)


def first(arguments: Payload, *names: str) -> Any:
    return next((arguments[name] for name in names if name in arguments), None)


def file_edit(arguments: Payload) -> Edit:
    path = first(arguments, "file_path", "filePath", "notebook_path", "path", "target_file")
    replacements = [
        Replacement(old, new, _is_everywhere(change))
        for change in arguments.get("edits") or [arguments]
        if isinstance(old := first(change, "old_string", "oldString"), str)
        and isinstance(new := first(change, "new_string", "newString"), str)
    ]
    return Edit([path] if path else [], first(arguments, "content", "contents"), replacements)


def _is_everywhere(change: Payload) -> bool:
    says_so = first(change, "replace_all", "replaceAll", "allow_multiple")
    return bool(says_so) or change.get("expected_replacements") not in (None, 1)


def patch_edit(patch: str) -> Edit:
    from hark.client.hooks.patches import read_patch

    paths = [path for file in read_patch(patch) for path in (file.path, file.moved_to) if path]
    return Edit(paths, patch=patch)


def harks_tool(tool: str) -> Kind | None:
    """Return the kind of event, if the tool is Hark's. Each harness gives it another prefix."""
    return next((kind for name, kind in HARKS_TOOLS.items() if tool.endswith(name)), None)


def context_and_notice(payload: Payload, reply: Reply) -> Payload:
    output: Payload = {"systemMessage": reply.notice} if reply.notice else {}
    if reply.context:
        name = payload["hook_event_name"]
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": reply.context}
    return output
