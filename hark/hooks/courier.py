"""Deliver the spool and refresh the cache, for as long as a conversation on the project is open.

Delivery is idempotent, so a second courier, or a hook that delivers too, does no harm.
"""

import os
import sys
import time
from itertools import groupby

from hark.hooks import files
from hark.hooks.client import Client, Refused, Unreachable
from hark.hooks.config import Server
from hark.hooks.state import Store

BATCH = 100
TICK_SECONDS = 1
IDLE_SECONDS = 30 * 60
GIVE_UP_AFTER = 8  # failures in a row; the next hook starts another courier
FORGET_SECONDS = 30 * 24 * 3600


def deliver(store: Store, client: Client) -> None:
    """Send the spool in order. An event's file goes only once the server has answered for it."""
    entries = [(path, entry) for path in store.spooled() if (entry := files.read_json(path))]
    for start in range(0, len(entries), BATCH):
        for sender, group in groupby(entries[start : start + BATCH], lambda each: each[1]["from"]):
            paths, batch = zip(*group, strict=True)
            events = [each["event"] | {"age": max(time.time() - each["at"], 0)} for each in batch]
            try:
                client.api("POST", f"projects/{store.code}/activity/", sender | {"events": events})
            except Refused as refusal:
                if refusal.status != 400:
                    raise
                # These would be refused for ever, and hold up all that follow.
                store.write(f"refused/{events[0]['id']}", {"reason": str(refusal), "sent": batch})
            for path in paths:
                files.remove(path)


def refresh(store: Store, client: Client) -> None:
    known = store.read("guards").get("position")
    etag = "" if known is None else f'"{known}"'
    if recall := client.api("GET", f"projects/{store.code}/recall/", etag=etag):
        store.write("recall", recall)
        # The hook before each edit reads only this small part.
        fields = ("ref", "revision", "line", "guards")
        guards = [
            {name: item[name] for name in fields} for item in recall["items"] if item["guards"]
        ]
        store.write("guards", {"position": recall["position"], "items": guards})


def run(store: Store) -> None:
    client, badge = Client(store.server, timeout=5), {"id": os.urandom(8).hex()}
    _forget_the_old(store)
    failures, refreshed_at = 0, 0.0
    store.write("courier", badge)
    while store.read("courier") == badge:  # else replaced by another, or the folder is gone
        os.utime(store.path("courier.json"))
        idle = time.time() - _last_activity(store)
        try:
            if time.time() - refreshed_at > (1 if idle < 60 else 5):
                refresh(store, client)
                refreshed_at = time.time()
            deliver(store, client)
            failures = 0
        except (Unreachable, Refused):
            failures += 1
        if failures >= GIVE_UP_AFTER or (idle > IDLE_SECONDS and not failures):
            files.remove(store.path("courier.json"))
            return
        time.sleep(TICK_SECONDS)


def _last_activity(store: Store) -> float:
    names = files.names_in(store.path("conversations"))
    times = (files.modified(store.path("conversations", name, "open.json")) for name in names)
    return max(times, default=0)


def _forget_the_old(store: Store) -> None:
    import shutil

    for kind in ("conversations", "spool", "refused"):
        for name in files.names_in(store.path(kind)):
            path = store.path(kind, name)
            if time.time() - files.modified(path) > FORGET_SECONDS and not files.remove(path):
                shutil.rmtree(path, ignore_errors=True)


if __name__ == "__main__":
    run(Store(Server(sys.argv[1], os.environ.get("HARK_TOKEN", "")), sys.argv[2]))
