"""Before an edit: refuse it for Hark's own files and for a broken check, each time.

A rule with paths and no checks stops it once.
"""

import os

from hark.client.files import read_text
from hark.hooks.context import OUTPUT_LIMIT, Context, fitting
from hark.hooks.event import Reply
from hark.text import exported
from hark.text.globs import covers

_EXPORTED = (
    "Hark writes {} from the project record, so this edit would be lost. Propose the change with "
    "`hark propose` or the add_journal_entry tool, and a person will decide."
)
_COVERED = "Hark: the team has decided this about what you are editing."
_WHAT_NOW = (
    "If your edit complies, repeat it: you will not be stopped for these again. "
    "If it does not, or you are unsure, ask the user."
)


def guard(context: Context) -> Reply | None:
    paths = context.paths()
    for path in paths:
        if path in (*exported.OWN_FILES, exported.REPO):
            return Reply(refusal=_EXPORTED.format(path))
        if path.lower().endswith(".md") and _touches_the_block(context, path):
            return Reply(refusal=_EXPORTED.format(f"the marked block of {path}"))

    if context.checked_rules:
        from hark.hooks.checking import check_edit

        if refusal := check_edit(context):
            return refusal
    return None if context.guard_mode == "off" else _stop_once(context, paths)


def _stop_once(context: Context, paths: list[str]) -> Reply | None:
    conversation = context.conversation
    marks = {
        context.mark("guard", rule): rule
        for rule in context.cached("guards").get("items", [])
        if any(covers(pattern, path) for pattern in rule["guards"] for path in paths)
    }
    unmet = {mark: rule for mark, rule in marks.items() if not conversation.has_had(mark)}
    shown = fitting(list(unmet.values()), OUTPUT_LIMIT - 500)
    # Every mark is claimed before the test, since a parallel hook may have claimed some.
    claimed = [conversation.is_first(mark) for mark in unmet]
    if not any(claimed):
        # A refusal that cannot be remembered would never end, so the rules are only told.
        is_told = shown and context.store.problem and context.event.can_inject
        return Reply("\n".join([_COVERED, *(rule["line"] for rule in shown)])) if is_told else None
    context.note_told(shown, door="edit")
    lines = [_COVERED, *(rule["line"] for rule in shown)]
    if len(unmet) > len(shown):
        lines.append(f"Call check_change for {len(unmet) - len(shown)} more.")
    return context.refusing("\n".join(lines), advice=_WHAT_NOW)


def _touches_the_block(context: Context, path: str) -> bool:
    """The rest of AGENTS.md is the team's own, and free to edit."""
    agents = os.path.join(context.checkout.root, exported.AGENTS)
    if os.path.realpath(agents) != os.path.realpath(os.path.join(context.checkout.root, path)):
        return False
    before, begin, rest = read_text(agents).replace("\r\n", "\n").partition(exported.BEGIN)
    inside, end, after = rest.partition(exported.END)
    block = begin + inside + end
    edit = context.event.edit
    if not end:
        return False
    if edit.writes_whole is not None:
        return block not in edit.writes_whole.replace("\r\n", "\n")
    lines = [line.strip() for line in edit.removed_lines]
    return any(line in block and line not in before + after for line in lines if line)
