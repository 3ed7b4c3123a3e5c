"""Find what people did to an author's proposals, and which of its agents have yet to hear."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import product

from django.db.models import Case, QuerySet, When

from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import Access
from hark.server.records.models import Verdict
from hark.server.records.models.verdicts import STILL_HOLDS
from hark.server.records.reach import reach_of
from hark.server.records.reading.remarks import COMMENT, VerdictJSON, verdict_json
from hark.server.work.models import Told, client_key

MAX_VERDICTS_READ = 60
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
    """Return the verdicts that still hold: those that await a revision, and then the newest."""
    actor = access.actor
    whose = {"user": actor.user.pk, "service": actor.service}
    return _holding(project=access.project.pk, after=after, **whose) + on_workspace_rules(access)


def on_workspace_rules(access: Access) -> list[Verdict]:
    """Return all of the author's verdicts there, since their positions are of another ledger."""
    actor = access.actor
    shared = None if actor.only_project else reach_of(access.project).shared
    whose = {"user": actor.user.pk, "service": actor.service}
    return _holding(project=shared.pk, after=0, **whose) if shared else []


def due_to(verdicts: list[Verdict], clients: Sequence[str]) -> dict[Verdict, list[str]]:
    """Map each verdict that some of the clients have yet to hear to those clients.

    The client that proposed always hears. Its author's others do so while the verdict is recent.
    """
    heard = {
        (told.revision_id, told.number, told.receipt.session.client_key)
        for told in tellings_of(verdicts)
    }
    recent = clock.now() - NEWS_TO_OTHERS
    due: dict[Verdict, list[str]] = {}
    for verdict, client in product(verdicts, clients):
        is_news = verdict.at > recent or client == client_key(verdict.client)
        if is_news and (verdict.revision_id, verdict.position, client) not in heard:
            due.setdefault(verdict, []).append(client)
    return due


def tellings_of(verdicts: list[Verdict]) -> list[Told]:
    if not verdicts:
        return []
    records = [verdict.revision.record_id for verdict in verdicts]
    told = Told.objects.filter(record__in=records, what=Told.What.VERDICT)
    return list(told.select_related("receipt__session"))


def json_for_author(access: Access, verdict: Verdict, *, limit: int = COMMENT) -> VerdictJSON:
    value = verdict_json(access.project, verdict, limit=limit)
    if verdict.awaits_a_revision:
        call = f"revises={value['ref']} base_revision={verdict.revision.number}"
        value["note"] = f"Revise it: add_journal_entry {call}."
    return value


@compiled_query
def _holding(project: Param, user: Param, service: Param, after: Param) -> QuerySet[Verdict]:
    holding = Verdict.objects.filter(
        STILL_HOLDS, project=project, user=user, service=service, position__gt=after
    )
    waits = Case(When(kind=Verdict.Kind.CHANGES_REQUESTED, then=0), default=1)
    slim = holding.select_related("revision__record").only(*_COLUMNS)
    return slim.order_by(waits, "-position")[:MAX_VERDICTS_READ]
