"""Verdicts in a brief: those that this client has not heard, and those that bear on its work."""

from collections.abc import Sequence

from hark.common.text import mentions
from hark.common.text.words import terms
from hark.server.records.models import Record, Verdict
from hark.server.telling import verdicts
from hark.server.telling.budget import BriefItem, Part, Section
from hark.server.telling.entries import verdict_line
from hark.server.telling.loader import RecordLoader
from hark.server.work.models import client_key
from hark.server.work.sessions.receipts import Telling

MAX_TOLD_AGAIN = 2


def verdicts_part(loader: RecordLoader, handoffs: Sequence[Record] = ()) -> Part:
    session = loader.session
    holding = verdicts.own_verdicts(loader.access)
    client = session.client_key if session else client_key(loader.access.actor.client)
    new = verdicts.due_to(holding, [client])
    forgotten = set()
    if session and loader.request.mode == "recap":
        tellings = verdicts.tellings_of(holding)
        forgotten = {told.number for told in tellings if told.receipt.session == session}
    due = [
        verdict
        for verdict in holding
        if verdict in new or verdict.awaits_a_revision or verdict.position in forgotten
    ]
    due.sort(key=lambda verdict: (not verdict.comment, verdict not in new))
    heard = [verdict for verdict in holding if verdict not in due]
    chosen = due + (_relevant(loader, heard, handoffs) if heard else [])
    items = [_item(loader, verdict) for verdict in chosen[: loader.sizes.listed]]
    return Part("verdicts", items, share=14, total=len(chosen), essential=3)


def _relevant(
    loader: RecordLoader, heard: list[Verdict], handoffs: Sequence[Record]
) -> list[Verdict]:
    """Return the verdicts that the task, or a handoff that the brief shows, is about."""
    texts = [handoff.revision for handoff in handoffs]
    ahead = "\n".join([loader.request.task, *(text.whats_next for text in texts)])
    behind = "\n".join(f"{text.body}\n{text.watch_out_for}" for text in texts)
    ahead, behind = ahead[: mentions.MAX_TASK_LENGTH], behind[: mentions.MAX_TASK_LENGTH]
    refs = mentions.refs_in(f"{ahead} {behind}")
    judged = [verdict.revision for verdict in heard]
    topics = [mentions.name_terms(f"{text.title}\n{text.directive}") for text in judged]
    done = set(terms(behind))
    indexes = [index for index, text in enumerate(judged) if text.record.ref in refs]
    indexes += mentions.bearing_on(loader.words | set(terms(ahead)), topics)
    indexes += [index for index, topic in enumerate(topics) if len(done.intersection(topic)) > 1]
    return [heard[index] for index in dict.fromkeys(indexes)][:MAX_TOLD_AGAIN]


def _item(loader: RecordLoader, verdict: Verdict) -> BriefItem:
    value = verdicts.json_for_author(loader.access, verdict, limit=loader.sizes.line * 3)
    line, told = f"- {verdict_line(value)}", Telling.of_verdict(verdict)
    return BriefItem(Section.VERDICTS, line, {"verdicts": value}, told=told)
