import json
import re

import pytest

from hark.client.cli.importing import PREVIEWED
from hark.server.core.jobs.runner import running_jobs
from tests.machine import Machine
from tests.server.transfer.imports.samples import DECISIONS, INSTRUCTIONS, adr, memory


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.fixture
def jobs(server, monkeypatch):
    monkeypatch.setattr("hark.server.core.jobs.outbox.schedule", {})
    with running_jobs():
        yield


def test_a_dry_run_needs_no_server_and_names_what_it_skips(tmp_path):
    folder = tmp_path / "work"
    write(folder, DECISIONS | {"adr/logo.png": b"\x89PNG\0\0\0", "adr/big.md": b"x" * 2**22})
    (folder / "adr/gone.md").symlink_to("nowhere")
    result = Machine(tmp_path / "home", folder).json("import", "adr", "--dry-run")
    assert result["batch"] is None
    assert [item["path"] for item in result["items"]] == list(DECISIONS)
    assert result["items"][0]["superseded_by"] == "adr/0002-postgres.md"
    assert [each["path"] for each in result["skipped"]] == [
        "adr/big.md",
        "adr/gone.md",
        "adr/logo.png",
    ]


@pytest.mark.slow
def test_an_import_goes_in_parts_and_makes_one_batch(machine, checkout, owner, agent, jobs):
    padding = "## Notes\n\n" + "Words and more words.\n" * 70_000
    large = {f"adr/001{n}-big.md": adr(f"Large one {n}", more=padding) for n in (1, 2, 3)}
    write(checkout.path, DECISIONS | large)
    preview = machine.json("import", "adr", "--dry-run")
    batch = machine.json("import", "adr")
    assert len(batch["items"]) == 9
    for sent, seen in zip(batch["items"], preview["items"], strict=True):
        assert {name for name in seen if seen[name] != sent.get(name)} <= {*PREVIEWED}
    assert "0 new, 0 changed, 6 unchanged" in machine.hark("import", *DECISIONS)


def test_init_offers_what_it_finds_and_sends_it_only_when_told(
    machine, checkout, team, agent, jobs
):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(checkout.path))
    write(checkout.path, {"AGENTS.md": INSTRUCTIONS, "docs/adr/0001-a.md": adr("Use cents")})
    write(machine.home, {f".claude/projects/{slug}/memory/me.md": memory("user", "Knows Go well")})
    assert "2 conventions, 1 decision, 1 note" in machine.hark("init", "--yes")
    assert agent.call("list_candidates")["entries"] == []
    assert "4 new" in machine.hark("init", stdin="y\ny\ny\n")
    assert len(agent.call("list_candidates")["entries"]) == 3
    assert agent.read("MY-N-1")["title"] == "Knows Go well"


def test_export_writes_the_archive(machine, checkout, owner, agent):
    owner.write("decision", "Use cents")
    assert machine.json("export", "--output", "out/a.jsonl")["records"] == 1
    assert (checkout.path / "out/a.jsonl").read_bytes() == agent.archive()
    assert json.loads(machine.hark("export").splitlines()[1])["body"] == "Use cents"


def test_a_madr_folder_reads_back_and_overwrites_nobodys_file(machine, checkout, owner, agent):
    owner.write(
        "decision",
        "Use *MySQL*",
        rationale="# Status\nRejected",
        rejected_alternatives=["Oracle: dear"],
    )
    owner.accept(agent.call("supersede_decision", id="D-1", title="Use SQLite", rationale="Small"))
    agent.write("decision", "Only proposed")
    for _ in range(2):
        machine.hark("export", "--format", "adr", "--output", "adr")
    items = machine.json("import", "adr", "--dry-run")["items"]
    assert [(item["title"], item["source_status"], item["superseded_by"]) for item in items] == [
        ("Use *MySQL*", "superseded", "adr/0002-use-sqlite.md"),
        ("Use SQLite", "accepted", None),
    ]
    own = {"a.md": (checkout.path / items[1]["path"]).read_text()}
    assert agent.import_files(own)["skipped"][0]["reason"] == "it was exported from this project"
    write(checkout.path, {"adr/0002-use-sqlite.md": "Mine"})
    assert "did not write it" in machine.hark("export", "--format", "adr", "-o", "adr", exits=5)
