"""Check that a chain is whole, and that the tables say what it says."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hark.database import snapshot
from hark.ledger.gate import Ledgered
from hark.ledger.models import GENESIS, Chain, digest

RowSource = Callable[[int], Iterable[Ledgered]]

_row_sources: list[RowSource] = []


@dataclass
class Report:
    events: int = 0
    problems: list[str] = field(default_factory=list)


def register_rows(source: RowSource) -> None:
    """Name a function that yields an app's ledgered rows for a chain id."""
    _row_sources.append(source)


def verify_chain(chain_id: int, *, with_rows: bool = True) -> Report:
    report = Report()
    with snapshot():
        expected = _replay(Chain.objects.get(pk=chain_id), report)
        if not with_rows:
            return report
        for source in _row_sources:
            for row in source(chain_id):
                position, state = expected.pop(row.ledger_key, (0, ""))
                if not position:
                    report.problems.append(f"{row.ledger_key} is not in the ledger")
                elif state != digest(row.ledger_state()):
                    report.problems.append(f"{row.ledger_key} differs from event {position}")
    report.problems += [f"{key} of event {at} is missing" for key, (at, _) in expected.items()]
    return report


def _replay(chain: Chain, report: Report) -> dict[str, tuple[int, str]]:
    """Check each link, and return every row's last event and the digest of its state there."""
    expected = {}
    position, previous_hash = 0, GENESIS
    for event in chain.events.order_by("position").iterator():
        if not position and event.hash == event.hash_after(GENESIS):
            position = event.position - 1  # a restored project counts on from its archive
        if event.position != position + 1:
            report.problems.append(f"event {position + 1} is missing")
        elif event.hash != event.hash_after(previous_hash):
            report.problems.append(f"event {event.position} does not match its hash")
        expected.update({key: (event.position, digest(row)) for key, row in event.rows.items()})
        position, previous_hash = event.position, event.hash
        report.events += 1
    if (position, previous_hash) != (chain.position, chain.hash):
        report.problems.append(
            f"the ledger ends at event {position}, which is not its head (event {chain.position})"
        )
    return expected
