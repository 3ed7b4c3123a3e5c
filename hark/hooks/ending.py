"""Keep the agent's last message, made safe, and hand off with it when the conversation ends."""

from hark.hooks import background
from hark.hooks.context import Context

MESSAGE_KEPT = 2000


def keep_last_message(context: Context) -> None:
    from hark.text.plain import clip, without_code
    from hark.text.secrets import scrub

    # Scrubbed before it is cut: half a secret would not be recognised.
    message = scrub(without_code(context.event.text[:100_000])).text
    if len(message) > MESSAGE_KEPT:  # the next steps come last, so it is the middle that goes
        half = MESSAGE_KEPT // 2
        tail = message[-half:].split("\n", 1)[-1]  # from the start of a line, if it has one
        message = f"{clip(message, half - 1)}\n{tail}"
    if message:
        context.conversation.write("last-message", {"text": message})


def end(context: Context) -> None:
    conversation = context.conversation
    store = context.store
    context.spool("end", value=conversation.take("last-message").get("text", ""))
    conversation.take("open")
    # The sync process first: some harnesses kill this hook after a second.
    background.ensure_sync_process(conversation, is_open=False)

    from hark.client.http import Client, Refused, Unreachable
    from hark.client.sync import deliver

    try:
        background.within_deadline(lambda: deliver(store, Client(store.server, timeout=5)))
    except (Unreachable, Refused, TimeoutError):
        return  # it waits in the spool
