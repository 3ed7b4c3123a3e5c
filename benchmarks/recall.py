"""Recall and the conflict check, through the real tools: `python -m benchmarks.recall FOLDER`.

FOLDER holds decision records under `adr/`, and the labels `recall.jsonl` and `conflicts.jsonl`.
With DATABASE_URL set, it runs in a new database on that PostgreSQL server.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from benchmarks.prose import docstrings
from benchmarks.stage import staged
from hark.common.formats.importable import read_file

MANY = 3000


def labels(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def documents(folder):
    paths = sorted(path for path in (folder / "adr").rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def filler(count):
    texts = list({text.partition("\n")[0]: text for text in docstrings()}.values())[:count]
    lines = [
        json.dumps({"id": f"filler/{n}", "kind": "decision", "body": text, "status": "active"})
        for n, text in enumerate(texts)
    ]
    return {f"{n}.jsonl": "\n".join(lines[n : n + 500]).encode() for n in range(0, count, 500)}


def recall(stage, code, refs, tasks):
    hits = Counter()
    for line in tasks:
        needed = refs.get(line["expected"][0])
        found = stage.call("context_search", venture=code, query=line["task"], limit=5)["entries"]
        brief = stage.call("get_agent_brief", venture=code, task=line["task"])["recent_decisions"]
        hits["top five"] += needed in [each["ref"] for each in found]
        hits["compact brief"] += needed in [each["ref"] for each in brief]
    return ", ".join(f"{name} {n}/{len(tasks)} ({n / len(tasks):.2f})" for name, n in hits.items())


def conflicts(stage, notes, project_for):
    sent = Counter()
    flagged = Counter()
    named = 0
    for note in notes:
        code, refs = project_for(note)
        record = stage.call("add_journal_entry", venture=code, kind="note", title=note["proposal"])
        sent[note["label"]] += 1
        flagged[note["label"]] += record["status"] == "candidate"
        is_named = refs.get(note["decision"]) in record.get("may_conflict_with", [])
        named += is_named and note["label"] == "conflict"
    shares = ", ".join(f"{label} {flagged[label]}/{sent[label]}" for label in sent)
    return f"to review: {shares}; the contradicted decision named: {named}"


def measure(stage, folder, labelled, sizes):
    files = documents(folder)
    tasks = labels(labelled / "recall.jsonl")
    notes = labels(labelled / "conflicts.jsonl")
    in_force = [
        path
        for path, data in files.items()
        if any(each.source_status in ("accepted", "unknown") for each in read_file(path, data)[0])
    ]
    pooled = stage.project_from(files)
    print(f"{len(in_force)} decisions: {recall(stage, *pooled, tasks)}")
    print(f"{len(in_force)} decisions: {conflicts(stage, notes, lambda note: pooled)}")
    if not sizes:
        return

    def of_three(note):
        own = [path for path in in_force if path.startswith(f"adr/{note['repo']}/")]
        paths = [note["decision"], *random.Random(note["proposal"]).sample(own, 3)]
        chosen = list(dict.fromkeys(filter(None, paths)))[:3]
        return stage.project_from({path: files[path] for path in chosen})

    notes = [note for note in notes if note["label"] != "compatible"]
    print(f"3 decisions: {conflicts(stage, notes, of_three)}")
    large = stage.project_from(files | filler(MANY - len(in_force)))
    print(f"{MANY} decisions: {recall(stage, *large, tasks)}")
    print(f"{MANY} decisions: {conflicts(stage, notes, lambda note: large)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=Path, help="another folder with the two label files")
    parser.add_argument("--sizes", action="store_true", help=f"also 3 decisions, and {MANY}")
    options = parser.parse_args()
    with staged() as stage:
        measure(stage, options.folder, options.labels or options.folder, options.sizes)
