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
OTHER_SESSIONS = 50
TARGETS = {"before an edit": 4, "after an edit": 4, "after a test run": 4, "prompt": 4, "start": 5}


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


def measure(machine, words, name):
    def payloads(number):
        talk = machine.conversation(name=f"{name}-{number}")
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
        for hook, payload in payloads(number).items():
            command = [machine.programs / "hark-hook", "claude-code"]
            times.setdefault(hook, []).append(seconds(command, machine, json.dumps(payload)))
    return {hook: statistics.median(values) for hook, values in times.items()}


def open_other_sessions(owner):
    """Each has edited twenty files on a branch of its own, some of which the rounds edit too."""
    for number in range(OTHER_SESSIONS):
        paths = [f"area{number}/views.py", *(f"area{number}/module{n}.py" for n in range(19))]
        events = [{"id": path, "kind": "edit", "age": 0, "value": path} for path in paths]
        names = dict.fromkeys(["conversation", "branch", "checkout_mark"], f"other-{number}")
        body = {**names, "harness": "codex", "events": events}
        owner.post("/api/v1/projects/V-001/activity/", json=body).raise_for_status()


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
            medians = measure(machine, words, "alone")
            open_other_sessions(owner)
            crowded = measure(machine, words, "crowded")
            machine.stop_sync_processes()
    baseline = medians.pop("python")
    print(f"python -c pass: {baseline * 1000:.1f} ms; medians of {ROUNDS} runs")
    print(f"The last figure is with {OTHER_SESSIONS} other sessions open.")
    for name, median in medians.items():
        target = f"(target {TARGETS[name]})" if name in TARGETS else ""
        among_others = crowded[name] / crowded["python"]
        multiples = f"{median / baseline:5.1f}x {among_others:5.1f}x"
        print(f"{name:18} {median * 1000:6.1f} ms {multiples} {target}")
    for name in ("start", "prompt"):
        ratio(f"{name} hook, to python -c pass", medians[name] / baseline, TARGETS[name])


if __name__ == "__main__":
    main()
