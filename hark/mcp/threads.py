"""Django's ORM is synchronous. A bounded pool keeps calls parallel and connections few."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from django.db import close_old_connections, connection

P = ParamSpec("P")
T = TypeVar("T")

TRUSTED_SECONDS = 1  # a connection that worked so lately is not checked, which is a round trip
AT_ONCE = int(__import__("os").environ.get("X_ONCE", 1))
TURN_SECONDS = 0.05

_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="hark-mcp")
_own = threading.local()
_turns = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()


def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    def run() -> T:
        if time.monotonic() > getattr(_own, "trusted_until", 0):
            close_old_connections()
        try:
            return function(*args, **kwargs)
        finally:
            is_sound = not connection.errors_occurred
            _own.trusted_until = time.monotonic() + TRUSTED_SECONDS if is_sound else 0

    return asyncio.get_running_loop().run_in_executor(_threads, copy_context().run, run)


async def in_turn(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Threads that compute at once only take the interpreter, and the write lock, from each other.

    So calls go in order of arrival, and one that takes long lets the next begin beside it.
    """
    loop = asyncio.get_running_loop()
    async with _turns.setdefault(loop, asyncio.Semaphore(AT_ONCE)):
        call = in_thread(function, *args, **kwargs)
        await asyncio.wait([call], timeout=TURN_SECONDS)
    return await call
