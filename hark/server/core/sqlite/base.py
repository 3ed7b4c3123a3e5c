"""SQLite, with a quicker hand-over of its write lock.

SQLite's own wait sleeps ever longer between tries, and so misses the gaps between a bulk job's
transactions. An agent's write could then wait for seconds.
"""

import sqlite3
import time

from django.db.backends.sqlite3 import base

POLL_SECONDS = 0.0005


class DatabaseWrapper(base.DatabaseWrapper):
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
