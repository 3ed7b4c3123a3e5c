"""Propose a message that begins `team rule:` or `team decision:`.

Its first paragraph, scrubbed, is the only part of any prompt that is stored or sent.
"""

import re

from hark.client.hooks import proposals
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.common import limits
from hark.common.errors import Invalid
from hark.common.text.credentials import without_credentials
from hark.common.text.plain import one_line
from hark.common.text.secrets import REDACTED

MAX_PARAGRAPH = 2_000  # characters

_END_OF_PARAGRAPH = re.compile(r"\n[^\S\n]*(?:\n|```|~~~)")
_CODE_OR_BECAUSE = re.compile(r"`[^`]*`|[\s,;:(\u2013—-]*(?<![\w-])(because)(?![\w-])", re.I)
# By the server's outcome: what the person sees, and what the agent is told
_REPLIES = {
    "proposed": (
        "Hark proposed it as {ref}. Review it: {url}",
        "Hark has proposed the user's {kind} as {ref}, for a person to review. Do not propose it "
        "again. You may add scope_paths or checks with add_journal_entry revises={ref}.",
    ),
    "repeated": (
        "Hark has this as {ref}, which still awaits review: {url}",
        "Hark has the user's {kind} as {ref}, which awaits review. Do not propose it again.",
    ),
    "in_force": (
        "Hark has this in force already, as {ref}: {url}",
        "Hark has the user's {kind} in force as {ref}. Do not propose it again.",
    ),
    "rejected": (
        "Hark proposed nothing, since a reviewer has rejected these words as {ref}: {url}",
        "Hark: a reviewer has rejected this {kind} as {ref}. Do not propose it again.",
    ),
    "refused": ("Hark proposed nothing. {reason}", "Hark did not record this {kind}. {reason}"),
    "waiting": (
        "Hark has kept it on this machine, and will propose it when it can. {reason}",
        "Hark has kept the user's {kind}, and will propose it later. Do not propose it again.",
    ),
}


def propose(context: Context) -> Reply:
    prefix, _, text = context.event.text.partition(":")
    kind = "decision" if prefix.lower().endswith("decision") else "convention"
    try:
        rule, reason = read_team_rule(text)
    except Invalid as fault:
        return _reply({"outcome": "refused", "reason": str(fault)}, kind)
    reply = _reply(proposals.send_now(context, kind, value=rule, reason=reason), kind)
    if REDACTED in rule + reason and REDACTED not in text:
        return reply._replace(notice=f"{reply.notice} (What looked like a secret was left out.)")
    return reply


def read_team_rule(text: str) -> tuple[str, str]:
    """Return the rule and reason after the prefix, or raise `Invalid` for the person to read."""
    text = "\n".join(text[: MAX_PARAGRAPH * 2].splitlines())
    paragraph = _END_OF_PARAGRAPH.split(text, maxsplit=1)[0]
    advice = "Say it again, with a blank line before whatever else you have to say."
    if len(paragraph) > MAX_PARAGRAPH:
        raise Invalid(f"The paragraph has over {MAX_PARAGRAPH:,} characters. {advice}")
    rule, reason = _split_at_because(one_line(without_credentials(paragraph)))
    if not any(map(str.isalnum, rule)):
        raise Invalid("The rule goes right after the colon, as in “team rule: use pnpm”.")
    if len(rule) > limits.TITLE:
        size = f"{len(rule):,} characters before any “because”"
        raise Invalid(f"The rule has {size}; the limit is {limits.TITLE}. {advice}")
    return rule, reason


def _split_at_because(line: str) -> tuple[str, str]:
    """Split at the first "because" outside code, unless the sentence begins with its reason."""
    because = next((match for match in _CODE_OR_BECAUSE.finditer(line) if match[1]), None)
    if because is None or because.start() == 0:
        return line, ""
    reason = line[because.end() :].lstrip(" ,:")
    if "(" in because[0]:
        reason = reason.replace(")", "", 1)
    if reason.startswith("of "):
        reason = f"{because[1]} {reason}"
    return line[: because.start()], reason


def _reply(answer: dict[str, str], kind: str) -> Reply:
    notice, context = (text.format(**answer, kind=kind) for text in _REPLIES[answer["outcome"]])
    return Reply(context, notice=notice)
