"""SQLite, with a quicker hand-over of its write lock, and each statement converted once.

SQLite's own wait sleeps ever longer between tries, and so misses the gaps between a bulk job's
transactions. An agent's write could then wait for seconds.
"""

import sqlite3
import time
from functools import lru_cache
from typing import Any

from django.db.backends.sqlite3 import base

POLL_SECONDS = 0.0005


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        if param_names is None:
            return _with_question_marks(query)
        return super().convert_query(query, param_names=param_names)


@lru_cache(maxsize=512)
def _with_question_marks(query: str) -> str:
    """Converting a statement with many columns takes longer than running it."""
    return base.FORMAT_QMARK_REGEX.sub("?", query).replace("%%", "%")


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: Any = None) -> Cursor:
        return Cursor(self.connection)

    def _start_transaction_under_autocommit(self) -> None:
        patience = self.settings_dict["OPTIONS"]["timeout"]
        began = time.monotonic()
        self.connection.execute("PRAGMA busy_timeout=0")
        try:
            with self.wrap_database_errors:
                while not self._has_begun(is_last_try=time.monotonic() > began + patience):
                    time.sleep(POLL_SECONDS + min((time.monotonic() - began) / 50, 0.01))
        finally:
            self.connection.execute(f"PRAGMA busy_timeout={patience * 1000}")

    def _has_begun(self, *, is_last_try: bool) -> bool:
        try:
            self.connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if is_last_try or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            return False
        return True
