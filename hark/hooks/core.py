"""What each event leads to, whichever harness it came from."""

import os
from contextlib import suppress

from hark.client.checkout import find_checkout
from hark.client.config import choose_server, load_settings
from hark.client.state import Conversation, Store
from hark.hooks import background
from hark.hooks.context import Context
from hark.hooks.event import Event, Reply


def handle(harness: str, event: Event) -> Reply:
    # An agent that was started above the project may still edit inside it.
    folders = [event.cwd, *(os.path.join(event.cwd, path) for path in event.edit.paths[:1])]
    found = list(filter(None, map(find_checkout, folders)))
    checkout = next(iter(found), None)
    # An edit in another of the project's repositories answers to that one's rules.
    if checkout and found[-1] != checkout and found[-1].code == checkout.code:
        checkout = found[-1] if found[-1].signs != checkout.signs else checkout
    if checkout is None or not event.conversation:
        return Reply()
    settings = load_settings()
    store = Store(choose_server(settings, checkout), checkout.code)
    conversation = Conversation(store, harness, event.conversation, checkout)
    reply = _respond(Context(event, checkout, settings, conversation))
    if event.kind != "end":  # which has tried
        background.sync_unsaved(store, refresh=False)
    return reply


def _respond(context: Context) -> Reply:
    event = context.event
    conversation = context.conversation
    if event.kind in ("prompt", "before_edit", "before_command"):
        background.ensure_sync_process(conversation)
        background.sync_unsaved(context.store, refresh=True)

    match event.kind:
        case "start" | "compacted":
            from hark.hooks.briefing import brief

            text = brief(context)
            _ensure_baseline(context)
            return Reply(text)
        case "prompt":
            from hark.hooks.recall import recall
            from hark.hooks.reminders import at_a_prompt, new_verdicts

            _ensure_baseline(context)
            verdicts = new_verdicts(context)
            recalled = recall(context, used=len(verdicts))
            texts = [verdicts, recalled, at_a_prompt(context, recalled)]
            return Reply("\n".join(filter(None, texts)))
        case "before_edit":
            return _before_edit(context)
        case "before_command":
            return _before_command(context)
        case "end":
            from hark.hooks.ending import end

            end(context)
        case "said" | "stop":
            from hark.hooks.ending import keep_last_message

            keep_last_message(context)
            background.ensure_sync_process(conversation)
            if event.kind == "stop" and context.checked_rules:
                from hark.hooks.stop import check_at_stop

                return check_at_stop(context)
        case _:
            from hark.hooks.capture import capture

            capture(context)
            return Reply(_beside_the_edit(context))
    return Reply()


def _ensure_baseline(context: Context) -> None:
    """Once there are checks. Where git fails or is too slow, the stop checks nothing."""
    if context.checked_rules and context.conversation.is_first("baseline-taken"):
        from hark.checks.git import GitFailed
        from hark.hooks.baseline import take_baseline

        with suppress(GitFailed, OSError):  # a timeout is one of those
            background.within_deadline(
                lambda: take_baseline(context.conversation, context.checkout.root)
            )


def _before_command(context: Context) -> Reply:
    if not context.has_a_check("forbid_command"):
        return Reply()
    from hark.hooks.checking import check_command

    return check_command(context)


def _before_edit(context: Context) -> Reply:
    from hark.hooks.guard import guard

    if context.conversation.take("brief-owed"):
        from hark.hooks.briefing import rest_of_brief

        context.conversation.write("brief-waiting", {"text": rest_of_brief(context)})
    return guard(context) or Reply(_beside_the_edit(context))


def _beside_the_edit(context: Context) -> str:
    """What some harnesses can be told only after the edit.

    That is the rest of a `qa` brief, fetched at the first edit, and the file's rules.
    """
    from hark.hooks.citations import rules_of_the_files
    from hark.hooks.reminders import at_an_edit

    if not context.event.can_inject:
        return ""
    brief = str(context.conversation.take("brief-waiting").get("text", ""))
    return "\n\n".join(filter(None, [brief, rules_of_the_files(context), at_an_edit(context)]))
