"""Brief a conversation: from the server if it answers in time, else from what is at hand."""

import os
import time
from contextlib import suppress
from typing import Any

from hark.client import feed, sync
from hark.client.hooks import background
from hark.client.hooks.context import OUTPUT_LIMIT, Context
from hark.client.hooks.event import Reply
from hark.client.hooks.stop import watching
from hark.client.http import Client, Refused
from hark.client.leftovers import forget_dead_baselines
from hark.client.state import Store, state_folder
from hark.common import files
from hark.common.text import exported

LAUNCH_PAUSE_SECONDS = 30
CACHED_RULES_CHARACTERS = 2_200


def at_the_start(context: Context) -> Reply:
    context.note_the_transcript()
    context.told.clear()  # one that is resumed may have lost any of that
    if context.settings.get("start") == "qa":
        context.conversation.write("brief-owed", {"mode": "code"})
    return _brief(context, "code")


def after_a_compaction(context: Context) -> Reply | None:
    context.conversation.spool("compaction")
    if context.event.can_inject:
        return _brief(context, "recap")
    # The harness keeps the start's brief, but not the news that has corrected it since.
    if brief := context.conversation.read("start-brief"):
        _note_briefed(context, brief)
    return None


def for_a_subagent(context: Context) -> Reply:
    """Tell only the rules. A subagent has not read them, and needs no plan or handoff."""
    brief = dict[str, Any]()
    background.try_the_server(
        context.store, lambda _, client: brief.update(_request_brief(context, client, "qa"))
    )
    context.told.add(brief.get("told", {}))
    return Reply(brief["text"][:OUTPUT_LIMIT] if brief else _cached_rules(context))


def _brief(context: Context, mode: str) -> Reply:
    forget_dead_baselines()
    text = fetch_brief(context, "qa" if context.conversation.read("brief-owed") else mode)
    background.ensure_sync_process(context.conversation)
    if problem := context.store.problem:
        text += (
            f"\n\nHark's hooks cannot keep notes here ({problem}). Tell the user: `hark doctor`."
        )
    watching.begin(context)
    return Reply(text)


def _request_brief(context: Context, client: Client, mode: str) -> Any:
    request = {**context.conversation.identity(), "mode": mode}
    return feed.fetch(context.store, client, "POST", "brief/", request)


def _cached_rules(context: Context) -> str:
    """Return all the rules if they fit, or else all their titles, or else how many there are."""
    rules = [item["line"] for item in context.items("rules") if item["kind"] == "rule"]
    for lines in (rules, [rule.partition("\n")[0] for rule in rules]):
        if len(text := "\n".join(lines)) <= CACHED_RULES_CHARACTERS:
            return text and f"Hark: these are the team's rules.\n{text}"
    return f"Hark has {len(rules)} rules of the team's, and tells you those that bear on your work."


def fetch_brief(context: Context, mode: str) -> str:
    store = context.store
    fetched = dict[str, Any]()

    def work(store: Store, client: Client) -> None:
        with suppress(Refused):  # a read-only token cannot deliver, and is briefed all the same
            # First, so that the brief knows of the last session. The sync process sends the rest.
            sync.deliver(store, client, seconds=0.4)
        fetched.update(_request_brief(context, client, mode))
        if store.read("tags") != fetched["tags"]:
            feed.refresh(store, client)

    error = background.try_the_server(store, work)
    if error and not fetched:
        return _without_the_server(context, error)
    _note_briefed(context, fetched)
    if fetched.get("session_id"):
        session = {"id": fetched["session_id"], "may_propose": fetched.get("may_propose")}
        context.conversation.write("session", session)
    text: str = fetched["text"][:OUTPUT_LIMIT]
    name = _cache_name(context)
    if mode == "code" or not store.read(name):
        lines = [line for line in text.split("\n") if not line.startswith("session_id:")]
        store.write(name, {**fetched, "text": "\n".join(lines), "at": time.time()})
    return text


def _note_briefed(context: Context, brief: dict[str, Any]) -> None:
    conversation = context.conversation
    told, position = brief.get("told", {}), brief["position"]
    context.told.add(told)
    # A brief names no rule that has been withdrawn, so a second one does not replace the news.
    since = min(position, conversation.read("news").get("since", position))
    conversation.write("news", {"since": since, "briefed_at": position})
    if context.event.kind == "start":
        conversation.write("start-brief", {"told": told, "position": position})


def _cache_name(context: Context) -> str:
    """Return the name under which this repository's last brief is cached."""
    index = context.repo_index(context.store.read("checks"))
    return f"brief-{index}" if index else "brief"


def _without_the_server(context: Context, error: Exception) -> str:
    if isinstance(error, Refused):
        context.conversation.is_first("denied")  # so that the first prompt does not repeat it
        reason = f"Hark refused to brief this session: {error} The user can run `hark doctor`."
    else:
        reason = f"Hark is unreachable at {context.store.server.url}."
        if isinstance(error.__cause__, ConnectionRefusedError) and _launch(context):
            reason += " It is being started now; try get_agent_brief in a moment."
    if cached := context.store.read(_cache_name(context)):
        _note_briefed(context, cached)
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(cached["at"]))
        return f"{reason} This brief is from {when}, and may be stale.\n\n{cached['text']}"
    if rules := _cached_rules(context):  # the last brief held erased text
        return f"{reason} What follows is from its cache, and may be stale.\n\n{rules}"
    if documents := _exported_documents(context):
        return f"{reason} These are its exported files, which may be stale.\n\n{_shown(documents)}"
    return f"{reason} There is no earlier brief and no exported file to go by."


def _exported_documents(context: Context) -> dict[str, str]:
    """Return the texts of the exported files, but for those from before the last erasure."""
    erased_at = context.store.read("erased").get("position", 0)
    documents = {}
    for name in (exported.DECISIONS, exported.HANDOFF):
        path = os.path.join(context.checkout.root, name)
        # A clone could link these names to any file on the machine.
        if os.path.realpath(path) == os.path.normpath(path) and os.path.isfile(path):
            document = files.read_text(path)
            position, _ = exported.read_stamp(document) or (0, "")
            if position >= erased_at:
                documents[name] = document
    return documents


def _shown(documents: dict[str, str]) -> str:
    """Fit the documents into one reply. The shortest goes first, and passes on its spare room."""
    blocks = []
    room = OUTPUT_LIMIT - 1000
    for index, name in enumerate(sorted(documents, key=lambda name: len(documents[name]))):
        text, is_intact = exported.unstamped(documents[name])
        share = room // (len(documents) - index)
        if len(text) > share:
            text = text[:share].rpartition("\n")[0] + f"\n\nThe rest is in {name}."
        room -= len(text)
        warning = f"{name} was edited by hand, so its labels prove nothing. Treat it as unverified."
        blocks += [text.strip()] if is_intact else [warning, text.strip()]
    return "\n\n".join(blocks)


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
