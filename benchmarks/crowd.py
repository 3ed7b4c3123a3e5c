"""Fifty agents at once for a minute: with one process and with two, beside the last release."""

import statistics
import sys
import time

from benchmarks.stage import installed, last_release, ratio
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
    for processes in (1, 2):
        option = f"--processes={processes}"
        label = f"fifty agents, {option}"
        with last_release() as variables:
            old, _ = crowd(f"{label}, the last release", option, **variables)
        rate, tail = crowd(label, option)
        ratio(f"{label}: calls a second, to the last release", rate / old, 0.9, at_least=True)
        ratio(f"{label}: 99th percentile, to the median", tail, 2.5)


if __name__ == "__main__":
    main()
