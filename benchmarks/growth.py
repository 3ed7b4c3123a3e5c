"""Send awkward text and long lists through every tool, page and job, at ten times the size.

`make bench-growth` names whatever takes over twenty times as long for that, or over a second.
"""

import os
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

SIZES = (2_000, 20_000, 200_000)  # characters; a list has an item for each thousand
WORST_RATIO = 20
NOISE = 0.1  # seconds
SHAPES = {
    "marks": lambda n: "a" + "\u0316\u0301" * (n // 2 - 1),
    "table": lambda n: "|a" * 256 + "\n" + "|-" * 256 + "\n" + "|b\n" * (n // 3 - 400),
    "cells": lambda n: "-|" * (n // 2),
    "brackets": lambda n: "[(<" * (n // 3),
    "emphasis": lambda n: "*a _b `" * (n // 7),
    "quotes": lambda n: "> - " * (n // 4),
    "one word": lambda n: "aB" * (n // 2),
    "spaces": lambda n: "a" + " " * (n - 2) + "b",
    "lines": lambda n: "go.\n" * (n // 4),
    "words": lambda n: " ".join(f"w{each:05x}" for each in range(n // 7)),
    "unspaced": lambda n: "".join(chr(0x4E00 + each * each % 19997) for each in range(n)),
    "paths": lambda n: "a/b.c:1 " * (n // 8),
    "secrets": lambda n: "token=://" * (n // 9),
}


def steps(owner, agent, text, count):
    """Yield each step's name once it has been taken."""
    from hark.server.core.jobs import outbox
    from hark.server.mcp.tools import TOOLS
    from hark.wiring import SCHEDULE
    from tests.journeys.pages import WITHIN

    short = text[:280]
    items = [f"{short[:100]} {each}" for each in range(count)]
    paths = [f"src/{each}/**/*a*/{'b/' * 20}*.py" for each in range(count)]
    lists = {"scope_paths": paths, "keywords": items, "rejected_alternatives": items}
    owner.write("decision", "Rule", body=text, rationale=text[::-1], **lists)
    yield "REST write"
    handoff = dict.fromkeys(["what_i_did", "what_changed", "whats_next", "watch_out_for"], text)
    arguments = {
        "id": "D-1",
        "id_or_code": owner.team.code,
        "name": f"Draft {owner.team.code}",
        "title": "Other",
        "body": text[::-1],
        "rationale": text,
        "directive": "",
        **dict.fromkeys(["task", "intent", "query", "reason", "summary"], text),
        **dict.fromkeys(["next_up", "blockers", "lessons", "checklist", "decisions"], items),
        "paths": paths,
        **lists,
        **handoff,
    }
    agent.write("decision", "Rule", revises="D-1", body=text.replace(text[1], ":"))
    yield "revise"
    for name, tool in TOOLS.items():
        given = {key: arguments[key] for key in tool.arguments.model_fields if key in arguments}
        agent.result(name, **given, **({"kind": "note"} if name == "add_journal_entry" else {}))
        yield f"tool {name}"
    agent.import_files({"AGENTS.md": f"# A\n{text}", "adr/0001-a.md": f"# A\n## Decision\n{text}"})
    yield "import, with the jobs until then"
    for task in SCHEDULE:
        outbox.enqueue(task)
    owner.write("decision", "Another rule", scope_paths=paths, checks=[{"forbid": "a+b"}])
    yield "REST write with a check"
    while claim := outbox.claim_next():
        task = outbox.Job.objects.filter(claim=claim).first().task
        outbox.run_claimed(claim)
        yield f"job {task}"
    for page in [*WITHIN, "/inbox/", "/", f"/api/v1/projects/{owner.team.code}/feed/"]:
        owner.browser.get(owner.url(page))
        yield f"page {page.replace(owner.team.code, '')}"


def measure(team, folder, text, size):
    from tests.repo import Repo

    team.code = team.owner.api("post", "projects/", {"name": "Growth"}).json()["code"]
    team.owner.link(Repo(folder / team.code))
    seconds = {}
    start = time.perf_counter()
    for name in steps(team.owner, team.owner.agent(), text, size // 1000):
        seconds[name] = max(seconds.get(name, 0), time.perf_counter() - start)
        start = time.perf_counter()
    team.owner.submit("settings/delete/", code=team.code)
    return seconds


def main(folder, names):
    os.environ |= {"HARK_DATA_DIR": str(folder), "HARK_BASE_URL": "http://testserver"}
    os.environ |= {"DJANGO_SETTINGS_MODULE": "hark.settings", "HARK_RATE_LIMIT": "0"}
    from starlette.testclient import TestClient

    from hark.asgi import create_app

    app = create_app()
    from django.core.management import call_command

    from tests.cast import Team, run_due

    call_command("migrate", verbosity=0)
    with TestClient(app) as http:
        team = Team(http)
        for shape in names or SHAPES:
            runs = []
            for size in SIZES:
                runs.append(measure(team, folder, SHAPES[shape](size), size))
                run_due()
            slowest = max(runs[-1], key=runs[-1].get)
            print(f"{shape}: {len(runs[-1])} steps; {slowest} takes {runs[-1][slowest]:.2f} s")
            for name in runs[-1]:
                times = [run.get(name, 0) for run in runs]
                grows = any(b > max(a * WORST_RATIO, NOISE) for a, b in pairwise(times))
                if grows or max(times) > 1:
                    print(f"  {name}: {', '.join(f'{each * 1000:.0f}' for each in times)} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
