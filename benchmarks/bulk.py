"""An archive and `hark verify` beside the last release's, and an import beside its dry run."""

import argparse
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.prose import Writer
from benchmarks.stage import filled, installed, last_release, peak, ratio, settle
from tests.journeys.harness import eventually, new_token
from tests.journeys.load import PROJECT
from tests.machine import Machine

ENTRIES = 100_000
FILES = 1_000


def has_one_off_jobs(hark):
    """An upgrade renews the search index in the background, which would slow what is timed."""
    file = Path(hark.environment["HARK_DATA_DIR"]) / "hark.sqlite3"
    with closing(sqlite3.connect(file)) as database:
        return database.execute("SELECT 1 FROM jobs_job WHERE every IS NULL").fetchone()


def time_archive(owner):
    start = time.perf_counter()
    with owner.stream("GET", f"{PROJECT}archive/", timeout=None) as archive:
        times = [time.perf_counter() - start for _ in archive.raise_for_status().iter_raw()]
    return times[0], times[-1]


def time_reading(label, hark):
    """Seconds to an archive's first byte, to its last, and for `hark verify`."""
    # A process that has migrated the data stays larger and slower, so another one is timed.
    with hark.serving(), hark.signed_in() as owner:
        settle(owner)
        eventually(lambda: not has_one_off_jobs(hark), seconds=3600)
    with hark.serving() as server, hark.signed_in() as owner:
        first, last = map(median, zip(*(time_archive(owner) for _ in range(3)), strict=True))
        print(f"{label} archive: {first:.2f} to {last:.1f} s; peak {peak(server)}")
    start = time.perf_counter()
    command = [hark.program, "verify"]
    process = subprocess.Popen(command, env=hark.environment, stdout=subprocess.DEVNULL)
    memory = None
    while process.poll() is None:
        memory = peak(process) or memory
        time.sleep(0.05)
    assert process.returncode == 0
    verify = time.perf_counter() - start
    print(f"{label} verify: {verify:.1f} s; peak {memory}", flush=True)
    return first, last, verify


def compare_reading(folder):
    """Today's Hark upgrades the data that the last release made, and reads the same."""
    with last_release() as variables:
        old = time_reading("the last release", filled(folder, ENTRIES, **variables))
    first, last, verify = time_reading("now", filled(folder, ENTRIES))
    ratio("an archive's first byte, to its last", first / last, 0.05)
    ratio("archive, times as fast as the last release", old[1] / last, 0.9, at_least=True)
    ratio("hark verify, times as fast as the last release", old[2] / verify, 0.9, at_least=True)


def write_decisions(folder):
    folder.mkdir(parents=True)
    writer = Writer("decisions")
    for number in range(FILES):
        options = "\n".join(f"* {writer.query()}" for _ in range(3))
        sections = {"Context": writer.paragraph(), "Considered Options": options}
        sections |= {name: writer.paragraph() for name in ("Decision", "Consequences")}
        text = "".join(f"\n## {name}\n\n{each}\n" for name, each in sections.items())
        head = f"# {writer.sentence()}\n\nStatus: accepted\nDate: 2026-01-01\n"
        (folder / f"{number:04}-decision.md").write_text(head + text)
    return folder


def compare_importing(files, home):
    machine = Machine(home, files)
    with installed() as hark, hark.serving(), hark.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Bench"})
        machine.sign_in(hark.url, new_token(owner))
        start = time.perf_counter()
        machine.hark("import", ".", "--dry-run")
        dry = time.perf_counter() - start
        batch = machine.json("import", ".", "--project=V-001")
        address = f"/api/v1/imports/{batch['batch']}/"
        owner.post(f"{address}accept/", json={"include_unknown": True}).raise_for_status()
        eventually(lambda: owner.get(address).json()["state"] == "done", seconds=3600)
        real = time.perf_counter() - start - dry
    print(f"{len(batch['items'])} records: dry run {dry:.1f} s, imported and accepted {real:.1f} s")
    ratio("importing and accepting, to --dry-run", real / dry, 3.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="?", type=Path, help="only import, and these")
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        compare_importing(files or write_decisions(scratch / "docs/adr"), scratch / "home")
        if not files:
            compare_reading(scratch / "large")


if __name__ == "__main__":
    main()
