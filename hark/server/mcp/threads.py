"""Run Django's synchronous ORM beside the event loop, one call after another.

Threads that compute at once only take the interpreter and the write lock from each other, and
each has caches of its own to warm. So one thread does all that is quick, in order of arrival.
A call that takes longer than its turn goes on, and the next begin beside it.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from django.db import close_old_connections

P = ParamSpec("P")
T = TypeVar("T")

TURN_SECONDS = 0.025

_usual = ThreadPoolExecutor(max_workers=1, thread_name_prefix="hark-mcp")
_spare = ThreadPoolExecutor(max_workers=7, thread_name_prefix="hark-mcp-spare")
_usual_is_taken = threading.Lock()
_turns = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock]()


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def run(is_usual: bool) -> T:
        try:
            return function(*args, **kwargs)
        finally:
            if is_usual:
                _usual_is_taken.release()
            close_old_connections()

    loop = asyncio.get_running_loop()
    async with _turns.setdefault(loop, asyncio.Lock()):
        is_usual = _usual_is_taken.acquire(blocking=False)
        threads = _usual if is_usual else _spare
        call = loop.run_in_executor(threads, copy_context().run, run, is_usual)
        await asyncio.wait([call], timeout=TURN_SECONDS)
    return await asyncio.shield(call)
