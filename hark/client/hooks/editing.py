"""Around an edit.

It is refused each time for Hark's own files and for a broken check, and once for a rule with paths
and no checks. Afterwards only its paths are spooled.
"""

import os

from hark.client.hooks import telling, turns
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.common.files import read_text
from hark.common.text import exported

_EXPORTED_FILE_REFUSAL = (
    "Hark writes {} from the project record, so do not edit it. Propose the change with "
    "`hark propose` or the add_journal_entry tool, and a person will decide."
)
_ADVICE = (
    "If your edit complies, repeat it: you will not be stopped for these again. "
    "If it does not, or you are unsure, ask the user."
)


def before_an_edit(context: Context) -> Reply:
    for path in context.paths:
        if path in (*exported.OWN_FILES, exported.REPO) or _is_a_rules_file(context, path):
            return Reply(refusal=_EXPORTED_FILE_REFUSAL.format(path))
        if path.lower().endswith(".md") and _touches_the_block(context, path):
            return Reply(refusal=_EXPORTED_FILE_REFUSAL.format(f"the marked block of {path}"))
    if context.checked_rules:
        from hark.client.hooks.checking import check_edit
        from hark.client.hooks.stop.watching import watch

        watch(context)
        if refusal := check_edit(context):
            return refusal
    if context.guard_mode != "off" and (rules := telling.guarding_rules(context)):
        if context.store.problem:  # a refusal that cannot be remembered would never end
            return Reply(rules if context.event.can_inject else "")
        return context.refusing(rules, advice=_ADVICE)
    return _beside_the_edit(context)


def after_an_edit(context: Context) -> Reply:
    if context.paths:
        turns.note(context, "changed")
    for path in context.paths:
        context.conversation.spool("edit", value=path)
    reply = _beside_the_edit(context)
    if any(path.endswith(".md") for path in context.event.edit.paths):
        from hark.client.hooks.reminders import at_a_private_memory

        return reply.joined(Reply(at_a_private_memory(context)))
    return reply


def _beside_the_edit(context: Context) -> Reply:
    """Tell what bears on the files. After a `qa` start, the first edit also brings the brief."""
    brief = ""
    event = context.event
    if event.can_inject and not event.subagent and context.conversation.take("brief-owed"):
        from hark.client.hooks.briefing import fetch_brief

        brief = fetch_brief(context, "code")
    return Reply(brief).joined(telling.about_the_files(context))


def _is_a_rules_file(context: Context, path: str) -> bool:
    """Return whether Hark wrote the file, or would. One that someone else wrote is theirs."""
    if not exported.is_rule_file(path):
        return False
    text = read_text(os.path.join(context.checkout.root, path))
    return not text or exported.STAMP in text


def _touches_the_block(context: Context, path: str) -> bool:
    """Return whether the edit changes Hark's block of AGENTS.md. The rest is free to edit."""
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
