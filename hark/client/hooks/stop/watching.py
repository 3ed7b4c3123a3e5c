"""Which checkouts the stop must check, and for which stretches of time.

The agent works in a checkout when that is its folder, or when it edits a file there. One that a
command only names is visited: there, only what changes while such a command runs is the agent's.
"""

import os
import time
from contextlib import suppress

from hark.client import git_files, leftovers
from hark.client.checkout import Checkout, find_checkout
from hark.client.hooks import background, places, reflog
from hark.client.hooks.context import Context
from hark.client.state import baselines_folder, file_name
from hark.common import files

_BEFORE_THE_AGENT_ACTS = ("start", "compacted", "prompt", "before_edit", "before_command")


def watched_checkouts(conversation_id: str) -> list[Checkout]:
    folder = baselines_folder(conversation_id)
    notes = [files.read_json(f"{folder}/{name}/watch.json") for name in files.names_in(folder)]
    return [Checkout(note["root"], note["code"]) for note in notes if note]


def begin(context: Context) -> None:
    """Note the time and each worktree's reflog, so that later hooks know what was there before."""
    if not context.conversation.read("begun"):
        git_dirs = git_files.git_dirs_of_worktrees(context.checkout.top)
        reflogs = {git_dir: reflog.length(git_dir) for git_dir in git_dirs}
        context.conversation.write("begun", {"at": time.time(), "reflogs": reflogs})
    watch(context)


def watch(context: Context, *, is_visit: bool = False) -> None:
    if not context.checked_rules:
        return
    path = os.path.join(_folder(context), "watch.json")
    known = files.read_json(path)
    is_late = context.event.kind not in _BEFORE_THE_AGENT_ACTS
    with suppress(OSError):  # the stop says that it has nothing to go by
        if not known or known["visits"] is not None:
            visits = _with_this_visit(context, known.get("visits", [])) if is_visit else None
            files.write_json(path, {**context.checkout._asdict(), "visits": visits})
        os.utime(baselines_folder(context.event.conversation))  # it is alive
        if not known:
            folders = baseline_folders(context, is_late=is_late)
            if not is_late:  # else the stop takes them
                _take_notes(folders)


def stop_watching(context: Context) -> None:
    """Remove what is kept of this project's checkouts."""
    for other in map(context.in_checkout, watched_checkouts(context.event.conversation)):
        if other.checkout.code == context.checkout.code:
            leftovers.remove(_folder(other))
    with suppress(OSError):  # it may hold another project's
        os.rmdir(baselines_folder(context.event.conversation))


def visits_to(context: Context) -> list[list[float]] | None:
    """Return each visit's start and, once it is over, its end; or None where the agent works."""
    return files.read_json(os.path.join(_folder(context), "watch.json")).get("visits")


def baseline_folders(context: Context, *, is_late: bool = True) -> list[str]:
    """Return a folder for the checkout, and one for each submodule that is not its own project."""
    checkout = context.checkout
    submodules = git_files.submodules(checkout.top)
    roots = [checkout.root, *(root for root in submodules if find_checkout(root) == checkout)]
    folders = []
    for root in roots:
        prefix = "" if root == checkout.root else os.path.relpath(root, checkout.root) + "/"
        prefix = prefix.replace(os.sep, "/")
        folder = os.path.join(_folder(context), file_name(f"tree-{prefix}"))
        if not os.path.exists(path := os.path.join(folder, "facts.json")):
            files.write_json(path, {"prefix": prefix, **_facts(context, root, is_late=is_late)})
        folders.append(folder)
    return folders


def own_baseline_folder(context: Context) -> str | None:
    folder = os.path.join(_folder(context), "tree-")
    return folder if os.path.exists(os.path.join(folder, "notes.json")) else None


def _facts(context: Context, root: str, *, is_late: bool) -> dict[str, object]:
    top = git_files.top_of(root)
    position = places.reflog_at_the_beginning(context, top) if is_late else None
    if position is None:
        is_new_submodule = (
            is_late and root != context.checkout.root and own_baseline_folder(context)
        )
        position = 0 if is_new_submodule else reflog.length(git_files.git_dir(top))
    line_checks = [
        {name: check.get(name, []) for name in ("paths", "except_paths")}
        for rule in context.checked_rules
        for check in rule["checks"]
        if "forbid" in check or "require" in check
    ]
    since = _beginning(context) if is_late else time.time()
    times = {"made_at": time.time(), "since": since}
    return {"root": root, **times, "reflog": position, "line_checks": line_checks}


def _with_this_visit(context: Context, visits: list[list[float]]) -> list[list[float]]:
    is_open = bool(visits) and len(visits[-1]) == 1
    if context.event.kind == "before_command":
        return visits if is_open else [*visits, [time.time()]]
    start = visits[-1][0] if visits else _beginning(context)
    goes_on = context.event.exit_code is None and context.conversation.harness == "claude-code"
    return [*visits[:-1], [start] if goes_on else [start, time.time()]]  # in the background


def _take_notes(folders: list[str]) -> None:
    from hark.client.hooks.stop.baseline import take_notes
    from hark.common.checks.git import GitFailed

    try:
        background.within_deadline(lambda: take_notes(folders, is_late=False))
    except TimeoutError:  # a slow git must neither hold up the agent nor switch off the stop
        background.detach("hark.client.hooks.stop.baseline", folders, {})
    except GitFailed:
        return  # the stop tries again, and names the cause


def _beginning(context: Context) -> float:
    return float(context.conversation.read("begun").get("at") or time.time())


def _folder(context: Context) -> str:
    name = file_name(context.checkout.root)
    return os.path.join(baselines_folder(context.event.conversation), name)
