"""Keep what many calls read alike, until the project's next write."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import TypeVar

from django.db.models import QuerySet

from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.models import Chain

CACHE_SIZE = 64
T = TypeVar("T")


def until_next_write(read: Callable[..., T]) -> Callable[..., T]:
    """Cache a function by the ledger's head, which its callers pass as an extra first argument.

    Each write moves the head, whichever process made it, so nothing that was changed or erased is
    served. Any other value that moves with each change to what is read will do as well. What is
    returned is shared: do not change it.
    """

    @lru_cache(maxsize=CACHE_SIZE)
    def cached(_head: Hashable, *arguments: Hashable) -> T:
        return read(*arguments)

    return cached


@compiled_query
def ledger_head(chain: Param) -> QuerySet[Chain, tuple[str, int, list[str] | None]]:
    """Return the head, and the problems that the ledger's last verification found."""
    return Chain.objects.filter(pk=chain).values_list("hash", "position", "verification__problems")
