"""Calls, pages and bulk work as one project grows: `python -m benchmarks.scale [PEER_VENV]`."""

import asyncio
import os
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import pairwise
from pathlib import Path

from benchmarks import clients
from benchmarks.fill import texts
from benchmarks.prose import Writer
from benchmarks.stage import Stage, installed
from tests.journeys.harness import new_token
from tests.journeys.load import PROJECT

SIZES = [1_000, 10_000, 100_000]
PEER_AT = 10_000
IMPORTS = [200, 2_000]
WARM_UP = 10
CALLS = 100
PAGE_LOADS = 30


def report(label, times):
    medians = (f"{name} {statistics.median(each[WARM_UP:]):.1f}" for name, each in times.items())
    print(f"{label}: {', '.join(medians)} ms", flush=True)


async def time_calls(hark, token, size, peer_venv):
    """The same texts go to each server in turn, so that a busy moment costs them all alike."""
    async with AsyncExitStack() as stack:
        peers = {}
        if peer_venv and size == PEER_AT:
            peer = clients.peer(peer_venv, hark.data.with_name("peer"), texts(0, size))
            peers = await stack.enter_async_context(peer)
        ours = await stack.enter_async_context(clients.over_http(f"{hark.url}/mcp", token))
        times = defaultdict(lambda: defaultdict(list))
        for number in range(WARM_UP + CALLS):
            for name, client in {"Hark": ours, **peers}.items():
                calls = clients.hark_calls if client is ours else clients.peer_calls
                # The peer's transports share one store, which would skip a repeat.
                writer = Writer(f"{size} {number} {name == 'peer, HTTP'}")
                for what, call in calls(writer).items():
                    times[name][what].append(await clients.milliseconds(client, *call))
    for name, each in times.items():
        report(f"{size:,} {name}", each)


def time_pages(owner, size):
    writer = Writer("pages")
    times = defaultdict(list)
    for _ in range(WARM_UP + PAGE_LOADS):
        pages = {"overview": "/projects/V-001/", "queue": "/inbox/", "search": "/search/"}
        for name, path in pages.items():
            query = {"q": writer.query()} if name == "search" else {}
            page = owner.get(path, params=query).raise_for_status()
            times[name].append(page.elapsed.total_seconds() * 1000)
    report(f"{size:,} pages", times)


def time_export(owner, server, size):
    start = time.perf_counter()
    with owner.stream("GET", f"{PROJECT}archive/", timeout=None) as archive:
        length = sum(map(len, archive.raise_for_status().iter_bytes()))
    seconds = time.perf_counter() - start
    print(f"{size:,} export: {seconds:.1f} s, {length >> 20} MiB; server's peak {peak(server)}")


def time_verify(hark, size):
    start = time.perf_counter()
    process = subprocess.Popen(
        [hark.program, "verify"], env=hark.environment, stdout=subprocess.DEVNULL
    )
    memory = None
    while process.poll() is None:
        memory = peak(process) or memory
        time.sleep(0.05)
    assert process.returncode == 0
    print(f"{size:,} verify: {time.perf_counter() - start:.1f} s, peak {memory}", flush=True)


def time_imports():
    for count in IMPORTS:
        files = {
            f"adr/{number}.md": f"# {title}\n\nStatus: accepted\n\n## Decision\n\n{text}\n".encode()
            for number, title, text in texts(0, count)
        }
        with installed() as hark, hark.serving() as server, hark.signed_in() as owner:
            start = time.perf_counter()
            Stage(hark, owner).project_from(files)
            seconds = time.perf_counter() - start
            print(f"{count:,} files imported: {seconds:.1f} s; server's peak {peak(server)}")


def peak(process):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return found and f"{int(found[1]) * 1024 / 1e6:.0f} MB"


def main(peer_venv=None):
    with installed() as hark:
        with hark.serving(), hark.signed_in() as owner:
            owner.post("/api/v1/projects/", json={"name": "Bench"})
            owner.patch(PROJECT, json={"trust_level": "relaxed"})
            token = new_token(owner)
        for start, size in pairwise([0, *SIZES]):
            fill = [sys.executable, "-m", "benchmarks.fill", str(start), str(size)]
            subprocess.run(fill, env=os.environ | hark.environment, check=True)
            with hark.serving() as server, hark.signed_in() as owner:
                asyncio.run(time_calls(hark, token, size, peer_venv))
                time_pages(owner, size)
                print(f"{size:,} server's peak so far: {peak(server)}")
                time_export(owner, server, size)
            time_verify(hark, size)
    time_imports()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
