"""Fill a project with many records at once. The rows and the ledger are as actions leave them."""

from collections import Counter
from itertools import chain

from django.db import connection, transaction
from django.db.models import Max

from hark.server.core import clock
from hark.server.core.database import batched
from hark.server.core.fast import insert, inserting_together
from hark.server.core.ledger.models import Event
from hark.server.records.brief_groups import add_to_tallies, set_brief_group
from hark.server.records.models import Change, Record, Revision, SearchEntry
from hark.server.records.search.index import add_counts, entry_for
from hark.server.work.models import Session

A_SESSION = 5  # records


def fill(project, user, entries):
    """Each entry is a kind, its `Content`, and `accepted`, `auto_approved` or `proposed`."""
    numbers = Counter(dict(project.records.values_list("kind").annotate(Max("number"))))
    for some in batched(entries, 1000):
        with transaction.atomic():
            project.chain.refresh_from_db()
            rows = {model: [] for model in (Session, Record, Revision, Change, SearchEntry, Event)}
            for at, (kind, content, state) in enumerate(some):
                if at % A_SESSION == 0:
                    session = Session(
                        project=project, user=user, client="Filler", can_write=True, ending="closed"
                    )
                    rows[Session].append(session)
                numbers[kind] += 1
                for row in _rows(session, kind, numbers[kind], content, state):
                    rows[type(row)].append(row)
            add_to_tallies(project.pk, Counter(map(set_brief_group, rows[Record])))
            with inserting_together():
                for row in chain.from_iterable(rows.values()):
                    insert(row)
            add_counts(project.pk, rows[SearchEntry], +1)
            project.chain.save()


def analyse():
    """Tell PostgreSQL's planner of the new rows, as autovacuum would have within a minute."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def _rows(session, kind, number, content, state):
    project = session.project
    head = project.chain
    now = clock.now()
    position = head.position + 1
    is_pending = state == "proposed"
    judge = session.user if state == "accepted" else None
    record = Record(
        project=project,
        kind=kind,
        number=number,
        acceptance=state,
        accepted_by=judge,
        is_personal=project.is_personal,
    )
    record.created_position = position
    record.changed_position = 0 if is_pending else position
    revision = Revision(
        **content.values(),
        project=project,
        record=record,
        number=1,
        area_key=content.area_key,
        author=session.user,
        by_agent=True,
        client="Filler",
        session_id=session.pk,
        state=state,
        decided_by=judge,
        decided_at=None if is_pending else now,
        review_reason="Made in bulk.",
        fingerprint=content.fingerprint(kind, False, None),
    )
    revision.set_urgency()
    record.revision = revision
    record.pending = revision if is_pending else None
    change = Change(
        project=project,
        record=record,
        position=position,
        verb=state,
        subject=1,
        shown=1,
        pending=1 if is_pending else None,
        acceptance=state,
        pinned=False,
        by=str(session.user),
        judged_by=str(judge or ""),
        judged_at=revision.decided_at,
        applicability="current",
    )
    states = {row.ledger_key: row.ledger_state() for row in (revision, record, change)}
    event = Event(
        chain=head,
        position=position,
        action=f"revision.{state}",
        actor="hark",
        at=now,
        rows=states,
    )
    event.hash = event.hash_after(head.hash)
    head.position = position
    head.hash = event.hash
    return [record, revision, change, event, *([] if is_pending else [entry_for(record, content)])]
