"""At a prompt: propose the rule that it states, and tell the news and what bears on it."""

from hark.client.hooks import others, telling, turns
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.client.hooks.stop import watching


def at_a_prompt(context: Context) -> Reply:
    context.note_the_transcript()
    turns.begin(context)
    reply = Reply()
    if context.event.states_a_rule:
        from hark.client.hooks.team_rules import propose

        reply = propose(context)
    if denied := context.store.read("denied"):
        notice = f"Hark tells and checks no rules any more. {denied['reason']} Run `hark doctor`."
        is_news = context.conversation.is_first("denied")
        return reply.joined(Reply(notice=notice)) if is_news else reply
    watching.begin(context)
    reply = reply.joined(Reply(telling.about_the_prompt(context)))
    return reply.joined(Reply(others.at_a_prompt(context)))
