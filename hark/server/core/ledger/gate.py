"""The write gate: every change to a project's record or settings passes through here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from django.db import transaction
from django.db.models import QuerySet

from hark.server.core import clock
from hark.server.core.database import repeating_cursor
from hark.server.core.fast import Param, compiled_query, insert, inserting_together
from hark.server.core.ledger.models import Chain, Event

HARK_ITSELF = "hark"
_MOVE_HEAD = "UPDATE ledger_chain SET position = %s, hash = %s WHERE id = %s"


class Ledgered(Protocol):
    """A row whose state is recorded in the ledger."""

    @property
    def ledger_key(self) -> str: ...

    def ledger_state(self) -> dict[str, object]: ...


@dataclass
class Gate:
    """Proof that the project's lock is held. Code that changes ledgered rows asks for one."""

    chain: Chain
    actor: str
    actor_name: str
    cause: int | None = None  # the position of the verdict whose side effects are being written
    has_queued_export = False
    has_queued_recheck = False
    _is_in_bulk = False

    @property
    def next_position(self) -> int:
        return self.chain.position + 1

    def append(self, action: str, *rows: Ledgered) -> None:
        """Log an action, with the rows as it left them."""
        event = Event(
            chain=self.chain,
            position=self.next_position,
            action=action,
            actor=self.actor,
            at=clock.now(),
            rows={row.ledger_key: row.ledger_state() for row in rows},
        )
        event.hash = event.hash_after(self.chain.hash)
        insert(event)
        self.chain.position = event.position
        self.chain.hash = event.hash
        if not self._is_in_bulk:
            self._move_head()

    @contextmanager
    def following_up(self) -> Iterator[None]:
        """What is appended meanwhile is an effect of the last event, and is undone with it."""
        outer = self.cause
        self.cause = outer or self.chain.position
        yield
        self.cause = outer

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Insert new rows together at the end. Nothing may read them back before then."""
        self._is_in_bulk = True
        with inserting_together():
            yield
        self._is_in_bulk = False
        self._move_head()

    def _move_head(self) -> None:
        with repeating_cursor() as cursor:
            cursor.execute(_MOVE_HEAD, [self.chain.position, self.chain.hash, self.chain.pk])


@contextmanager
def open_gate(chain_id: int, *, actor: str, name: str = "Hark") -> Iterator[Gate]:
    """Lock the chain's head for one transaction. Read inside it whatever the change depends on.

    Do nothing slow in here, and call no other program: on SQLite, every writer is waiting.
    """
    with transaction.atomic():
        yield Gate(_locked(chain=chain_id)[0], actor, name)


@compiled_query
def _locked(chain: Param) -> QuerySet[Chain]:
    return Chain.objects.select_for_update(no_key=True).filter(pk=chain)
