"""Count the user's messages, and tell whether the agent has changed anything since the last."""

import os
import time

from hark.client.hooks import background
from hark.client.hooks.context import Context
from hark.common.text import exported

CLOCK_SLACK_SECONDS = 0.02  # a file's time is coarser than the clock


def begin(context: Context) -> None:
    """Begin a turn, unless the prompt is a subagent's, or a stop's refusal that came back."""
    if not (context.event.subagent or context.event.text.startswith("Hark: ")):
        context.conversation.write("turn", {"number": count(context) + 1, "at": time.time()})


def count(context: Context) -> int:
    return int(context.conversation.read("turn").get("number", 0))


def note(context: Context, what: str) -> None:
    """Note that this turn has `changed` something, or `ran` a command that may have."""
    context.conversation.write(what, {"turn": count(context)})


def has_changed_something(context: Context) -> bool:
    def happened(what: str) -> bool:
        return context.conversation.read(what).get("turn") == count(context)

    return happened("changed") or (happened("ran") and _has_newer_files(context))


def _has_newer_files(context: Context) -> bool:
    """Ask git, since a command does not say whether it wrote. In doubt, it did."""
    from hark.client.hooks.stop.baseline import changed_at
    from hark.common.checks.git import GitFailed, GitReader

    checkout = context.checkout
    try:
        status = background.within_deadline(lambda: GitReader(checkout.root).status(checkout.top))
    except (GitFailed, OSError):
        return True
    since = context.conversation.read("turn").get("at", 0) - CLOCK_SLACK_SECONDS
    paths = [
        path for path in status.dirty if not (path in exported.FILES or exported.is_rule_file(path))
    ]
    return any(changed_at(os.path.join(checkout.root, path)) > since for path in paths)
