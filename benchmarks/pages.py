"""Every page with all of its content, beside the settings page and at ten times the entries."""

import argparse
import re
import statistics
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

from benchmarks.prose import Writer
from benchmarks.stage import filled, ratio, settle

SIZES = (10_000, 100_000)
WARM_UP = 3
LOADS = 15
PROJECT = "/projects/V-001/"
PAGES = [
    *("settings/", "", "start/", "review/", "directives/", "plan/", "areas/", "brief/?task=WORDS"),
    *(f"rules/?sort={order}" for order in ("", "stops", "broken", "needed", "unneeded")),
    *(f"rules/?show={which}" for which in ("ended", "rejected", "all")),
    *(f"activity/?only={name}" for name in ("", "handoffs", "sessions", "commits", "verdicts")),
    *(f"activity/?only={name}" for name in ("lessons", "notes", "unreviewed")),
    *("activity/?path=app1/", "activity/past/", "activity/past/?since=2020-01-01"),
    *("activity/charts/", "records/", "records/?q=WORDS", "records/new/"),
    *("records/D-1/", "records/D-1/edit/", "records/H-1/", "SESSION", "why/?path=app1/a.py"),
    *("imports/", "ledger/", "/", "/inbox/", "/search/?q=WORDS", "/memory/", "/connections/"),
]


def time_pages(owners, pages):
    """Load each page from each server in turn, so that a busy moment costs them all alike."""
    writer = Writer("pages")
    listed = {
        size: owner.get(f"{PROJECT}activity/?only=sessions") for size, owner in owners.items()
    }
    sessions = {size: re.search(r"sessions/[\w-]{36}/", listed[size].text)[0] for size in owners}
    times = defaultdict(list)
    for _ in range(WARM_UP + LOADS):
        for owner in owners.values():  # as in a project in use, this empties most caches
            note = {"kind": "note", "title": f"{writer.sentence()} {uuid4()}"}
            owner.post("/api/v1/projects/V-001/records/", json=note).raise_for_status()
        for page in pages:
            words = writer.query()
            for size, owner in owners.items():
                address = page.replace("WORDS", words).replace("SESSION", sessions[size])
                answer = owner.get(address if address.startswith("/") else PROJECT + address)
                times[page, size].append(answer.raise_for_status().elapsed.total_seconds() * 1000)
    return {key: statistics.median(loads[WARM_UP:]) for key, loads in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled projects")
    parser.add_argument("--only", default="", help="a pattern that the pages must match")
    options = parser.parse_args()
    pages = [page for page in PAGES if page == "settings/" or re.search(options.only, page)]
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        owners = {}
        for size in SIZES:
            hark = filled(folder / str(size), size)
            stack.enter_context(hark.serving())
            owners[size] = stack.enter_context(hark.signed_in())
            settle(owners[size])
        times = time_pages(owners, pages)

    usual, large = SIZES
    to_settings = {page: times[page, usual] / times["settings/", usual] for page in pages}
    growth = {page: times[page, large] / times[page, usual] for page in pages}
    print(f"{'Page':34} {'ms':>6} {'to settings':>12} {f'at {large:,}':>11}")
    for page in pages:
        figures = f"{times[page, usual]:6.1f} {to_settings[page]:12.2f} {growth[page]:11.2f}"
        print(f"{page or 'the overview':34} {figures}")
    ratio("the slowest page, to the settings page", max(to_settings.values()), 4)
    ratio(f"the most that a page grows at {large:,} entries", max(growth.values()), 1.5)


if __name__ == "__main__":
    main()
