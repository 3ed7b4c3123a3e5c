"""The sync process: it delivers the spool and refreshes the cache while a conversation is open.

Delivery is idempotent, so a second one, or a hook that delivers too, does no harm.
"""

import os
import sys
import time
from contextlib import suppress
from itertools import groupby
from typing import Any

from hark.client import feed
from hark.client.config import Server
from hark.client.http import Client, Refused, Unreachable
from hark.client.leftovers import forget_the_old
from hark.client.state import SYNC_PROCESS, Store
from hark.common import files

BATCH = 50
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


def refresh_links(store: Store, client: Client) -> None:
    store.write("links", client.api("GET", f"projects/{store.code}/links/"))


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
                feed.refresh(store, client)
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
