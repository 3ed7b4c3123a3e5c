"""Calls beside the peer, on PostgreSQL and at a million entries."""

import argparse
import asyncio
import os
import statistics
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

from benchmarks import clients
from benchmarks.fill import texts
from benchmarks.prose import Writer
from benchmarks.stage import filled, peak, ratio, settle
from tests.journeys.harness import new_database, new_token

USUAL = 10_000
WARM_UP = 30
CALLS = 200
TO_THE_PEER = {"write": 1.4, "brief": 1.8, "search": 0.25}


def medians(label, times):
    found = {name: statistics.median(each[WARM_UP:]) for name, each in times.items()}
    print(f"{label}: {', '.join(f'{name} {ms:.1f}' for name, ms in found.items())} ms", flush=True)
    return found


async def time_calls(servers, peer_venv, folder):
    """The same texts go to each server in turn, so that a busy moment costs them all alike."""
    async with AsyncExitStack() as stack:
        peers = await stack.enter_async_context(clients.peer(peer_venv, folder, texts(0, USUAL)))
        ours = {
            name: await stack.enter_async_context(clients.over_http(*address))
            for name, address in servers.items()
        }
        times = defaultdict(lambda: defaultdict(list))
        for number in range(WARM_UP + CALLS):
            for name, client in (ours | peers).items():
                calls = clients.hark_calls if name in ours else clients.peer_calls
                # A repeat would be skipped: by a project that was kept, or the peer's other client.
                writer = Writer(f"{folder} {number} {name == 'peer, HTTP'}")
                for what, call in calls(writer).items():
                    times[name][what].append(await clients.milliseconds(client, *call))
    return {name: medians(name, each) for name, each in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_venv", type=Path)
    parser.add_argument("--large", type=int, default=1_000_000, help="entries")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the large project")
    options = parser.parse_args()
    large = f"SQLite at {options.large:,}"
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        harks = {"SQLite": filled(scratch / "usual", USUAL)}
        harks[large] = filled((options.keep or scratch) / str(options.large), options.large)
        if server := os.environ.get("DATABASE_URL"):
            url = stack.enter_context(new_database(server))
            harks["PostgreSQL"] = filled(scratch / "postgresql", USUAL, DATABASE_URL=url)
        else:
            print("Set DATABASE_URL to compare PostgreSQL.")
        processes = {name: stack.enter_context(each.serving()) for name, each in harks.items()}
        owners = {name: stack.enter_context(each.signed_in()) for name, each in harks.items()}
        for owner in owners.values():
            settle(owner)
        servers = {name: (f"{harks[name].url}/mcp", new_token(owners[name])) for name in harks}
        calls = asyncio.run(time_calls(servers, options.peer_venv, scratch / "peer"))
        print("Peak memory:", *(f"{name} {peak(each)};" for name, each in processes.items()))
    usual = calls["SQLite"]
    for what, target in TO_THE_PEER.items():
        ratio(f"{what}, to the peer's", usual[what] / calls["peer, stdio"][what], target)
    for name in list(harks)[1:]:
        for what in TO_THE_PEER:
            ratio(f"{what} on {name}, to SQLite at {USUAL:,}", calls[name][what] / usual[what], 1.5)


if __name__ == "__main__":
    main()
