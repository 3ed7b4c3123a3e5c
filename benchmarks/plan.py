"""What 40 features, 400 steps and 200 warnings add to a compact brief."""

import json
import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.hooks import make_words
from benchmarks.worst_cases import Project, timed
from tests.journeys.harness import OWNER, Instance, new_token

RULES = 300
FEATURES = 40
ROUNDS = 300


def fill(project, *, with_plan):
    """Both projects get the same rules, handoffs and plain steps."""
    words = make_words(random.Random(0))
    project.http.patch(f"/api/v1/projects/{project.code}/", json={"trust_level": "autopilot"})
    for _ in range(RULES):
        project.write(words(7), rationale=words(40), directive=words(20))
    for _ in range(10):
        project.write(words(8), kind="next_up")
    for number in range(FEATURES):
        feature = {"title": words(2), "body": words(40), "scope_paths": [f"src/{number}/**"]}
        steps = [words(8) for _ in range(10)]
        warnings = [words(12) for _ in range(5)]
        if with_plan:
            project.write(kind="feature", **feature)
            for step in steps:
                project.write(step, kind="next_up", parent=f"F-{number + 1}")
        handoff = {"what_i_did": words(20), "whats_next": words(8)}
        project.tool("end_session", **handoff, watch_out_for=warnings if with_plan else "")


def main(folder):
    hark = Instance(folder, HARK_RATE_LIMIT="0", **OWNER)
    words = make_words(random.Random(0))
    with hark.serving(), hark.signed_in() as http:
        token = new_token(http)
        projects = {"without": Project(http, token), "with": Project(http, token)}
        for name, project in projects.items():
            fill(project, with_plan=name == "with")
        for asks in ("a task", "no task"):
            times = {name: [] for name in projects}
            for _ in range(ROUNDS):
                call = {"task": words(8), "paths": ["src/7/a.py"]} if asks == "a task" else {}
                for name, project in projects.items():
                    seconds, reply = timed(lambda: project.tool("get_agent_brief", **call))  # noqa: B023
                    times[name].append(seconds * 1000)
            before, after = map(statistics.median, times.values())
            brief = json.loads(reply)["result"]["structuredContent"]
            size = len(json.dumps(brief, ensure_ascii=False))
            told = sum("directive" in each for each in brief["recent_decisions"])
            print(f"{asks}: {before:.1f} ms, then {after:.1f} ({after / before - 1:+.0%})")
            print(f"  {size} characters of JSON; {told} rules told")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
