"""Fifty agents at once for a minute: on release 0.1, and today with one process and with two."""

import statistics
import sys
import time

from benchmarks.stage import installed, ratio, release_0_1
from tests.journeys.load import PROJECT, Load


def crowd(label, *options, seconds=60, **variables):
    with installed(**variables) as hark, hark.serving(*options), hark.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Bench"})
        owner.patch(PROJECT, json={"trust_level": "relaxed"})
        time.sleep(5)  # the first process to answer does not wait for the second
        with Load(hark, owner, agents=50).running() as load:
            start = time.perf_counter()
            time.sleep(seconds)
        rate = len(load.seconds) / (time.perf_counter() - start)
        wrong = load.lost_or_doubled()
        centiles = statistics.quantiles(load.seconds, n=100)
        print(
            f"{label}: {rate:.0f} calls a second, median {centiles[49]:.2f} s, "
            f"99th percentile {centiles[98]:.2f} s; {len(load.errors)} errors; "
            f"{len(wrong)} of {len(load.acknowledged)} writes lost or doubled",
            flush=True,
        )
        if load.errors or wrong or hark.run("verify").returncode:
            sys.exit(1)
    return rate, centiles[98] / centiles[49]


def main():
    with release_0_1() as variables:
        old, _ = crowd("0.1", **variables)
    for processes in (1, 2):
        label = f"fifty agents, --processes {processes}"
        rate, tail = crowd(label, f"--processes={processes}")
        ratio(f"{label}: calls a second, to 0.1", rate / old, 2, at_least=True)
        ratio(f"{label}: 99th percentile, to the median", tail, 2.5)


if __name__ == "__main__":
    main()
