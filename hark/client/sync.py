"""The sync process: it delivers the spool and refreshes the cache while a conversation is open.

Delivery is idempotent, so a second one, or a hook that delivers too, does no harm.
"""

import os
import sys
import time
from contextlib import suppress
from itertools import groupby
from typing import Any

from hark.client import files
from hark.client.config import Server
from hark.client.http import Client, Refused, Unreachable
from hark.client.leftovers import forget_the_old
from hark.client.state import SYNC_PROCESS, Store

BATCH = 50
CACHE_FORMAT = 5
TICK_SECONDS = 1
IDLE_SECONDS = 30 * 60
GIVE_UP_AFTER = 8  # failures in a row; the next hook starts another


def deliver(store: Store, client: Client, *, seconds: float = 60) -> None:
    """Send the spool in order, for about so long. A file goes once the server has answered."""
    deadline = time.monotonic() + seconds
    paths = store.spooled()
    for start in range(0, len(paths), BATCH):
        entries = [(path, each) for path in paths[start : start + BATCH] if (each := _event(path))]
        for _, batch in groupby(entries, lambda entry: entry[1]["from"]):
            if time.monotonic() > deadline:
                return
            _send(store, client, list(batch))
    if unsaved := store.unsaved_events():
        _send(store, client, [(store.path(name), each) for name, each in unsaved.items()])
        store.unsaved = {name: each for name, each in store.unsaved.items() if name not in unsaved}


def _event(path: str) -> dict[str, Any]:
    """Empty for a file that is damaged, or that another process has just delivered."""
    entry = files.read_json(path)
    return entry if entry.keys() >= {"from", "at", "event"} else {}


def _send(store: Store, client: Client, batch: list[tuple[str, dict[str, Any]]]) -> None:
    events = [each["event"] | {"age": max(time.time() - each["at"], 0)} for _, each in batch]
    try:
        client.api(
            "POST", f"projects/{store.code}/activity/", batch[0][1]["from"] | {"events": events}
        )
    except Refused as refusal:
        if refusal.status != 400:
            raise
        if len(batch) > 1:
            for entry in batch:  # so that one bad event does not take the others with it
                _send(store, client, [entry])
            return
        # It would be refused for ever, and hold up all that follow.
        if not store.write(f"refused/{events[0]['id']}", {"reason": str(refusal), **batch[0][1]}):
            return
    for path, _ in batch:
        files.remove(path)


def cached_position(store: Store) -> int | None:
    """None also for a cache that an earlier release wrote, so that it is fetched again."""
    guards = store.read("guards")
    return guards.get("position") if guards.get("format") == CACHE_FORMAT else None


def refresh(store: Store, client: Client) -> None:
    try:
        refresh_rules(store, client)
        refresh_reminders(store, client)
    except Refused as refusal:
        forget_if_denied(store, refusal)
        raise


def forget_if_denied(store: Store, refusal: Refused) -> None:
    """Whoever has lost access must not go on being served from the cache."""
    if refusal.denies_access:
        if store.read("guards"):
            store.write("denied", {"reason": str(refusal)})
        store.forget_the_record()


def refresh_links(store: Store, client: Client) -> None:
    store.write("links", client.api("GET", f"projects/{store.code}/links/"))


def refresh_reminders(store: Store, client: Client) -> None:
    tag = store.read("reminders").get("tag")
    if new := client.api("GET", f"projects/{store.code}/reminders/?everywhere=1", etag=f'"{tag}"'):
        store.write("reminders", new)


def refresh_rules(store: Store, client: Client) -> None:
    known = cached_position(store)
    etag = "" if known is None else f'"{known}"'
    if recall := client.api("GET", f"projects/{store.code}/recall/?everywhere=1", etag=etag):
        if recall.get("erased", 0) != store.read("erased").get("position", 0):
            # First, so that nothing erased is left if this process gets no further.
            store.forget_briefs()
            files.remove(store.path("reminders.json"))
            store.write("erased", {"position": recall.get("erased", 0)})
        files.remove(store.path("denied.json"))
        store.write("recall", recall)
        repos = {"repos": recall.get("repos", [])}
        # The hooks before each edit and command read only these small parts.
        checked = [_part(item, "checks") for item in recall["items"] if "checks" in item]
        store.write("checks", {"items": checked, **repos})
        guards = [
            _part(item) for item in recall["items"] if item["guards"] and "checks" not in item
        ]
        store.write(
            "guards",
            {"format": CACHE_FORMAT, "position": recall["position"], "items": guards, **repos},
        )


def _part(item: dict[str, Any], *more: str) -> dict[str, Any]:
    names = ("ref", "revision", "line", "guards", "repos", *more)
    return {name: item[name] for name in names if name in item}


def run(store: Store) -> None:
    client = Client(store.server, timeout=5)
    identity = {"id": os.urandom(8).hex()}
    forget_the_old(store)
    with suppress(Unreachable, Refused):
        refresh_links(store, client)
    failures = 0
    refreshed_at = 0.0
    store.write(SYNC_PROCESS, identity)
    # Until another replaces it, or the folder is gone or full
    while store.read(SYNC_PROCESS) == identity and not store.unsaved:
        os.utime(store.path(f"{SYNC_PROCESS}.json"))
        idle = time.time() - _last_activity(store)
        try:
            if time.time() - refreshed_at > (1 if idle < 60 else 5):
                refresh(store, client)
                refreshed_at = time.time()
            deliver(store, client, seconds=3)
            failures = 0
        except (Unreachable, Refused):
            failures += 1
        gives_up = failures >= GIVE_UP_AFTER
        if gives_up or (idle > IDLE_SECONDS and not _has_work(store)):
            files.remove(store.path(f"{SYNC_PROCESS}.json"))
            # A hook that spooled just before the removal saw this process, and started no other.
            if gives_up or not _has_work(store):
                return
            store.write(SYNC_PROCESS, identity)
        time.sleep(TICK_SECONDS)


def _has_work(store: Store) -> bool:
    return any(map(_event, store.spooled()))


def _last_activity(store: Store) -> float:
    names = files.names_in(store.path("conversations"))
    times = (files.modified(store.path("conversations", name, "open.json")) for name in names)
    return max(times, default=0)


if __name__ == "__main__":
    run(Store(Server(sys.argv[1], os.environ.get("HARK_TOKEN", "")), sys.argv[2]))
