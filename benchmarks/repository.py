"""Link a long history while an agent works: `make bench-repository`. Linux only, for memory."""

import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from tests.journeys.harness import OWNER, Instance

SIZES = [500, 50_000]
PROJECT = "/api/v1/projects/V-001"
TASK = "Stop the billing modal spinning after a refund, as in change 417"
SEARCHES = {
    "find by one rare word": ("get_repo_activity", {"query": "417"}),
    "find by a sentence": ("get_repo_activity", {"query": TASK}),
    "find by path": ("get_repo_activity", {"paths": ["app3/part3/file3.py"]}),
    "find by both": ("get_repo_activity", {"query": TASK, "paths": ["app3/**"]}),
    "a brief": ("get_agent_brief", {}),
    "a brief for a task": ("get_agent_brief", {"task": TASK, "paths": ["app3/part3/file3.py"]}),
}


def make_repository(path, commits):
    def commit(number):
        message = f"Change number {number} of the billing service"
        when = f"{1_500_000_000 + number * 60} +0000"
        head = f"commit refs/heads/main\ncommitter Bench <bench@example.com> {when}"
        files = [f"app{n % 20}/part{n % 13}/file{n % 7}.py" for n in (number, number * 7 + 3)]
        edits = "".join(f"M 644 inline {file}\ndata <<E\n{number}\nE\n" for file in files)
        return f"{head}\ndata {len(message)}\n{message}\n{edits}"

    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", path], check=True)
    stream = "".join(map(commit, range(commits))).encode()
    subprocess.run(["git", "-C", path, "fast-import", "--quiet"], input=stream, check=True)
    subprocess.run(["git", "-C", path, "gc", "--quiet"], check=True)


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def megabytes(pid):
    """The process's peak, and the peaks of the git programs that it is running now."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        lists = [each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:  # it has just ended
        return 0
    own = int((status.partition("VmHWM:")[2].split() or [0])[0]) / 1024
    return own + sum(map(megabytes, " ".join(lists).split()))


def measure(folder, commits):
    def synced_at():
        with closing(sqlite3.connect(hark.data / "hark.sqlite3")) as database:
            return database.execute("SELECT synced_at FROM repos_repository").fetchone()[0]

    def link():
        owner.put(f"{PROJECT}/repo/", json={"location": f"file://{bare}", "export": False})
        while not synced_at():
            note = {"kind": "note", "title": f"Note {len(writes)}"}
            writes.append(
                timed(
                    lambda n=note: owner.post(
                        f"{PROJECT}/records/", json=n, headers=agent
                    ).raise_for_status()
                )
            )
            memory.append(megabytes(server.pid))
            time.sleep(0.2)

    def sync_again():
        before = synced_at()
        owner.post(f"{PROJECT}/repo/sync/")
        while synced_at() == before:
            time.sleep(0.005)

    def ask(tool, arguments):
        params = {"name": tool, "arguments": {"venture": "V-001", **arguments}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        reply = owner.post("/mcp", json=request, headers=agent | {"Accept": "application/json"})
        assert "Change number" in reply.json()["result"]["content"][0]["text"]

    bare = folder / "repository.git"
    hark = Instance(folder, **OWNER)
    writes = []
    memory = []
    make_repository(bare, commits)
    log = ["git", "-C", bare, "log", "--name-only"]
    git = statistics.median(
        timed(lambda: subprocess.run(log, stdout=subprocess.DEVNULL)) for _ in range(3)
    )
    with hark.serving() as server, hark.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Benchmark"})
        token = owner.post("/api/v1/tokens/", json={"name": "Bench", "scopes": ["write"]})
        agent = {"Authorization": f"Bearer {token.json()['token']}"}
        linking = timed(link)
        idle = statistics.median(timed(sync_again) for _ in range(9))
        print(f"{commits:,} commits")
        print(f"  git log {git:.2f} s; link {linking:.2f} s ({linking / git:.1f}x)")
        print(f"  peak {max(memory):.0f} MB; nothing new {idle * 1000:.0f} ms")
        for name, (tool, arguments) in SEARCHES.items():
            call = partial(ask, tool, arguments)
            seconds = statistics.median(timed(call) for _ in range(15))
            print(f"  {name}: {seconds * 1000:.0f} ms")
        print(f"  {len(writes)} agent writes meanwhile, the slowest {max(writes) * 1000:.0f} ms")


if __name__ == "__main__":
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), size)
