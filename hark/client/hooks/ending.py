"""Keep the agent's last message, made safe, and hand off with it when the conversation ends."""

from contextlib import suppress

from hark.client.hooks import background, proposals, turns
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.client.hooks.stop import watching
from hark.common import files

MAX_MESSAGE_LENGTH = 2000
LAST_CHECK_SECONDS = 0.4


def after_a_handoff(context: Context) -> None:
    if "/records/H-" in context.event.output:  # or else the tool has refused
        context.conversation.spool("handoff")


def at_a_stop(context: Context) -> Reply:
    background.ensure_sync_process(context.conversation)
    reply = Reply()
    if context.event.kind == "stop" and context.has_any_check:
        from hark.client.hooks.stop.sending_back import check_at_stop

        reply = check_at_stop(context, meanwhile=lambda: _keep_last_message(context))
    else:
        _keep_last_message(context)
    notice = proposals.notice(context) if context.event.shows_notices else ""
    return reply.joined(Reply(notice=notice))


def _keep_last_message(context: Context) -> None:
    """Keep the message of a turn that changed something. Until there is one, keep any."""
    if not context.event.text:
        return
    is_about_work = turns.has_changed_something(context)
    if not is_about_work and context.conversation.read("last-message").get("is_about_work"):
        return
    from hark.common.text.credentials import without_credentials
    from hark.common.text.plain import clip, printable

    message = printable(context.event.text[:100_000]).replace("\r\n", "\n")
    if any(sign in message for sign in ("```", "~~~", "    ", "\t")):
        from hark.common.formats.code_blocks import without_code_blocks

        message = without_code_blocks(message)
    # Scrubbed before it is cut: half a secret would not be recognised.
    message = without_credentials(message).strip()
    if len(message) > MAX_MESSAGE_LENGTH:  # the next steps come last, so it is the middle that goes
        half = MAX_MESSAGE_LENGTH // 2
        tail = message[-half:].split("\n", 1)[-1]  # from the start of a line, if it has one
        message = f"{clip(message, half - 1)}\n{tail}"
    if message:
        context.conversation.write(
            "last-message", {"text": message, "is_about_work": is_about_work}
        )


def at_the_end(context: Context) -> None:
    conversation = context.conversation
    if context.has_any_check:  # an agent that was interrupted never reached its stop
        from hark.client.hooks.stop.sending_back import report_findings

        with suppress(TimeoutError):
            background.within_deadline(lambda: report_findings(context), LAST_CHECK_SECONDS)
    watching.stop_watching(context)
    conversation.spool("end", value=conversation.take("last-message").get("text", ""))
    # A conversation that is resumed starts from the working tree as it is then.
    for name in ("open", "begun", "reflogs-read"):
        files.remove(conversation.path(f"{name}.json"))
    # The sync process first: some harnesses kill this hook after a second.
    background.ensure_sync_process(conversation, is_open=False)
    background.deliver(context.store)
