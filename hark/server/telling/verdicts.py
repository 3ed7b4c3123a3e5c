"""Tell an author's agents what people did to its proposals."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Case, QuerySet, When

from hark.common.text import mentions
from hark.common.text.words import terms
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import Access
from hark.server.records.models import Record, Revision, Verdict
from hark.server.records.models.verdicts import STILL_HOLDS
from hark.server.records.reach import reach_of
from hark.server.records.reading.remarks import COMMENT, VerdictJSON, verdict_json
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.entries import verdict_line
from hark.server.telling.loader import RecordLoader
from hark.server.work.models import Told, client_key
from hark.server.work.sessions.receipts import Telling

SECTION = "Verdicts on your proposals"
READ = 60
TOLD_AGAIN = 2
NEWS_TO_OTHERS = timedelta(days=14)
_COLUMNS = [
    *("position", "kind", "by", "comment", "at", "client"),
    *(
        f"revision__{name}"
        for name in ("number", "title", "directive", "state", "base", "finishes")
    ),
    *(
        f"revision__record__{name}"
        for name in ("kind", "number", "is_personal", "is_workspace_wide")
    ),
]


def own_verdicts(access: Access, *, after: int = 0) -> list[Verdict]:
    """Those that await a revision, and then the newest."""
    actor = access.actor
    whose = {"user": actor.user.pk, "service": actor.service}
    return _holding(project=access.project.pk, after=after, **whose) + on_workspace_rules(access)


def on_workspace_rules(access: Access) -> list[Verdict]:
    """Their positions are of another ledger, so all of them are read."""
    actor = access.actor
    shared = None if actor.only_project else reach_of(access.project).shared
    whose = {"user": actor.user.pk, "service": actor.service}
    return _holding(project=shared.pk, after=0, **whose) if shared else []


def due_to(verdicts: list[Verdict], clients: Sequence[str]) -> dict[Verdict, list[str]]:
    """For each verdict, those of the clients that have yet to hear it, if any have.

    The client that proposed always hears. Its author's others do so while the verdict is recent.
    """
    heard = {
        (told.revision_id, told.number, told.receipt.session.client_key)
        for told in _heard(verdicts)
    }
    recent = clock.now() - NEWS_TO_OTHERS
    due = {
        verdict: [
            client
            for client in clients
            if (verdict.revision_id, verdict.position, client) not in heard
            if verdict.at > recent or client == client_key(verdict.client)
        ]
        for verdict in verdicts
    }
    return {verdict: clients for verdict, clients in due.items() if clients}


def _heard(verdicts: list[Verdict]) -> list[Told]:
    records = [verdict.revision.record_id for verdict in verdicts]
    told = Told.objects.filter(record__in=records, what=Told.What.VERDICT)
    return list(told.select_related("receipt__session")) if verdicts else []


def telling_of(verdict: Verdict) -> Telling:
    ids = (verdict.revision.record_id, verdict.revision_id)
    return Telling(*ids, Told.What.VERDICT, verdict.awaits_a_revision, verdict.position)


def told(access: Access, verdict: Verdict, *, limit: int = COMMENT) -> VerdictJSON:
    value = verdict_json(access.project, verdict, limit=limit)
    if verdict.awaits_a_revision:
        call = f"revises={value['ref']} base_revision={verdict.revision.number}"
        value["note"] = f"Revise it: add_journal_entry {call}."
    return value


def verdicts_part(loader: RecordLoader, handoffs: list[Record]) -> Part:
    every = own_verdicts(loader.access)
    session = loader.session
    client = session.client_key if session else client_key(loader.access.actor.client)
    new = due_to(every, [client])
    forgotten = set()
    if session and loader.request.mode == "recap":
        forgotten = {told.number for told in _heard(every) if told.receipt.session == session}
    due = [v for v in every if v in new or v.awaits_a_revision or v.position in forgotten]
    due.sort(key=lambda verdict: (not verdict.comment, verdict not in new))
    heard = [verdict for verdict in every if verdict not in due]
    chosen = [*due, *_bearing(loader, heard, [handoff.revision for handoff in handoffs])]
    return Part(
        name="verdicts",
        share=14,
        items=[_item(loader, each) for each in chosen[: loader.sizes.listed]],
        total=len(chosen),
        read_with="get_agent_brief depth=full",
        essential=min(len(chosen), 3),
    )


def _bearing(
    loader: RecordLoader, verdicts: list[Verdict], handoffs: list[Revision]
) -> list[Verdict]:
    """Those that the task, or what the shown handoff says comes next, is about."""
    if not verdicts:
        return []
    ahead = "\n".join([loader.request.task, *(each.whats_next for each in handoffs)])
    behind = "\n".join(f"{each.body}\n{each.watch_out_for}" for each in handoffs)
    ahead, behind = ahead[: mentions.TASK_READ], behind[: mentions.TASK_READ]
    refs = {word.strip(".,:;()") for word in f"{ahead} {behind}".upper().split()}
    topics = [
        mentions.name_terms(f"{each.revision.title}\n{each.revision.directive}")
        for each in verdicts
    ]
    done = set(terms(behind))
    places = [at for at, each in enumerate(verdicts) if each.revision.record.ref in refs]
    places += mentions.bearing_on(loader.words | set(terms(ahead)), topics)
    places += [at for at, topic in enumerate(topics) if len(done.intersection(topic)) > 1]
    return [verdicts[at] for at in dict.fromkeys(places)][:TOLD_AGAIN]


def _item(loader: RecordLoader, verdict: Verdict) -> Item:
    value = told(loader.access, verdict, limit=loader.sizes.line * 3)
    return Item(
        section=SECTION,
        line=f"- {verdict_line(value)}",
        json_values=[JsonValue("verdicts", value)],
        told=telling_of(verdict),
    )


@compiled_query
def _holding(project: Param, user: Param, service: Param, after: Param) -> QuerySet[Verdict]:
    own = Verdict.objects.filter(
        STILL_HOLDS, project=project, user=user, service=service, position__gt=after
    )
    waits = Case(When(kind=Verdict.Kind.CHANGES_REQUESTED, then=0), default=1)
    whole = own.select_related("revision__record").only(*_COLUMNS)
    return whole.order_by(waits, "-position")[:READ]
