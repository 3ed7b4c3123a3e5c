"""What each event leads to, whichever harness it came from."""

import os

from hark.client.checkout import find_checkout
from hark.client.config import choose_server, load_settings
from hark.client.state import Conversation, Store
from hark.hooks import background
from hark.hooks.context import Context
from hark.hooks.event import Event, Reply


def handle(harness: str, event: Event) -> Reply:
    # An agent that was started above the project may still edit inside it.
    folders = [event.cwd, *(os.path.join(event.cwd, path) for path in event.edit.paths[:1])]
    checkout = next(filter(None, map(find_checkout, folders)), None)
    if checkout is None or not event.conversation:
        return Reply()
    settings = load_settings()
    store = Store(choose_server(settings, checkout), checkout.code)
    conversation = Conversation(store, harness, event.conversation)
    context = Context(event, checkout, settings, store, conversation)

    match event.kind:
        case "start" | "compacted":
            from hark.hooks.briefing import brief

            return Reply(brief(context))
        case "prompt":
            from hark.hooks.recall import recall

            background.ensure_sync_process(conversation)
            return Reply(recall(context))
        case "before_edit":
            return _before_edit(context)
        case "end":
            from hark.hooks.ending import end

            end(context)
        case "said":
            from hark.hooks.ending import keep_last_message

            keep_last_message(context)
            background.ensure_sync_process(conversation)
        case _:
            from hark.hooks.capture import capture

            capture(context)
            return Reply(_beside_the_edit(context))
    return Reply()


def _before_edit(context: Context) -> Reply:
    from hark.hooks.guard import guard

    if context.conversation.take("brief-owed"):
        from hark.hooks.briefing import rest_of_brief

        context.conversation.write("brief-waiting", {"text": rest_of_brief(context)})
    background.ensure_sync_process(context.conversation)
    return guard(context) or Reply(_beside_the_edit(context))


def _beside_the_edit(context: Context) -> str:
    """What some harnesses can be told only after the edit.

    That is the rest of a `qa` brief, fetched at the first edit, and the rules that the file cites.
    """
    from hark.hooks.citations import cited_rules

    if not context.event.can_inject:
        return ""
    brief = str(context.conversation.take("brief-waiting").get("text", ""))
    return "\n\n".join(filter(None, [brief, cited_rules(context)]))
