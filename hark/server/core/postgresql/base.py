"""PostgreSQL, with prepared statements and a pool that survives a restart of the database."""

import math
import time
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base

PREPARED = 300  # for each connection
TRUSTED_SECONDS = 1

_worked_at = WeakKeyDictionary[Any, float]()
_ServerBindingCursor: Any = base.ServerBindingCursor


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        while self.pool and not _is_alive(connection):
            self.pool.putconn(connection)  # which replaces it
            connection = super().get_new_connection(conn_params)
        if connection.prepared_max != PREPARED:  # it has not come from Hark's pool before
            connection.prepared_max = PREPARED
            connection.prepare_threshold = None if _is_pooled(connection) else 1
        return connection

    def close(self) -> None:
        if self.connection and not self.errors_occurred:
            _worked_at[self.connection] = time.monotonic()
        super().close()

    def chunked_cursor(self) -> Any:
        """Outside a transaction, a pooler may send the next fetch to another connection."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()

    def preparing_cursor(self) -> Any:
        """Planning a small query takes PostgreSQL longer than running it."""
        with self.cursor():  # which connects
            pass
        wrap = self.make_debug_cursor if self.queries_logged else self.make_cursor
        with self.wrap_database_errors:
            return wrap(_ServerBindingCursor(self.connection))


def _is_alive(connection: Any) -> bool:
    """Asking is a round trip, so one that worked a moment ago is believed."""
    if time.monotonic() - _worked_at.pop(connection, -math.inf) > TRUSTED_SECONDS:
        try:
            connection.execute("")
        except psycopg.Error:
            connection.close()
            return False
    return True


def _is_pooled(connection: Any) -> bool:
    """A pooler greets its clients with a process id of its own, and may lose what they prepare."""
    [serving] = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.rollback()
    return bool(serving != connection.info.backend_pid)
