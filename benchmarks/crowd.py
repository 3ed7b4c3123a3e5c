"""Fifty agents at once for a minute. With `DATABASE_URL`: two web processes, Redis, a worker."""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack

from benchmarks.stage import installed
from tests.journeys.harness import free_port, redis
from tests.journeys.load import PROJECT, Load


def main():
    with ExitStack() as stack:
        hark = stack.enter_context(installed())
        options = []
        if hark.environment["DATABASE_URL"]:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            port = free_port()
            stack.enter_context(redis(port, folder))
            hark.environment["REDIS_URL"] = f"redis://127.0.0.1:{port}"
            options = ["--processes=2"]
            stack.enter_context(hark.running("worker"))
        stack.enter_context(hark.serving(*options))
        owner = stack.enter_context(hark.signed_in())
        owner.post("/api/v1/projects/", json={"name": "Bench"})
        owner.patch(PROJECT, json={"trust_level": "relaxed"})
        with Load(hark, owner, agents=50).running() as load:
            start = time.perf_counter()
            time.sleep(60)
        rate = len(load.seconds) / (time.perf_counter() - start)
        wrong = load.lost_or_doubled()
        centiles = statistics.quantiles(load.seconds, n=100)
        print(
            f"50 agents: {rate:.0f} calls a second, median {centiles[49]:.2f} s, "
            f"99th percentile {centiles[98]:.2f} s; {len(load.errors)} errors; "
            f"{len(wrong)} of {len(load.acknowledged)} writes lost or doubled"
        )
        return bool(load.errors or wrong or hark.run("verify").returncode)


if __name__ == "__main__":
    sys.exit(main())
