"""How long each hook takes, as a multiple of starting Python: `make bench-hooks`."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.stage import ratio
from tests.journeys.harness import OWNER, Instance
from tests.machine import Machine
from tests.repo import Repo

DECISIONS = 1000
ROUNDS = 60
TARGETS = {"before an edit": 4, "after an edit": 4, "after a test run": 4, "prompt": 5, "start": 5}


def make_words(rng):
    """A vocabulary in which a few words are common and most are rare, as in real text."""
    words = ["".join(rng.choices("bdfgklmnprstvaeiou", k=rng.randint(4, 9))) for _ in range(4000)]
    weights = [1 / rank for rank in range(10, len(words) + 10)]
    return lambda count: " ".join(rng.choices(words, weights, k=count))


def seconds(command, machine, stdin=""):
    start = time.perf_counter()
    result = subprocess.run(
        command, input=stdin, env=machine.environment, capture_output=True, text=True, check=True
    )
    elapsed = time.perf_counter() - start
    assert not result.stderr
    assert "unreachable" not in result.stdout
    return elapsed


def measure(machine, words):
    def payloads(number):
        talk = machine.conversation(name=f"round-{number}")
        path = ("a.txt", f"area{number}/views.py")
        return {
            "start": talk.payload("SessionStart"),
            "prompt": talk.payload("UserPromptSubmit", [("hello", words(20))]),
            "before an edit": talk.payload("PreToolUse.Edit", [path]),
            "after an edit": talk.payload("PostToolUse.Edit", [path]),
            "after a test run": talk.payload("PostToolUse.Bash", [("echo ok", "pytest -q")]),
            "end": talk.payload("SessionEnd"),
        }

    times = {}
    for number in range(ROUNDS):
        times.setdefault("python", []).append(seconds([sys.executable, "-c", "pass"], machine))
        for name, payload in payloads(number).items():
            command = [machine.programs / "hark-hook", "claude-code"]
            times.setdefault(name, []).append(seconds(command, machine, json.dumps(payload)))
    return {name: statistics.median(values) for name, values in times.items()}


def main():
    words = make_words(random.Random(0))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        hark = Instance(folder, **OWNER)
        machine = Machine(folder / "home", Repo(folder / "repo").path)
        with hark.serving(), hark.signed_in() as owner:
            owner.post("/api/v1/projects/", json={"name": "Benchmark"})
            for number in range(DECISIONS):
                decision = {"kind": "decision", "title": words(7), "rationale": words(40)}
                decision["scope_paths"] = [f"area{number}/**"]
                owner.post("/api/v1/projects/V-001/records/", json=decision).raise_for_status()
            token = owner.post("/api/v1/tokens/", json={"name": "Bench", "scopes": ["write"]})
            machine.sign_in(hark.url, token.json()["token"])
            machine.join("V-001")
            medians = measure(machine, words)
            machine.stop_sync_processes()
    baseline = medians.pop("python")
    print(f"python -c pass: {baseline * 1000:.1f} ms; medians of {ROUNDS} runs")
    for name, median in medians.items():
        target = f"(target {TARGETS[name]})" if name in TARGETS else ""
        print(f"{name:18} {median * 1000:6.1f} ms {median / baseline:5.1f}x {target}")
    ratio("start hook, to python -c pass", medians["start"] / baseline, TARGETS["start"])


if __name__ == "__main__":
    main()
