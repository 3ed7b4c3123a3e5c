"""What several harnesses do alike."""

import os
from typing import Any

from hark.hooks.event import Edit, Event, Kind

Payload = dict[str, Any]

_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def event(kind: Kind, payload: Payload, **facts: Any) -> Event:
    """For the harnesses whose payloads share Claude Code's common fields."""
    return Event(kind, str(payload["session_id"]), payload.get("cwd") or os.getcwd(), **facts)


def first(arguments: Payload, *names: str) -> Any:
    return next((arguments[name] for name in names if name in arguments), None)


def file_edit(arguments: Payload) -> Edit:
    path = first(arguments, "file_path", "filePath", "notebook_path", "path", "target_file")
    changes = arguments.get("edits") or [arguments]
    removes = [first(change, "old_string", "oldString") or "" for change in changes]
    return Edit([path] if path else [], "\n".join(removes), first(arguments, "content", "contents"))


def patch_edit(patch: str) -> Edit:
    lines = patch.splitlines()
    paths = [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCH_HEADS)]
    return Edit(paths, "\n".join(line[1:] for line in lines if line.startswith("-")))


def is_handoff(tool: str, result: object) -> bool:
    """Whether the tool was Hark's `end_session`, and went through: then its result links there."""
    return tool.endswith("end_session") and "/records/H-" in str(result)


def with_context(payload: Payload, context: str) -> Payload:
    if not context:
        return {}
    output = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
    return {"hookSpecificOutput": output}
