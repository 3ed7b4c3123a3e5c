"""What an agent is told, through the real hook: `python -m benchmarks.telling FOLDER`.

FOLDER is laid out as for `benchmarks.recall`. Each prompt opens a new conversation, after a real
start. `--curated` names a file of JSON lines with `path`, `directive`, `applies_when` and
`keywords`, which are proposed and accepted before a second round.
"""

import argparse
import json
import statistics
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

from benchmarks.recall import documents, labels
from benchmarks.stage import staged
from tests.journeys.harness import new_token
from tests.machine import Machine
from tests.repo import Repo

NEEDING_NO_RULE = Path(__file__).with_name("prompts_needing_no_rule.txt")
_numbers = count()


def told_in(text):
    """The refs of the rules that come with a directive."""
    entries = f"\n{text}".split("\n- [Decided] ")[1:]
    return {entry.split()[0] for entry in entries if "\n  Directive: " in entry}


def converse(machine, prompt):
    talk = machine.conversation(name=f"talk-{next(_numbers)}")
    told = talk.start(), talk.prompt(prompt)
    # Undelivered, so that no task's rules count as often needed at the next one's start
    for event in machine.state.glob("projects/*/*/spool/*"):
        event.unlink()
    return told


def through_hooks(machine, refs, tasks, quiet):
    hits = Counter()
    for line in tasks:
        start, reply = converse(machine, line["task"])
        assert reply.count("[Decided]") <= 3
        needed = refs.get(line["expected"][0])
        hits["start"] += needed in told_in(start) - told_in(reply)
        hits["prompt"] += needed in told_in(reply)
    fired = [prompt for prompt in quiet if converse(machine, prompt)[1]]
    print(f"  hooks: {hits.total()}/{len(tasks)} told, {hits['start']} of them at the start")
    print(f"  prompts that need no rule: {len(fired)}/{len(quiet)} got one", *fired, sep="\n    ")


def through_briefs(stage, code, refs, tasks):
    hits = 0
    sizes = []
    for line in tasks:
        result = stage.result("get_agent_brief", venture=code, task=line["task"])
        brief = result["structuredContent"]
        told = [each["ref"] for each in brief["recent_decisions"] if "directive" in each]
        hits += refs.get(line["expected"][0]) in told
        sizes.append(
            (len(result["content"][0]["text"]), len(json.dumps(brief, ensure_ascii=False)))
        )
    text, as_json = (statistics.median(each) for each in zip(*sizes, strict=True))
    print(
        f"  briefs: {hits}/{len(tasks)} told; median {text:,.0f} characters, {as_json:,.0f} as JSON"
    )


def curate(stage, code, refs, curated):
    for line in curated:
        ref = refs[line.pop("path")]
        record = stage.call("add_journal_entry", venture=code, kind="decision", revises=ref, **line)
        stage.post(f"records/{record['id']}/accept/", revision=record["pending_revision"])


def measure(stage, scratch, options):
    tasks = labels(options.tasks or options.folder / "recall.jsonl")
    quiet = options.quiet.read_text().splitlines()
    for name in ["As imported", *(["Curated"] if options.curated else [])]:
        code, refs = stage.project_from(documents(options.folder))
        if name == "Curated":
            curate(stage, code, refs, labels(options.curated))
        machine = Machine(scratch / f"home-{code}", Repo(scratch / code).path)
        machine.sign_in(stage.hark.url, new_token(stage.owner))
        machine.join(code)
        print(name)
        through_briefs(stage, code, refs, tasks)
        through_hooks(machine, refs, tasks, quiet)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--curated", type=Path)
    parser.add_argument("--tasks", type=Path, help="in place of FOLDER/recall.jsonl")
    parser.add_argument("--quiet", type=Path, default=NEEDING_NO_RULE, help="a prompt to a line")
    with staged() as stage, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        measure(stage, Path(scratch), parser.parse_args())
