"""A cache that the processes of one machine share, in a SQLite file of its own.

Django's file and database caches cannot count or add atomically, and rate limits need both.
"""

import pickle
import sqlite3
import threading
import time
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache

FOR_EVER = 1e18

_PUT = """INSERT INTO cache VALUES (:key, :value, :until)
    ON CONFLICT (key) DO UPDATE SET value = :value, until = :until"""


def create(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """PRAGMA journal_mode=WAL;
            CREATE TABLE cache (key PRIMARY KEY, value, until) WITHOUT ROWID;
            CREATE INDEX by_expiry ON cache (until)"""
        )


class SharedCache(BaseCache):
    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.location = location
        self._lock = threading.Lock()

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        rows = self._run("SELECT value FROM cache WHERE key = :key AND until > :now", key=key)
        value = rows[0][0] if rows else default
        return pickle.loads(value) if rows and isinstance(value, bytes) else value

    def set(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> None:
        self._run("DELETE FROM cache WHERE until <= :now")
        self._run(_PUT, **self._entry(key, value, timeout))

    def add(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        sql = f"{_PUT} WHERE until <= :now RETURNING 1"
        return bool(self._run(sql, **self._entry(key, value, timeout)))

    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        sql = "UPDATE cache SET value = value + :by WHERE key = :key AND until > :now"
        if rows := self._run(f"{sql} RETURNING value", key=key, by=delta):
            return int(rows[0][0])
        raise ValueError("There is no such key.")

    def delete(self, key: str, version: int | None = None) -> bool:
        return bool(self._run("DELETE FROM cache WHERE key = :key RETURNING 1", key=key))

    def clear(self) -> None:
        self._run("DELETE FROM cache")

    def _entry(self, key: str, value: object, timeout: Any) -> dict[str, object]:
        stored = value if type(value) is int else pickle.dumps(value)
        return {"key": key, "value": stored, "until": self.get_backend_timeout(timeout) or FOR_EVER}

    def _run(self, sql: str, **values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(sql, {"now": time.time(), **values}).fetchall()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.location, isolation_level=None, check_same_thread=False)
        database.execute("PRAGMA synchronous=OFF")
        return database
