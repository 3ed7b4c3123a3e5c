"""Failed attempts and suggested steps, and how a brief credits a report that may be unreviewed."""

from typing import Any

from hark.common.text import mentions
from hark.common.text.for_agents import inline, quoted
from hark.common.text.sentences import cut_at_a_word
from hark.server.records.models import Record
from hark.server.records.policy import APPROVED
from hark.server.records.reading.present import label
from hark.server.records.reading.steps import is_about_merging, work_has_merged
from hark.server.telling.budget import BriefItem, Part, Section, interleave
from hark.server.telling.loader import RecordLoader
from hark.server.telling.request import Sizes
from hark.server.telling.wording import summary_json
from hark.server.work.sessions.receipts import Telling

MAX_ATTEMPTS_READ = 30
MAX_STEPS_READ = 30
FEW = 2

# By a report's kind: its noun, its list in the JSON, and its order in its section
_PLACES = {
    "blocker": ("Blocker", "warnings", -2),
    "handoff": ("Earlier handoff", "handoff.others", 1),
    "next_up": ("Suggested next", "suggested_next", 2),
    "attempt": ("Failed attempt", "dont_retry", 3),
}


def suggestions_part(loader: RecordLoader) -> Part:
    """List failed attempts, and the next steps that nobody has reviewed."""
    limit = loader.sizes.listed
    failed = _failed_attempts(loader)
    steps = _suggested_steps(loader)[:limit]
    merged = [
        step
        for step in steps
        if is_about_merging(step.revision.title) and work_has_merged(loader.project, step.revision)
    ]
    ahead = [step for step in steps if step not in merged]
    items = [report_item(record, loader.sizes) for record in interleave(failed[:limit], ahead)]
    # Hooks tell the other attempts as they come to bear on the work.
    total = len(failed) if loader.request.by_hook else loader.count("attempt", unreviewed=True)
    total += loader.count("next_up", in_force=False, unreviewed=True) - len(merged)
    return Part("attempts and suggestions", items, share=6, total=total)


def _suggested_steps(loader: RecordLoader) -> list[Record]:
    """Return the newest session's steps first, and each session's in the order that it gave."""
    newest = loader.newest("next_up", MAX_STEPS_READ, in_force=False, unreviewed=True)
    sessions = [step.revision.session_id for step in newest]
    return sorted(newest, key=lambda step: (sessions.index(step.revision.session_id), step.number))


def _failed_attempts(loader: RecordLoader) -> list[Record]:
    """Return those that bear on the task, then the few made since the caller's last session."""
    relevant = loader.relevant_to_task("attempt")
    attempts = [attempt for attempt in relevant if attempt.brief_group]  # one that worked has none
    if loader.request.is_full:
        newest = loader.newest("attempt", loader.sizes.listed, unreviewed=True)
        return list(dict.fromkeys([*attempts, *newest]))
    if loader.request.has_a_task:  # the index holds none that is unreviewed
        pending = loader.newest("attempt", MAX_ATTEMPTS_READ, in_force=False, unreviewed=True)
        topics = [mentions.name_terms(attempt.revision.title) for attempt in pending]
        attempts += [pending[index] for index in mentions.bearing_on(loader.words, topics)[:FEW]]
    for new in loader.newest("attempt", FEW, unreviewed=True):
        if loader.last_start is None or new.occurred_at >= loader.last_start:
            attempts.append(new)
    return list(dict.fromkeys(attempts))


def report_item(record: Record, sizes: Sizes, *, repo: str | None = None) -> BriefItem:
    """Quote a report's title. `repo` names the other repository that a handoff is from."""
    noun, path, order = _PLACES[record.kind]
    title = cut_at_a_word(record.revision.title, sizes.title)
    value = summary_json(record, title) | credit_json(record)
    if record.kind == "blocker":  # it has the shape of the warnings that it is listed with
        value["text"] = value.pop("title")
    if repo is not None:
        noun = f"Handoff in {repo}"
    line = f"- [{label(record)}] {record.ref} {noun}: {quoted(title)}{credit_text(record)}"
    # A title only warns. Advice on what to do instead is an instruction, and waits for review.
    if record.was_approved and record.revision.do_instead:
        value["do_instead"] = cut_at_a_word(record.revision.do_instead, sizes.reason)
        line += f"\n  Instead: {quoted(value['do_instead'])}"
    value |= {} if repo is None else {"repo": repo}
    section, told = section_for(record.acceptance), Telling.of(record)
    return BriefItem(section, line, {path: value}, order=(order,), ref=record.ref, told=told)


def section_for(acceptance: str) -> Section:
    return Section.REPORTS if acceptance in APPROVED else Section.UNREVIEWED


def credit_json(record: Record, *, with_branch: bool = True) -> dict[str, Any]:
    revision = record.revision
    author = " via ".join(filter(None, [revision.author_name, revision.client]))
    credit: dict[str, Any] = {
        "author": cut_at_a_word(author, 40),
        "date": f"{record.occurred_at:%Y-%m-%d}",
    }
    if with_branch and record.branch:
        credit["branch"] = cut_at_a_word(record.branch, 60)
    if not record.was_approved and revision.may_conflict_with:
        credit["may_conflict_with"] = revision.may_conflict_with[:3]
    return credit


def credit_text(record: Record) -> str:
    credit = credit_json(record)
    facts = [inline(credit["author"]), credit["date"]]
    if "branch" in credit:
        facts.append(f"branch {quoted(credit['branch'])}")
    refs = credit.get("may_conflict_with", [])
    if likely := [ref for ref in refs if ref in record.revision.likely_conflicts]:
        facts.append(f"may conflict with {', '.join(likely)}")
    if others := [ref for ref in refs if ref not in likely]:
        facts.append(f"relates to {', '.join(others)}")
    return f" ({'; '.join(facts)})"
