"""Brief a conversation: from the server if it answers in time, else from what is at hand."""

import os
import time
from contextlib import suppress
from typing import Any

from hark.client import feed, sync
from hark.client.hooks import background
from hark.client.hooks.context import OUTPUT_LIMIT, Context
from hark.client.http import Client, Refused, Unreachable
from hark.client.state import state_folder
from hark.common import files
from hark.common.selection import fitting
from hark.common.text.remotes import recognised

LAUNCH_PAUSE_SECONDS = 30


def brief(context: Context) -> str:
    mode = "code"
    if context.event.kind == "compacted":
        context.spool("compaction")
        if not context.event.can_inject:
            return ""
        mode = "recap"
    elif context.settings.get("start") == "qa":
        context.conversation.write("brief-owed", {"mode": "code"})
    if context.conversation.read("brief-owed"):
        mode = "qa"
    context.told.clear()  # after a compaction, it may have lost any of that
    text = _fetch(context, mode)
    background.ensure_sync_process(context.conversation)
    if problem := context.store.problem:
        text += (
            f"\n\nHark's hooks cannot keep notes here ({problem}). Tell the user: `hark doctor`."
        )
    return text


def rest_of_brief(context: Context) -> str:
    return _fetch(context, "code")


def rules_for_a_subagent(context: Context) -> str:
    """It has read nothing of what its parent was told, and needs no plan or handoff."""
    store = context.store
    request = {**context.conversation.identity(context.checkout.branch), "mode": "qa"}
    client = Client(store.server, timeout=5)
    try:
        fetched = background.within_deadline(
            lambda: client.api("POST", f"projects/{store.code}/brief/", request)
        )
    except Refused as refusal:
        feed.forget_if_denied(store, refusal)
    except (Unreachable, TimeoutError):
        pass
    else:
        return str(fetched["text"][:OUTPUT_LIMIT])
    return _cached_rules(context)


def _cached_rules(context: Context) -> str:
    rules = [item for item in context.items("rules") if item["kind"] == "rule"]
    lines = [rule["line"] for rule in fitting(rules, OUTPUT_LIMIT - 1000)]
    if len(rules) > len(lines):
        lines.append(f"There are {len(rules) - len(lines)} more.")
    return "\n".join(["Hark: these are the team's rules.", *lines]) if rules else ""


def _fetch(context: Context, mode: str) -> str:
    store = context.store
    conversation = context.conversation
    client = Client(store.server, timeout=5)
    fetched = dict[str, Any]()

    def work() -> None:
        with suppress(Refused):  # a read-only token cannot deliver, and is briefed all the same
            # First, so that the brief knows of the last session. The sync process sends the rest.
            sync.deliver(store, client, seconds=0.4)
        request = {**conversation.identity(context.checkout.branch), "mode": mode}
        fetched.update(client.api("POST", f"projects/{store.code}/brief/", request))
        if store.read("tags") != fetched["tags"]:
            feed.refresh(store, client)

    try:
        background.within_deadline(work)
    except (Unreachable, Refused, TimeoutError) as error:
        if not fetched:
            return _without_the_server(context, error)
    _note_briefed(context, fetched)
    if fetched.get("session_id"):
        conversation.write("session", {"id": fetched["session_id"]})
    text: str = fetched["text"][:OUTPUT_LIMIT]
    name = _last_brief(context)
    if mode == "code" or not store.read(name):
        lines = [line for line in text.split("\n") if not line.startswith("session_id:")]
        store.write(name, {**fetched, "text": "\n".join(lines), "at": time.time()})
    return text


def _note_briefed(context: Context, brief: dict[str, Any]) -> None:
    context.told.add(brief.get("told", {}), "start")
    context.conversation.write("news", {"since": brief["position"]})


def _last_brief(context: Context) -> str:
    """Each repository has its own."""
    repos = context.store.read("checks").get("repos", [])
    at = recognised([(each["name"], each["remote"]) for each in repos], context.checkout.signs)
    return f"brief-{at}" if at else "brief"


def _without_the_server(context: Context, error: Exception) -> str:
    from hark.client.hooks.offline import stale_brief

    if isinstance(error, Refused):
        feed.forget_if_denied(context.store, error)
        context.conversation.is_first("denied")  # so that the first prompt does not repeat it
        reason = f"Hark refused to brief this session: {error} The user can run `hark doctor`."
    else:
        reason = f"Hark is unreachable at {context.store.server.url}."
        if isinstance(error.__cause__, ConnectionRefusedError) and _launch(context):
            reason += " It is being started now; try get_agent_brief in a moment."
    cached = context.store.read(_last_brief(context))
    if not cached and (rules := _cached_rules(context)):  # the last brief held erased text
        return f"{reason} What follows is from its cache, and may be stale.\n\n{rules}"
    if cached:
        _note_briefed(context, cached)
    erased_at = context.store.read("erased").get("position", 0)
    return stale_brief(reason, cached, context.checkout.root, erased_at=erased_at)


def _launch(context: Context) -> bool:
    """Start the user's own server, if `hark init` was allowed to."""
    launch = context.settings.get("launch", {})
    if launch.get("server") != context.store.server.url:
        return False
    attempt = context.store.path("launched.json")
    if time.time() - files.modified(attempt) > LAUNCH_PAUSE_SECONDS:
        context.store.write("launched", {})
        # The harness's environment is the project's, and its database is not Hark's.
        variables = dict.fromkeys(["DATABASE_URL", "REDIS_URL", "EMAIL_URL"], "")
        variables |= {"HARK_DATA_DIR": launch["data"], "HARK_BASE_URL": launch["server"]}
        log = os.path.join(state_folder(), "server.log")
        background.detach(
            "hark.client.cli", ["serve", "--port", str(launch["port"])], variables, log=log
        )
    return True
