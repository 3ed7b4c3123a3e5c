"""How long checks take in the hooks and on a history: `make bench-checks`."""

import json
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.hooks import DECISIONS, make_words, seconds
from benchmarks.stage import ratio
from tests.journeys.harness import OWNER, Instance, new_token
from tests.machine import Machine
from tests.repo import Repo

CHECKED = 200
FILES = 20_000
CHANGED = 20
ROUNDS = 30
COMMITS = 300
ROOT = Path(__file__).parents[1]
SOURCE = (ROOT / "hark/server/records/fields.py").read_text() + "old_call0()\n"


def checks_of(number):
    """Each rule's first check covers every file, which is the slowest case."""
    forbid = {"forbid": rf"\b(?:legacy|old)_call{number}\s*\(", "paths": ["**"]}
    others = [
        {"forbid_command": rf"tool{number}\s+(?:install|add)\b"},
        {"protect": True},
        {"require": "^# Licence"},
        {"together": ["docs/"]},
    ]
    return [forbid, others[number % len(others)]]


def measure(machine, repo):
    talk = machine.conversation()
    talk.start()
    repo.write({f"src/{number}/0.py": f"{SOURCE}x = 1\n" for number in range(CHANGED)})

    def edit(new):
        arguments = {"file_path": "src/0/0.py", "old_string": "x = 1", "new_string": new}
        return talk.payload("PreToolUse.Edit") | {"tool_input": arguments}

    def command(text):
        return talk.payload("PreToolUse.Bash", [("echo ok", text)])

    payloads = {
        "complying edit": edit("x = 2"),
        "complying command": command("cd src && CI=1 pytest -q | tail -3"),
        "refused edit": edit("old_call1()"),
        # Only a lexer can tell that this is no comment.
        "refused edit, lexed": edit("x = '#' + old_call1()"),
        "refused command": command("tool0 install x"),
        "stop": talk.payload("Stop"),
    }
    times = defaultdict(list)
    for name, payload in payloads.items():
        assert bool(talk.send(payload).refusal) == name.startswith("refused")
    for _ in range(ROUNDS):
        times["python -c pass"].append(seconds([sys.executable, "-c", "pass"], machine))
        times["git status"].append(seconds(["git", "-C", repo.path, "status"], machine))
        for name, payload in payloads.items():
            hook = [machine.programs / "hark-hook", "claude-code"]
            times[name].append(seconds(hook, machine, json.dumps(payload)))
    return {name: statistics.median(each) for name, each in times.items()}


def time_history(folder):
    """On Hark's own history, with the manual's examples and a pattern that many files match."""
    file = folder / "checks.json"
    examples = json.loads((ROOT / "docs/example-checks.json").read_text())
    file.write_text(json.dumps([*examples, {"forbid": r"\bAny\b"}]))
    machine = Machine(folder / "home", ROOT)
    start = time.perf_counter()
    result = machine.json("check", f"--history={COMMITS}", f"--checks={file}")
    each = (time.perf_counter() - start) * 1000 / result["commits"]
    print(f"history: {each:.0f} ms for each of {result['commits']} commits")


def main():
    words = make_words(random.Random(0))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        repo = Repo(folder / "repo")
        files = {f"src/{each % 200}/{each // 200}.py": f"x = {each}\n" for each in range(FILES)}
        repo.commit_all("Fill", files | {f"src/{each}/0.py": SOURCE for each in range(CHANGED)})
        hark = Instance(folder, **OWNER)
        machine = Machine(folder / "home", repo.path)
        with hark.serving(), hark.signed_in() as owner:
            owner.post("/api/v1/projects/", json={"name": "Benchmark"})
            for number in range(DECISIONS):
                rule = {"kind": "decision", "title": words(7), "rationale": words(40)}
                rule["scope_paths"] = [f"area{number}/**"]
                rule["checks"] = checks_of(number) if number < CHECKED else []
                owner.post("/api/v1/projects/V-001/records/", json=rule).raise_for_status()
            machine.sign_in(hark.url, new_token(owner))
            machine.join("V-001")
            medians = measure(machine, repo)
        for name, median in medians.items():
            print(f"{name:20} {median * 1000:6.1f} ms {median / medians['python -c pass']:5.1f}x")
        for name in ("refused edit", "refused edit, lexed"):
            ratio(f"{name}, to python -c pass", medians[name] / medians["python -c pass"], 8)
        time_history(folder)


if __name__ == "__main__":
    main()
