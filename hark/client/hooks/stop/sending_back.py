"""When the agent stops: catch what came through the shell, and send it back once for each."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from hark.client import git_files
from hark.client.hooks import background
from hark.client.hooks.commits import own_commits
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.client.hooks.stop import watching
from hark.client.hooks.stop.baseline import Baseline
from hark.client.hooks.stop.own_changes import OwnChanges, Tree
from hark.common.checks.changes import is_text
from hark.common.checks.engine import Finding
from hark.common.checks.git import GitFailed, GitReader
from hark.common.selection import Item
from hark.common.text.plain import excerpt

DEADLINE_SECONDS = 4  # a harness kills the hook after five, and tells nobody
MAX_IN_A_ROW = 3  # an agent that breaks a rule anew with each fix must still be able to stop
MAX_REPORTED = 30
_LEAD = "Hark: before you stop, note that changes made in this conversation break the team's rules."
_ADVICE = (
    "Fix that now. If a change is not yours, leave it and tell the user. If it needs an exception, "
    "ask the user. You will not be sent back for these again, and what remains goes into the "
    "handoff."
)


class Outcome(NamedTuple):
    rules: dict[str, Item]  # by ref
    findings: list[Finding]
    unchecked: list[str]  # each says what could not be checked, and why


def check_at_stop(context: Context, *, meanwhile: Callable[[], None]) -> Reply:
    """Check the agent's changes, and run `meanwhile` while git is at work."""
    try:
        outcome = background.within_deadline(
            lambda: report_findings(context), DEADLINE_SECONDS, meanwhile=meanwhile
        )
    except TimeoutError:
        slow = f"this conversation's changes, since git took over {DEADLINE_SECONDS} seconds"
        return Reply(notice=_notice(context, [slow]))
    return Reply(refusal=_send_back(context, outcome), notice=_notice(context, outcome.unchecked))


def report_findings(context: Context) -> Outcome:
    """Check each of the project's checkouts that was worked in, and spool what is broken now."""
    outcome = Outcome({}, [], [])
    if watching.visits_to(context) is None:  # it may never have been seen here before
        watching.watch(context)
    with ExitStack() as readers:
        for contexts in _by_clone(context):
            try:
                _check_clone(contexts, readers, outcome, home=context.checkout.root)
            except (GitFailed, OSError) as error:
                root = contexts[0].checkout.root
                outcome.unchecked.append(f"the changes in {root} ({excerpt(str(error), 200)})")
    conversation = context.conversation
    places = [*dict.fromkeys(f"{finding.ref} {finding.path}" for finding in outcome.findings)]
    reported = conversation.read("broken").get("places", [])
    if context.event.kind == "stop":
        conversation.write("stopped", {"at": time.time()})
    elif conversation.take("stopped"):  # it has been idle since, so anything new is another's work
        places = [place for place in places if place in reported]
    places = places[:MAX_REPORTED]
    is_known = places or not outcome.unchecked  # what was not checked is not known to be mended
    if is_known and places != reported:
        conversation.spool("broken", value="\n".join(places))
        conversation.write("broken", {"places": places})
    return outcome


def _by_clone(context: Context) -> list[list[Context]]:
    checkouts = [context.checkout, *watching.watched_checkouts(context.event.conversation)]
    clones: dict[tuple[str, str], list[Context]] = {}
    for other in map(context.in_checkout, dict.fromkeys(checkouts)):
        checkout = other.checkout
        is_there = os.path.isdir(checkout.root) and other.store.folder == context.store.folder
        if is_there and other.checked_rules:
            key = (git_files.common_dir(checkout.top), os.path.relpath(checkout.root, checkout.top))
            clones.setdefault(key, []).append(other)
    return list(clones.values())


def _check_clone(
    contexts: list[Context], readers: ExitStack, outcome: Outcome, *, home: str
) -> None:
    """Check the worktrees of one clone together, since commits and stashes pass between them."""
    rules = contexts[0].checked_rules
    outcome.rules.update((rule["ref"], rule) for rule in rules)
    repositories: dict[str, list[Tree]] = {}  # the clone itself, and each submodule
    for context in contexts:
        where = "" if context.checkout.root == home else f"in {context.checkout.root}"
        for baseline in map(Baseline, watching.baseline_folders(context)):
            git = readers.enter_context(GitReader(baseline.root))
            status = git.status(baseline.top)
            if not baseline.notes:
                baseline.take_notes(git, status, is_late=True)
            tree = Tree(git, baseline, status, watching.visits_to(context), where)
            repositories.setdefault(git_files.common_dir(baseline.top), []).append(tree)
    for trees in repositories.values():
        changes = OwnChanges(trees, list(own_commits(contexts[0])))
        report = changes.check(rules)
        outcome.findings.extend(report.findings)
        if changes.has_moved_unlogged():
            outcome.unchecked.append(f"commits in {trees[0].baseline.root}, which has no reflog")
        if names := [path for path in report.skipped if _looks_like_text(contexts, path)]:
            outcome.unchecked.append(f"the lines of {excerpt(', '.join(names), 300)}")


def _looks_like_text(contexts: list[Context], path: str) -> bool:
    """Return whether the file begins as text. Nobody expects a picture to be searched."""
    for context in contexts:
        if os.path.isfile(whole_path := os.path.join(context.checkout.root, path)):
            with open(whole_path, "rb") as file:
                return is_text(file.read(8000))
    return False


def _send_back(context: Context, outcome: Outcome) -> str:
    last = context.conversation.read("sent-back")
    known = set(last.get("findings", []))
    new = [finding for finding in outcome.findings if finding.identity not in known]
    in_a_row = last.get("in_a_row", 0)
    sends_back = bool(new) and in_a_row < MAX_IN_A_ROW
    if outcome.findings or last:
        state = {
            "findings": [finding.identity for finding in outcome.findings],
            "in_a_row": in_a_row + 1 if sends_back else 0,
        }
        # Sending it back without remembering that would loop.
        sends_back &= context.conversation.write("sent-back", state)
    if not sends_back:
        return ""
    from hark.client.hooks.checking import explain

    rules = explain(context, list(outcome.rules.values()), new, moment="stop")
    return "\n".join([_LEAD, rules, _ADVICE])


def _notice(context: Context, unchecked: list[str]) -> str:
    """Return what the person has yet to hear of the gaps: each once, and again if it comes back."""
    told = context.conversation.read("unchecked").get("told", [])
    if unchecked != told:
        context.conversation.write("unchecked", {"told": unchecked})
    new = [gap for gap in unchecked if gap not in told]
    return f"Hark could not check {'; or '.join(new)}. `hark check` may tell more." if new else ""
