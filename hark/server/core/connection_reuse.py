"""Pass SQLite connections from request to request, which saves a quarter of a short REST call.

Django gives each request a thread of its own, whose connection nothing would use again.
PostgreSQL's go back to its pool. SQLite has none, and a new connection must read the schema anew.
"""

from contextlib import suppress
from queue import Empty, Full, LifoQueue

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

_idle = LifoQueue[BaseDatabaseWrapper](maxsize=4)


def borrow(**signal: object) -> None:
    with suppress(Empty):
        connections[DEFAULT_DB_ALIAS] = _idle.get_nowait()


def give_back(**signal: object) -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "sqlite" and connection.connection and not connection.errors_occurred:
        if not connection.allow_thread_sharing:
            connection.inc_thread_sharing()
        with suppress(Full):
            _idle.put_nowait(connection)
            del connections[DEFAULT_DB_ALIAS]
            return
    connection.close()
