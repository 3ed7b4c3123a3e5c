"""What briefs read alike until the project's next write."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import TypeVar

from django.db.models import QuerySet

from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.models import Chain

KEPT = 64
T = TypeVar("T")


def until_next_write(read: Callable[..., T]) -> Callable[..., T]:
    """Callers pass the ledger's head first. Each write moves it, whichever process made it, so
    nothing that was changed or erased is served. What is returned is shared: do not change it.
    """

    @lru_cache(maxsize=KEPT)
    def cached(_head: str, *arguments: Hashable) -> T:
        return read(*arguments)

    return cached


@compiled_query
def ledger_head(chain: Param) -> QuerySet[Chain, tuple[str, int]]:
    return Chain.objects.filter(pk=chain).values_list("hash", "position")
