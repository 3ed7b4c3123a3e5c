"""What an agent is told, through the real hook and tools: `python -m benchmarks.telling FOLDER`.

FOLDER is laid out as for `benchmarks.recall`. Each prompt opens a new conversation, after a real
start. `--prompts` names JSON lines with the `text` of prompts that none of the decisions bears on;
where they have a `label` and a `sample`, only the `random` `task` lines are used. `--curated` names
JSON lines with `path`, `directive`, `applies_when` and `keywords`, which are proposed and accepted
before a second round.
"""

import argparse
import re
import tempfile
from itertools import count
from pathlib import Path
from statistics import mean, median

from benchmarks.recall import documents, labels
from benchmarks.stage import staged
from tests.journeys.harness import new_token
from tests.machine import Machine
from tests.repo import Repo

_numbers = count()


def rules_in(reply):
    """A prompt hook tells each rule whole, so every one that it names counts."""
    return re.findall(r"^- \[Decided\] (\S+)", reply, re.MULTILINE)


def with_directives(start):
    """In a brief, a rule counts only if it comes with more than its title."""
    return re.findall(r"^- \[Decided\] (\S+).*\n  \w", start, re.MULTILINE)


def converse(machine, prompt):
    talk = machine.conversation(name=f"talk-{next(_numbers)}")
    told = talk.start(), talk.prompt(prompt)
    for event in machine.state.glob("projects/*/*/spool/*"):
        event.unlink()
    return told


def row(name, value):
    print(f"  {name:66} {value}", flush=True)


def through_hooks(machine, tasks, unrelated):
    replies = [converse(machine, task) for task, _ in tasks]
    sizes = [len(start) + len(reply) for start, reply in replies]
    row("start and first prompt together, median characters", f"{median(sizes):,.0f}")
    counts = [len(rules_in(reply)) for _, reply in replies]
    row("rules told for a task by the prompt hook", f"{mean(counts):.2f}")
    hits = sum(
        needed in [*with_directives(start), *rules_in(reply)]
        for (_, needed), (start, reply) in zip(tasks, replies, strict=True)
    )
    row("tasks that the hooks tell the decision they need", f"{hits} of {len(tasks)}")
    fired = sum(bool(rules_in(converse(machine, prompt)[1])) for prompt in unrelated)
    share = f"{fired} of {len(unrelated)}, {fired / len(unrelated):.0%}"
    row("prompts from unrelated projects that get a rule", share)


def through_tools(stage, code, tasks, unrelated):
    counts, sizes, hits = [], [], 0
    for task, needed in tasks:
        result = stage.result("get_agent_brief", venture=code, task=task)
        rules = result["structuredContent"]["recent_decisions"]
        told = [rule["ref"] for rule in rules if "directive" in rule]
        counts.append(len(told))
        sizes.append(len(result["content"][0]["text"]))
        hits += needed in told
    row("rules told for a task by a brief", f"{mean(counts):.2f}")
    row("a brief with a task, median characters", f"{median(sizes):,.0f}")
    row("tasks that a brief tells the decision they need", f"{hits} of {len(tasks)}")
    answers = [stage.result("check_change", venture=code, intent=prompt) for prompt in unrelated]
    sizes = [len(answer["content"][0]["text"]) for answer in answers]
    row("check_change where nothing applies, median characters", f"{median(sizes):,.0f}")


def curate(stage, code, refs, curated):
    for line in curated:
        ref = refs[line.pop("path")]
        record = stage.call("add_journal_entry", venture=code, kind="decision", revises=ref, **line)
        if "pending_revision" in record:  # or the import did not put it in force
            stage.post(f"records/{record['id']}/accept/", revision=record["pending_revision"])


def measure(stage, scratch, options):
    unrelated = [
        line["text"]
        for line in labels(options.prompts or options.folder / "prompts.jsonl")
        if (line.get("sample", "random"), line.get("label", "task")) == ("random", "task")
        if not options.repo or line["repo"] in options.repo
    ]
    for name in ["As imported", *(["Curated"] if options.curated else [])]:
        code, refs = stage.project_from(documents(options.folder))
        if name == "Curated":
            curate(stage, code, refs, labels(options.curated))
        lines = labels(options.folder / "recall.jsonl")
        tasks = [(line["task"], refs.get(line["expected"][0])) for line in lines]
        machine = Machine(scratch / f"home-{code}", Repo(scratch / code).path)
        machine.sign_in(stage.hark.url, new_token(stage.owner))
        machine.join(code)
        print(name)
        through_hooks(machine, tasks, unrelated)
        through_tools(stage, code, tasks, unrelated)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--curated", type=Path)
    parser.add_argument("--prompts", type=Path, help="in place of FOLDER/prompts.jsonl")
    parser.add_argument("--repo", action="append", help="use only this repository's prompts")
    with staged() as stage, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        measure(stage, Path(scratch), parser.parse_args())
