"""What 20 repositories and 500 workspace rules add to a compact brief."""

import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.hooks import make_words
from benchmarks.worst_cases import Project, timed
from hark.common.names import RELEASE_HEADER, VERSION
from tests.journeys.harness import OWNER, Instance, new_token
from tests.repo import Repo

RULES = 300
REPOSITORIES = 20
WORKSPACE_RULES = 500
ROUNDS = 300


def fill(project, folder, *, is_wide):
    """Both projects get the same rules, commits and handoffs, in one repository or in twenty."""
    words = make_words(random.Random(0))
    names = [f"r{number if is_wide else 0}" for number in range(REPOSITORIES)]
    for name in dict.fromkeys(names):
        repo = Repo(folder / f"{project.code}-{name}")
        for _ in range(10):
            repo.commit(words(6))
        link = {"name": name, "location": str(repo.path), "export": False}
        project.http.post(f"/api/v1/projects/{project.code}/repos/", json=link).raise_for_status()
    for number in range(RULES):
        name = names[number // 3 % REPOSITORIES]
        scope = {"scope_paths": [f"src/{number}/**"], "scope_repos": [name]}
        text = {"rationale": words(40), "directive": words(20)}
        project.write(words(7), **text, **(scope if number % 3 == 0 else {}))
    for name in names * 2:
        session = project.http.post(
            f"/api/v1/projects/{project.code}/brief/",
            json={"conversation": words(5), "harness": "codex", "checkout": [name]},
            headers={"Authorization": f"Bearer {project.token}", RELEASE_HEADER: VERSION},
        ).json()["session_id"]
        handoff = {"what_i_did": words(20), "whats_next": words(8), "watch_out_for": words(12)}
        project.tool("end_session", session_id=session, **handoff)
    for _ in range(WORKSPACE_RULES if is_wide else 0):
        project.write(words(7), rationale=words(40), directive=words(20), workspace_wide=True)


def compare(projects, call, before_each):
    times = [[] for _ in projects]
    for _ in range(ROUNDS):
        arguments = call()
        for project, taken in zip(projects, times, strict=True):
            before_each(project)
            seconds, _ = timed(lambda: project.tool("get_agent_brief", repo="r0", **arguments))  # noqa: B023
            taken.append(seconds * 1000)
    before, after = map(statistics.median, times)
    return f"{before:.1f} ms, then {after:.1f} ({after / before - 1:+.0%})"


def main(folder):
    words = make_words(random.Random(0))
    (folder / "one").mkdir()
    (folder / "two").mkdir()
    one, two = (Instance(folder / name, HARK_RATE_LIMIT="0", **OWNER) for name in ("one", "two"))
    with one.serving(), one.signed_in() as plain, two.serving(), two.signed_in() as wide:
        projects = [Project(http, new_token(http)) for http in (plain, wide)]
        for project, name in zip(projects, ("one", "two"), strict=True):
            fill(project, folder / name, is_wide=name == "two")
        calls = {"a task": lambda: {"task": words(8), "paths": ["src/60/a.py"]}, "no task": dict}
        for name, call in calls.items():
            print(f"{name}: {compare(projects, call, lambda project: None)}")
            after_a_write = compare(projects, call, lambda each: each.write(words(7), kind="spark"))
            print(f"{name}, after a write: {after_a_write}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
