"""Keep a release's data for later ones: `python -m tests.releases.keep NAME`."""

import json
import sys
import tempfile
from pathlib import Path

from tests.journeys.harness import OWNER, Instance
from tests.journeys.load import PROJECT

KEPT = Path(__file__).parent
# What neither time nor the server's address changes
LASTING = ("ref", "kind", "title", "body", "rationale", "alternatives", "scope_paths", "revision")
LASTING += ("acceptance", "superseded_by_ref", "occurred_at")


def records(owner):
    page = owner.get(f"{PROJECT}records/?status=all&limit=200").json()
    return {each["ref"]: {name: each.get(name) for name in LASTING} for each in page["results"]}


def keep(folder):
    def write(name, value):
        (folder / name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")

    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        hark = Instance(Path(scratch), **OWNER, HARK_SECRET_KEY="made up for fictional data; " * 2)
        with hark.serving("--demo"), hark.signed_in() as owner:
            owner.post("/projects/V-001/settings/unlink/")  # its folder will be gone
            write("records.json", records(owner))
            (folder / "archive.jsonl").write_bytes(owner.get(f"{PROJECT}archive/").content)
        hark.run("backup", folder / "backup.zip", check=True)


if __name__ == "__main__":
    keep(KEPT / sys.argv[1])
