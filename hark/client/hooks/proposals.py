"""Keep track of the rules that a conversation has proposed, and tell its person of them once.

Each has a file in the conversation's `proposals` folder. Whichever process delivers its event
puts the server's answer there.
"""

import re
from typing import Any

from hark.client.hooks import background
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.client.state import unique_name
from hark.common import files

MAX_NAMED = 5

_FIRST_LINK = r"/records/([A-Z-]+-[0-9]+)/"
_REF_OF_A_RULE = r"(?:WS-)?(?:D|C|NG|SK)-[0-9]+"


def send_now(context: Context, kind: str, **facts: str) -> dict[str, str]:
    """Spool the event, and return the server's answer, or why it has to wait."""
    from hark.client.http import Refused, Unreachable

    name = _spool(context, kind, **facts)
    match background.deliver(context.store):
        case Refused() as refusal:
            reason = f"The server refused it: {refusal}"
        case Unreachable() as error:
            reason = f"{error}."
        case _:
            reason = f"{context.store.server.url} has not answered yet."
    answer = context.conversation.read(name)
    if "outcome" in answer:
        return answer
    if problem := context.store.problem:
        return {"outcome": "refused", "reason": f"{reason} Nor can it be kept here ({problem})."}
    return {"outcome": "waiting", "reason": reason}


def after_a_write(context: Context) -> Reply:
    """Spool the ref of the rule that a tool or `hark propose` has just written to."""
    link = re.search(_FIRST_LINK, context.event.output)
    if link and re.fullmatch(_REF_OF_A_RULE, link[1]):
        _spool(context, "proposed", value=link[1])
    return Reply(notice="" if context.event.shows_notices else notice(context))


def _spool(context: Context, kind: str, **facts: str) -> str:
    """Queue an event that the server answers, and return the name of the answer's file."""
    name = f"proposals/{unique_name()}"
    context.conversation.write(name, {"ref": facts["value"] if kind == "proposed" else ""})
    context.conversation.spool(kind, answer_to=name, **facts)
    return name


def made_here(context: Context) -> list[dict[str, Any]]:
    """Return the answer to each proposal, or what is known of it until that comes."""
    names = files.names_in(context.conversation.path("proposals"))
    names = [name.removesuffix(".json") for name in names if name.endswith(".json")]
    return [context.conversation.read(f"proposals/{name}") for name in names]


def notice(context: Context) -> str:
    """Return a line and a link for each proposal that the person has not been told of."""
    from hark.common.text.plain import excerpt

    if any("outcome" not in answer for answer in made_here(context)):
        background.deliver(context.store, background.SHORT_DEADLINE_SECONDS)
    pending = [a for a in made_here(context) if a.get("outcome") in ("proposed", "repeated")]
    newest = {answer["ref"]: answer for answer in pending}
    lines = [
        excerpt(f"{ref} “{answer['title']}” {answer['url']}", 400)
        for ref, answer in newest.items()
        if context.conversation.is_first(f"noticed {ref}")
    ]
    if more := len(lines[MAX_NAMED:]):
        lines[MAX_NAMED:] = [f"{more} more are in {context.store.server.url}/inbox/"]
    lead = "Hark: this conversation proposed, for review:"
    return ("\n" if lines[1:] else " ").join([lead, *lines]) if lines else ""
