"""Check that a chain is whole, and that the tables say what it says."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from hark.ledger.gate import Ledgered
from hark.ledger.models import GENESIS, Chain, Event, digest
from hark.lib.database import snapshot

RowSource = Callable[[int], Iterable[Ledgered]]

row_sources: list[RowSource] = []  # filled by `hark.wiring`; each takes a chain's id


@dataclass
class Report:
    events: int = 0
    problems: list[str] = field(default_factory=list)


def verify_chain(chain_id: int, *, with_rows: bool = True) -> Report:
    report = Report()
    # What the events say of each row goes to a temporary file, so that memory stays bounded.
    with snapshot(), closing(sqlite3.connect("")) as expected:
        expected.execute("CREATE TABLE last (key PRIMARY KEY, position, state) WITHOUT ROWID")
        said = _replay(Chain.objects.get(pk=chain_id), report)
        expected.executemany("REPLACE INTO last VALUES (?, ?, ?)", said)
        if not with_rows:
            return report
        for row in (row for source in row_sources for row in source(chain_id)):
            key = row.ledger_key
            last = expected.execute(
                "SELECT position, state FROM last WHERE key = ?", [key]
            ).fetchone()
            expected.execute("DELETE FROM last WHERE key = ?", [key])
            if last is None:
                report.problems.append(f"{key} is not in the ledger")
            elif last[1] != digest(row.ledger_state()):
                report.problems.append(f"{key} differs from event {last[0]}")
        for key, position in expected.execute("SELECT key, position FROM last ORDER BY position"):
            report.problems.append(f"{key} of event {position} is missing")
    return report


def check_stamp(chain_id: int, position: int, event_hash: str) -> str | None:
    """Compare with a hash that was kept elsewhere. A chain rewritten whole passes all else."""
    event = Event.objects.filter(chain=chain_id, position=position).first()
    if event is None:
        return f"it names event {position}, which the ledger lacks"
    if event.hash != event_hash:
        return f"event {position} had another hash; the ledger was rewritten there or before"
    return None


def _replay(chain: Chain, report: Report) -> Iterator[tuple[str, int, str]]:
    """Check each link, and yield each row that an event holds, with the digest of its state."""
    position = 0
    previous_hash = GENESIS
    for event in chain.events.order_by("position").iterator(500):
        if not position and event.hash == event.hash_after(GENESIS):
            position = event.position - 1  # a restored project counts on from its archive
        if event.position != position + 1:
            report.problems.append(f"event {position + 1} is missing")
        elif event.hash != event.hash_after(previous_hash):
            report.problems.append(f"event {event.position} does not match its hash")
        yield from ((key, event.position, digest(row)) for key, row in event.rows.items())
        position = event.position
        previous_hash = event.hash
        report.events += 1
    if (position, previous_hash) != (chain.position, chain.hash):
        report.problems.append(
            f"the ledger ends at event {position}, which is not its head (event {chain.position})"
        )
