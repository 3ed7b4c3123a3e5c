"""The cache: Redis, or a file that this machine's processes share, or this process's memory.

It holds rate limits and sign-ins under way. Losing it must not lock anyone out, so memory also
stands in for a shared cache that fails.
"""

import logging
import sqlite3
import time
from functools import partialmethod
from typing import Any, ClassVar

from django.core.cache.backends.base import BaseCache
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

from hark.server.core.shared_cache import SharedCache

logger = logging.getLogger(__name__)

RETRY_SECONDS = 5  # so that calls do not each wait for a dead server


class SharedOrLocalCache(BaseCache):
    # Django makes a cache object for each request; these must outlive it.
    _shared: ClassVar[dict[str, BaseCache]] = {}
    _down_until: ClassVar[dict[str, float]] = {}

    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.location = location
        self.local = LocMemCache("hark", {"OPTIONS": {"MAX_ENTRIES": 20_000}})
        if location and location not in self._shared:
            backend = RedisCache if location.startswith("redis") else SharedCache
            self._shared[location] = backend(location, params)

    def _call(self, method: str, *args: Any, **kwargs: Any) -> Any:
        if self.location and time.monotonic() >= self._down_until.get(self.location, 0):
            try:
                return getattr(self._shared[self.location], method)(*args, **kwargs)
            except (RedisError, sqlite3.Error):
                logger.warning(
                    "The cache does not answer; this process keeps its own limits for now"
                )
                self._down_until[self.location] = time.monotonic() + RETRY_SECONDS
        return getattr(self.local, method)(*args, **kwargs)

    get: Any = partialmethod(_call, "get")
    set: Any = partialmethod(_call, "set")
    add: Any = partialmethod(_call, "add")
    incr: Any = partialmethod(_call, "incr")
    delete: Any = partialmethod(_call, "delete")
    clear: Any = partialmethod(_call, "clear")
