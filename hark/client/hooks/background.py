"""Work that a hook must not wait for."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

from hark.client.state import SYNC_PROCESS, Conversation, Store
from hark.common import files

T = TypeVar("T")

DEADLINE_SECONDS = 1.3  # leaves time to start, to fall back and to answer within two
SHORT_DEADLINE_SECONDS = 0.8  # where the hook has other things to wait for too
SYNC_SILENCE_SECONDS = 15


def within_deadline(
    work: Callable[[], T],
    seconds: float = DEADLINE_SECONDS,
    *,
    meanwhile: Callable[[], None] | None = None,
) -> T:
    """Raise `TimeoutError` if the work takes too long. A socket's timeout bounds only one read."""
    import threading

    outcome: dict[str, Any] = {}

    def run() -> None:
        try:
            outcome["result"] = work()
        except Exception as error:
            outcome["error"] = error

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    if meanwhile:
        thread.join(0.01)  # so that it has started its program, and only waits
        meanwhile()
    thread.join(seconds)
    if "result" not in outcome:
        raise outcome.get("error") or TimeoutError
    result: T = outcome["result"]
    return result


def ensure_sync_process(conversation: Conversation, *, is_open: bool = True) -> None:
    """Start the project's sync process if none runs, and note if this conversation needs it."""
    store = conversation.store
    if is_open:
        conversation.write("open", {"at": time.time()})
    silence = time.time() - files.modified(store.path(f"{SYNC_PROCESS}.json"))
    if silence > SYNC_SILENCE_SECONDS and store.write(SYNC_PROCESS, {}):
        variables = {"HARK_TOKEN": store.server.token}
        detach("hark.client.sync", [store.server.url, store.code], variables)


def try_the_server(
    store: Store, step: Callable[..., None], seconds: float = DEADLINE_SECONDS
) -> Exception | None:
    """Call `step(store, client)`, and return the error if the server is down, slow or refuses."""
    from hark.client.http import Client, Refused, Unreachable

    try:
        within_deadline(lambda: step(store, Client(store.server, timeout=5)), seconds)
    except (Unreachable, Refused, TimeoutError) as error:
        return error
    return None


def deliver(store: Store, seconds: float = DEADLINE_SECONDS) -> Exception | None:
    """Deliver the spool from this hook. What the server does not take in time goes on waiting."""
    from hark.client import sync

    return try_the_server(store, sync.deliver, seconds)


def detach(
    module: str, arguments: list[str], variables: dict[str, str], *, log: str = os.devnull
) -> None:
    """Start one of Hark's programs, to outlive this hook and its harness."""
    import subprocess

    with open(log, "ab") as output:
        subprocess.Popen(
            # -I, or a repository's own `hark` folder could be imported in Hark's place.
            [sys.executable, "-I", "-m", module, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=os.path.abspath(os.sep),
            env=os.environ | variables,
            start_new_session=True,
            # Without a hidden console of its own, each program that it runs would open one.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
