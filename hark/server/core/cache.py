"""The cache: Redis, or a file that this machine's processes share, or this process's memory.

It holds rate limits and sign-ins under way. Losing it must not lock anyone out, so memory also
stands in for a shared cache that fails.
"""

import logging
import sqlite3
import time
from typing import Any, ClassVar

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache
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

    def _call(self, method: str, *arguments: Any) -> Any:
        if self.location and time.monotonic() >= self._down_until.get(self.location, 0):
            try:
                return getattr(self._shared[self.location], method)(*arguments)
            except (RedisError, sqlite3.Error):
                logger.warning(
                    "The cache does not answer; this process keeps its own limits for now"
                )
                self._down_until[self.location] = time.monotonic() + RETRY_SECONDS
        return getattr(self.local, method)(*arguments)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        return self._call("get", key, default, version)

    def set(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> None:
        self._call("set", key, value, timeout, version)

    def add(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        return bool(self._call("add", key, value, timeout, version))

    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        return int(self._call("incr", key, delta, version))

    def delete(self, key: str, version: int | None = None) -> bool:
        return bool(self._call("delete", key, version))

    def clear(self) -> None:
        self._call("clear")
