"""Tell a conversation who else is changing its files. It asks no server, and stops nothing."""

import json
import time
from typing import Any

from hark.client.hooks.context import Context
from hark.client.state import file_name

MAX_NAMED = 3  # of the other sessions in one message, and of the files of each

_HEADING = "Hark: others have changed the same files, unmerged. If that may clash, tell the user."

Work = dict[str, Any]


def at_the_files(context: Context) -> str:
    """Return who else has changed the files that the agent reads or edits."""
    return _tell(context, context.cached("others").get("items", []), context.paths)


def at_a_prompt(context: Context) -> str:
    """Return who has changed a file that this conversation has changed too."""
    works = [work for work in context.cached("others").get("items", []) if work["overlaps"]]
    paths = [path for work in works if _is_own(context, work) for path in work["paths"]]
    return "" if context.event.subagent else _tell(context, works, paths)


def _tell(context: Context, works: list[Work], paths: list[str]) -> str:
    """Name the others' work on the paths, unless it is in this working tree already."""
    works = [work for work in works if work["paths"].keys() & paths and not _is_own(context, work)]
    if not works:
        return ""
    branch, mark = context.checkout.branch, context.checkout.mark
    lines: list[str] = []
    for work in works:
        is_elsewhere = work["branch"] != branch or (work["is_open"] and work["checkout"] != mark)
        if is_elsewhere and len(lines) < MAX_NAMED and (new := _take_untold(context, work, paths)):
            lines.append(_line(work, new))
    return "\n".join([_HEADING, *lines]) if lines else ""


def _is_own(context: Context, work: Work) -> bool:
    """Only the user's own work names its conversation. A subagent has its parent's."""
    conversation = context.conversation
    may_be_own = work.get("harness") in (conversation.harness, "")
    return may_be_own and work["conversation"] == conversation.digest


def _take_untold(context: Context, work: Work, paths: list[str]) -> list[str]:
    """Note the work's files as told, and return those that no hook has told before."""
    told = context.told.read()
    shared = {
        file_name(f"{path} {work['session']}"): path for path in paths if path in work["paths"]
    }
    untold = {subject: "changed" for subject in shared if subject not in told}
    return sorted(shared[subject] for subject in context.told.add(untold)) if untold else []


def _line(work: Work, paths: list[str]) -> str:
    # This conversation named those paths itself, so they need only stay on one line.
    files = ", ".join(json.dumps(path[-100:], ensure_ascii=False) for path in paths[:MAX_NAMED])
    files += f" and {len(paths) - MAX_NAMED} more" if paths[MAX_NAMED:] else ""
    ago = _ago(time.time() - max(work["paths"][path] for path in paths))
    return f"- [Observed] {work['who']} changed {files} {ago}."


def _ago(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"
