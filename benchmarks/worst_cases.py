"""Large and awkward, but legal: how long each takes, and how long another project's write waits."""

import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.journeys.harness import OWNER, Instance, eventually, new_token
from tests.machine import Machine
from tests.repo import Repo

RULES = 300
FILES = 50_000
CHANGED = 3_000
NUMBERS = itertools.count()


class Project:
    def __init__(self, http, token):
        self.http = http
        self.token = token
        self.code = http.post("/api/v1/projects/", json={"name": "Worst"}).json()["code"]

    def write(self, title, kind="decision", **fields):
        record = {"kind": kind, "title": title, **fields}
        self.http.post(f"/api/v1/projects/{self.code}/records/", json=record).raise_for_status()

    def tool(self, name, **arguments):
        params = {"name": name, "arguments": {"venture": self.code, **arguments}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json"}
        response = self.http.post("/mcp", json=message, headers=headers)
        assert not response.json()["result"].get("isError"), response.text[:300]
        return response.content

    def page(self, path):
        return self.http.get(f"/projects/{self.code}/{path}").raise_for_status().content

    def revise(self, old, new):
        self.write("Revised", body=old)
        self.tool("add_journal_entry", kind="decision", revises="D-1", body=new)


def cases(new_project, machine, repo):
    """Yield a name, and what to time."""
    project = new_project()
    marks = "a" + "\u0316\u0301" * 25_000
    yield "50,000 combining marks", lambda: project.write("Marks", body=marks)

    table = "|a" * 10 + "\n" + "|-" * 10 + "\n" + ("| yes " * 10 + "\n") * 40
    for name, old, new in [
        ("a table with 400 cells changed", table, table.replace("yes", "no")),
        ("1,000 marks changed", "-|" * 1000, "-:" * 1000),
    ]:
        project = new_project()
        project.revise(old, new)
        yield f"the queue, with {name}", lambda project=project: project.page("review/")

    project = new_project()
    sparse = "|a" * 256 + "\n" + "|-" * 256 + "\n" + "|b\n" * 255 + "\n"
    project.write("Tables", body=sparse * 11)
    yield "eleven sparse tables of 256 columns", lambda: project.page("records/D-1/")

    project = new_project()
    for number in range(500):
        project.write(f"Revision {number}", key="often", body=f"Text {number}. " * 20)
    yield "the page of a record with 500 revisions", lambda: project.page("records/D-1/")
    yield "context_read of it", lambda: project.tool("context_read", id="D-1")

    project = new_project()
    project.write("A rule to compare with", body="Each item of the plan needs an owner.")
    texts = [" ".join(f"w{part:02}{each:05x}x" for each in range(19_450)) for part in range(19)]
    big = {"body": texts[0], "rationale": texts[1], "rejected_alternatives": texts[2:]}
    big["rejected_alternatives"] += [texts[0][::-1], texts[1][::-1]]
    yield "a write of 3.9 MiB", lambda: project.write("Large", **big)

    project = new_project()
    project.write("A rule to compare with", body="Amounts are whole cents.")
    lists = ("blockers", "next_up", "in_progress", "just_shipped", "open_questions")
    plan = {name: [f"Item {each} of {name}" for each in range(200)] for name in lists}
    yield "update_build_state with 1,000 items", lambda: project.tool("update_build_state", **plan)

    project = new_project()
    for number in range(RULES):
        scope = [f"packages/p{number}/{'src' if number % 2 else 'gone'}/**/*.py"]
        project.write(f"Rule {number}", scope_paths=scope, rejected_alternatives=[f"Lib{number}"])
    paths = [f"packages/p{each % RULES}/src/f{each}.py" for each in range(FILES)]
    yield "check_change with 200 paths", lambda: project.tool("check_change", paths=paths[:200])

    repo.commit_all("Fill", dict.fromkeys([*paths, "packages/p0/gone/a.py"], "x = 1\n"))
    link = {"location": str(repo.path), "export": False}
    project.http.put(f"/api/v1/projects/{project.code}/repo/", json=link).raise_for_status()
    repo.commit_all("Remove", {"packages/p0/gone/a.py": None})

    def until_stale():
        project.http.post(f"/api/v1/projects/{project.code}/repo/sync/")
        eventually(lambda: b"match no file" in project.page("records/D-1/"))

    yield "a sync and its stale check, 50,000 files", until_stale
    repo.write(dict.fromkeys(paths[:CHANGED], "x = 2\n"))
    machine.join(project.code)
    yield "hark check on 3,000 files", lambda: machine.hark("check", "--base", "HEAD")


def timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def main(folder):
    hark = Instance(folder, HARK_RATE_LIMIT="0", **OWNER)
    repo = Repo(folder / "repo")
    machine = Machine(folder / "home", repo.path)
    with hark.serving(), hark.signed_in() as http, ThreadPoolExecutor(1) as thread:
        token = new_token(http)
        machine.sign_in(hark.url, token)
        other = Project(http, token)

        def write():
            other.tool("add_journal_entry", kind="note", title=f"Note {next(NUMBERS)}")

        for name, action in cases(lambda: Project(http, token), machine, repo):
            running = thread.submit(timed, action)
            waits = []
            while not running.done():
                waits.append(timed(write)[0])
                time.sleep(0.1)
            seconds, result = running.result()
            size = f", {len(result) / 1000:.0f} KB" if result else ""
            print(f"{name}: {seconds:.2f} s{size}; another write {max(waits, default=0):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
