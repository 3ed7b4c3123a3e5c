"""Each release's own code, taken from git, against today's."""

import base64
import re
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import psycopg
import pytest

from tests.journeys.harness import OWNER, Instance, eventually, new_token
from tests.machine import Machine
from tests.releases.keep import records
from tests.releases.programs import COMMITS, unpack
from tests.repo import Repo
from tests.server.transfer.imports.samples import INSTRUCTIONS, adr

PROJECT = "/api/v1/projects/V-001/"
PAGES = "/projects/V-001/"
RULE = {
    "kind": "decision",
    "title": "Keep amounts in integer cents",
    "rationale": "Floats drift.",
    "scope_paths": ["billing/**"],
}
RECORD = "# Queue mail\n\nStatus: accepted\n\n## Decision\n\nWe send mail from a queue.\n"


# Each release's runner, and the line of it to change so that its jobs stay queued
NO_RUNNERS = {
    "0.1": ("THREADS = 2", "THREADS = 0"),
    "0.2": ('{"exports": 4, "others": 3}', '{"exports": 0, "others": 0}'),
}


@pytest.fixture
def programs(release, tmp_path):
    try:
        return unpack(release, tmp_path / "release")
    except subprocess.CalledProcessError:
        pytest.skip("This clone lacks the release's commit.")


@pytest.fixture(
    params=[
        pytest.param("SQLite", marks=pytest.mark.packaging),
        pytest.param("PostgreSQL", marks=pytest.mark.services),
    ]
)
def database(request):
    return request.getfixturevalue("database_url") if request.param == "PostgreSQL" else ""


def select(hark, query):
    url = hark.environment["DATABASE_URL"]
    connection = psycopg.connect(url) if url else sqlite3.connect(hark.data / "hark.sqlite3")
    with closing(connection):
        return [value for (value,) in connection.execute(query)]


def queued(hark):
    return set(select(hark, "SELECT task FROM jobs_job WHERE every IS NULL"))


@pytest.mark.parametrize("release", COMMITS)
def test_its_data_starts_runs_the_queued_jobs_and_verifies(
    release, programs, database, tmp_path, checkout
):
    runner = programs.parent / "hark/jobs/runner.py"
    runner.write_text(runner.read_text().replace(*NO_RUNNERS[release]))
    old = Instance(tmp_path, programs / "hark", **OWNER, DATABASE_URL=database)
    with old.serving(), old.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.put(f"{PROJECT}repo/", json={"location": str(checkout.path), "export": True})
        rule = owner.post(f"{PROJECT}records/", json=RULE).json()
        owner.post(f"/projects/V-001/records/{rule['ref']}/reaffirm/", data={"revision": 1})
        file = {"path": "adr/0001-mail.md", "content": base64.b64encode(RECORD.encode()).decode()}
        batch = owner.post(f"{PROJECT}imports/", json={"files": [file]}).json()["batch"]
    assert queued(old) >= {"repos.sync", "exports.write", "imports.write"}

    new = Instance(tmp_path, **OWNER, DATABASE_URL=database)
    with new.serving(), new.signed_in() as owner:
        eventually(lambda: not queued(new))
        assert "Queue mail" in owner.get(f"/api/v1/imports/{batch}/").text
    assert RULE["title"] in checkout.read(".hark/DECISIONS.md")
    new.run("verify", check=True)
    assert select(new, "SELECT number FROM records_revision WHERE reaffirms") == [2]


@pytest.mark.packaging
@pytest.mark.parametrize("release", ["0.2"])
def test_what_it_imported_is_known_again(programs, tmp_path, checkout):
    held = ".hark/HANDOFF.md"
    rules = {"adr/0003-language.md": adr("Use Java"), "AGENTS.md": INSTRUCTIONS}
    uploads = [
        {"0003-language.md": adr("Adopt Rust", decision="All of it moves.")},
        {"0003-language.md": adr("Keep Perl", decision="Nobody dares.")},
        {
            "SKILL.md": "# Release\n\nTag it.",
            "DECISIONS.md": "## 1. Poll\n\nWe poll.\n\n## Other\n\nText.",
        },
    ]
    web = Repo(tmp_path / "web")
    web.commit_all("Write it down", {held: "- Mind the cache", "docs/adr/1-a.md": adr("Use Vite")})

    def import_everything(owner, headers):
        def send(files, **options):
            encoded = [
                {"path": path, "content": base64.b64encode(text.encode()).decode()}
                for path, text in files.items()
            ]
            body = {"files": encoded, "repo": options.pop("repo", "")}
            return owner.post(f"{PROJECT}imports/", json=body, **options).json()["batch"]

        def pressed(path, **fields):
            return owner.post(f"/projects/V-001/{path}", data=fields).headers["Location"][-37:-1]

        imports = [
            *(partial(send, rules, headers=headers, repo=name) for name in ("api", "web")),
            *(partial(send, files) for files in uploads),
            partial(pressed, "imports/", repository="web"),
            partial(pressed, "settings/held/", repo="web", file=held, **{"import": ""}),
        ]
        for begin in imports:
            address = f"/api/v1/imports/{begin()}/"
            eventually(lambda address=address: owner.get(address).json()["state"] == "ready")
            yield from (item["outcome"] for item in owner.get(address).json()["items"])
            owner.post(f"{address}accept/", json={"include_unknown": True})
            eventually(lambda address=address: owner.get(address).json()["state"] == "done")

    old = Instance(tmp_path, programs / "hark", **OWNER)
    with old.serving(), old.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        for name, repo in [("api", checkout), ("web", web)]:
            owner.post(f"{PROJECT}repos/", json={"name": name, "location": str(repo.path)})
        eventually(lambda: "Import what it says" in owner.get("/projects/V-001/settings/").text)
        headers = {"Authorization": f"Bearer {new_token(owner)}"}
        first = list(import_everything(owner, headers))
        stored = records(owner)
    new = Instance(tmp_path, **OWNER)
    with new.serving(), new.signed_in() as owner:
        assert list(import_everything(owner, headers)) == ["unchanged"] * len(first)
        assert records(owner) == stored
    assert len(stored) >= 10
    new.run("verify", check=True)


@pytest.mark.packaging
@pytest.mark.parametrize("release", ["0.2"])
def test_what_its_sessions_were_told_is_kept_and_its_hooks_are_asked_to_update(
    programs, tmp_path, checkout
):
    def pages(owner, listed_at):
        [session] = set(re.findall(r"/sessions/[0-9a-f-]{36}/", owner.get(PAGES + listed_at).text))
        return owner.get(f"{PAGES}{session[1:]}").text + owner.get(f"{PAGES}records/D-1/").text

    machine = Machine(tmp_path / "home", checkout.path)
    machine.programs = programs
    old = Instance(tmp_path, programs / "hark", **OWNER)
    with old.serving(), old.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        owner.post(f"{PROJECT}records/", json=RULE | {"checks": [{"forbid": "float"}]})
        token = new_token(owner)
        machine.sign_in(old.url, token)
        machine.join("V-001")
        talk = machine.conversation()
        talk.start()
        talk.before_edit("billing/tax.py")
        talk.end()
        eventually(lambda: "2 times" in pages(owner, "sessions/"))

    new = Instance(tmp_path, **OWNER)
    with new.serving(), new.signed_in() as owner:
        told = pages(owner, "activity/")
        assert all(each in told for each in ("The brief", "At a file"))
        assert told.count("Once, last") == 2
        machine.sign_in(new.url, token)
        assert "pipx upgrade" in machine.conversation(name="two").start()
        assert "pipx upgrade" in machine.run("hark", "doctor").stdout
