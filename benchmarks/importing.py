"""How well decision records are read: `python -m benchmarks.importing FOLDER`.

The folder holds the records and `adr-expected.json`, a list with each file's `path`,
`is_decision`, `title`, `status`, `date` and `superseded_by`.
"""

import argparse
import json
import sys
from pathlib import Path

from hark.common.formats.documents.links import successors
from hark.common.formats.documents.parsed import Skipped
from hark.common.formats.documents.reader import read_document
from hark.common.text.plain import normalise

TARGETS = {"is_decision": 0.98, "title": 0.97, "status": 0.95, "date": 0.95, "superseded_by": 0}


def read_decisions(folder, paths):
    for path in paths:
        try:
            records = read_document(path, (folder / path).read_bytes())
        except Skipped:
            continue
        yield from (record for record in records if record.form == "decision")


def answers(folder, paths):
    decisions = list(read_decisions(folder, paths))
    links = successors(decisions)
    return {path: {"is_decision": False} for path in paths} | {
        decision.path: {
            "is_decision": True,
            "title": decision.title,
            "status": decision.source_status,
            "date": decision.date and decision.date.isoformat(),
            "superseded_by": links.get(decision.path),
        }
        for decision in decisions
    }


def is_right(key, answer, label):
    if key not in answer:
        return False
    return (
        normalise(answer[key]) == normalise(label[key])
        if key == "title"
        else answer[key] == label[key]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    labels = json.loads((folder / "adr-expected.json").read_text(encoding="utf-8"))
    read = answers(folder, [label["path"] for label in labels])
    passed = True
    for key, target in TARGETS.items():
        asked = [label for label in labels if label["is_decision"] or key == "is_decision"]
        # A record without a heading has no title to get right.
        asked = [label for label in asked if key != "title" or label["title"]]
        misses = [label for label in asked if not is_right(key, read[label["path"]], label)]
        right = len(asked) - len(misses)
        share = right / len(asked) if asked else 1
        aim = f" (target {target:.0%})" if target else ""
        print(f"{key}: {right} of {len(asked)}, {share:.1%}{aim}")
        for label in misses:
            print(f"  {label['path']}: {read[label['path']].get(key)!r}, not {label[key]!r}")
        passed &= share >= target
    revived = [
        label["path"]
        for label in labels
        if label["status"] in ("rejected", "superseded")
        and read[label["path"]].get("status") == "accepted"
    ]
    print(f"rejected or superseded, but read as accepted: {len(revived)}", *revived, sep="\n  ")
    return 0 if passed and not revived else 1


if __name__ == "__main__":
    sys.exit(main())
