"""Django gives each request a thread of its own, whose connection nothing would use again.

PostgreSQL's go back to its pool. SQLite has none, and a new connection must read the schema and
prepare every statement anew, so a few are passed from request to request.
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
    own = connections[DEFAULT_DB_ALIAS]
    if own.vendor == "sqlite" and own.connection and not own.errors_occurred:
        if not own.allow_thread_sharing:
            own.inc_thread_sharing()
        with suppress(Full):
            _idle.put_nowait(own)
            del connections[DEFAULT_DB_ALIAS]
            return
    own.close()
