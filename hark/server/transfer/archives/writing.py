"""Write a whole project as JSON Lines: every record, revision, verdict and session."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import IO, Any, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Model, prefetch_related_objects
from pydantic import BaseModel

from hark.common.formats.record_lines import COMMON_FIELDS, SCHEMA_VERSION, source_status
from hark.server.accounts.actor import Right
from hark.server.accounts.models import User
from hark.server.core.database import batched, snapshot
from hark.server.core.fast import in_chunks, iterate
from hark.server.core.ledger.models import digest
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.models import (
    Applicability,
    Change,
    Citation,
    Original,
    Record,
    Revision,
    Statement,
    prefetch_citations,
)
from hark.server.records.policy import Acceptance
from hark.server.records.reading import areas
from hark.server.records.reading.evidence import visible_content
from hark.server.records.reading.present import label
from hark.server.records.reading.queries import list_workspace_rules
from hark.server.repos.models import Commit
from hark.server.repos.names import repos_of
from hark.server.transfer.archives import lines as lines
from hark.server.work.models import Activity, Ending, Receipt, Session, Told

_AT_A_TIME = 400
Line = dict[str, Any]
Row = TypeVar("Row", bound=Model)


class _Beside(NamedTuple):
    """What some records refer to, read for all of them at once."""

    changes: dict[object, list[Change]]
    originals: dict[UUID, Original]
    statements: dict[UUID, Statement]
    person: Callable[[Any], User]

    def author_of(self, revision: Revision) -> str:
        return revision.first_author or str(self.person(revision.author_id))

    def judge_of(self, revision: Revision) -> str:
        return revision.first_decided_by or str(self.person(revision.decided_by_id))


def write_archive(access: Access, file: IO[bytes]) -> None:
    access.require(Right.READ)
    encode = json.JSONEncoder(default=_as_text, check_circular=False).encode
    with snapshot():
        for line in _lines(access):
            file.write(f"{encode({'schemaVersion': SCHEMA_VERSION, **line})}\n".encode())


def _as_text(value: object) -> str:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else str(value)


def _lines(access: Access) -> Iterator[Line]:
    project = access.project
    scope = "personal" if project.is_personal else "workspace"
    yield _line(
        lines.ProjectLine,
        project,
        id=str(project.pk),
        scope=scope,
        merged_areas=areas.merges(project),
        repos=[_made(lines.RepositoryPart, each) for each in repos_of(project) if each.name],
        workspace_rules=[
            {"rule": rule.ref, "title_digest": digest(rule.revision.title)}
            for rule in list_workspace_rules(access) or ()
        ],
        excepted_from=[
            _made(
                lines.ExceptionPart,
                each,
                rule=each.rule.ref,
                title_digest=digest(each.rule.revision.title),
            )
            for each in project.exceptions.filter(is_lifted=False).order_by("at")
        ],
    )
    end = lines.EndLine(records=0, sessions=0)
    records = project.records.reachable_by(access.actor)
    people = cache(lambda pk: User.objects.get(pk=pk))
    for some in in_chunks(records.order_by("created_position"), _AT_A_TIME):
        end.records += len(some)
        yield from _records(project, some, scope, people)
    sessions = Session.objects.filter(project=project).select_related("user", "handoff")
    for batch in in_chunks(sessions.order_by("started_at", "pk"), _AT_A_TIME):
        end.sessions += len(batch)
        yield from _sessions(batch)
    yield _line(lines.EndLine, end)


def _grouped(rows: Iterable[Row], key: str) -> dict[object, list[Row]]:
    """`prefetch_related` would do, but takes longer than all the rest of an export."""
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, key)].append(row)
    return groups


def _records(
    project: Project, records: list[Record], scope: str, people: Callable[[Any], User]
) -> Iterator[Line]:
    ages = (records[0].created_position, records[-1].created_position)
    span = Record.objects.filter(project=project, created_position__range=ages)
    own = list(iterate(Revision.objects.filter(record__in=span).order_by("number")))
    changes = iterate(Change.objects.filter(record__in=span).order_by("position"))
    originals = iterate(Original.objects.filter(revision__record__in=span))
    statements = iterate(Statement.objects.filter(record__in=span))
    beside = _Beside(
        _grouped(changes, "record_id"),
        {each.revision_id: each for each in originals},
        {each.record_id: each for each in statements},
        people,
    )
    prefetch_related_objects(
        [each for each in own if each.evidence], prefetch_citations("citations")
    )
    prefetch_related_objects([each for each in own if each.watch_out_for], "closures")
    prefetch_related_objects([each for each in own if each.supersedes_id], "supersedes")
    prefetch_related_objects([each for each in records if each.superseded_by_id], "superseded_by")
    revisions = _grouped(own, "record_id")
    for record in records:
        yield _record(project, record, scope, revisions[record.pk], beside)


def _record(
    project: Project, record: Record, scope: str, revisions: list[Revision], beside: _Beside
) -> Line:
    """The common fields and the text come first, so that the line can be read alone."""
    numbers = {revision.id: revision.number for revision in revisions}
    shown = next(each for each in revisions if each.id == record.revision_id)
    statement = beside.statements.get(record.id)
    successor = record.superseded_by if record.superseded_by_id else None
    content = visible_content(shown)
    whole = _made(
        lines.RecordLine,
        record,
        shown=shown.number,
        pending=record.pending_id and numbers[record.pending_id],
        superseded_by=successor and successor.ref,
        stated_in=statement
        and _made(lines.StatementPart, statement, revision=numbers[statement.revision_id]),
        revisions=[_revision(project, record, each, numbers, beside) for each in revisions],
        changes=[
            _made(lines.ChangePart, each, superseded_by=each.superseded_by or None)
            for each in beside.changes[record.id]
        ],
    )
    common: Line = {
        "type": "record",
        "id": _stable_id(record),
        "scope": scope,
        "project": (record.tied_to and record.tied_to.code) if record.is_personal else project.code,
        "owner": content.owner or beside.author_of(shown),
        "kind": record.kind,
        "body": content.body or content.title,
        "source": content.source,
        "reviewedAt": shown.decided_at.isoformat()
        if shown.decided_by_id and shown.decided_at
        else None,
        "status": _status(record),
        "label": label(record),
    }
    if record.tied_to_id:
        common["only_here"] = True
    if successor:
        common["superseded_by_id"] = _stable_id(successor)
    as_imported = _as_imported(beside.originals.get(shown.id), common)
    return {**common, **content.given(), **as_imported, **whole}


def _stable_id(record: Record) -> str:
    return record.key if record.key and not record.is_erased else str(record.pk)


def _status(record: Record) -> str:
    if record.applicability != Applicability.CURRENT:
        return record.applicability
    return "active" if record.was_approved else record.acceptance


def _as_imported(original: Original | None, ours: Line) -> Line:
    """A record from another store goes back as it came, but for a status that has changed."""
    if not (original and original.form == "record" and original.text):
        return {}
    theirs = json.loads(original.text)
    kept = {name: theirs[name] for name in COMMON_FIELDS if name in theirs}
    if source_status(kept.get("status")) != source_status(ours["status"]):
        kept.pop("status", None)
    return kept


def _revision(
    project: Project, record: Record, revision: Revision, numbers: dict[Any, int], beside: _Beside
) -> Line:
    original = beside.originals.get(revision.id)
    cited = revision.citations.all() if revision.evidence else ()
    closures = revision.closures.all() if revision.watch_out_for else ()
    is_judged = revision.state in (Acceptance.ACCEPTED, Acceptance.REJECTED)
    return _made(
        lines.RevisionPart,
        revision,
        base=numbers.get(revision.base_id),
        supersedes=revision.supersedes_id and revision.supersedes and revision.supersedes.ref,
        content=revision.content.given(),
        original=original and _made(lines.OriginalPart, original),
        closures=[_made(lines.ClosurePart, each) for each in closures],
        found=[_evidence(project, citation) for citation in cited],
        author=beside.author_of(revision),
        session=revision.session_id and str(revision.session_id),
        decided_by=beside.judge_of(revision) if is_judged else None,
        fingerprint=revision.fingerprint if record.is_erased else None,
    )


def _evidence(project: Project, citation: Citation) -> Line | None:
    source = citation.source
    keys = {each.id: each.key for each in repos_of(project)}
    facts = {"tag": citation.tag, "repo": keys.get(source.repository_id, "") if source else ""}
    if isinstance(source, Commit):
        return _made(lines.EvidencePart, source, kind="commit", key=source.sha, url="", **facts)
    return _made(lines.EvidencePart, source, **facts) if source else None


def _sessions(sessions: list[Session]) -> Iterator[Line]:
    activity = _grouped(iterate(Activity.objects.filter(session__in=sessions)), "session_id")
    shared = Receipt.objects.filter(session__in=sessions, is_private=False)
    receipts = _grouped(iterate(shared), "session_id")
    told = _grouped(iterate(Told.objects.filter(receipt__in=shared)), "receipt_id")
    names = _names({str(row.revision_id) for rows in told.values() for row in rows})
    for session in sessions:
        parts = [_receipt(receipt, told[receipt.pk], names) for receipt in receipts[session.pk]]
        yield _session(session, activity[session.pk], parts)


def _receipt(receipt: Receipt, told: list[Told], names: dict[str, str]) -> Line:
    named = [(row, names[str(row.revision_id)]) for row in told if str(row.revision_id) in names]
    texts = [(row, name) for row, name in named if row.what in (Told.What.RULE, Told.What.TEXT)]
    return _made(
        lines.ReceiptPart,
        receipt,
        revisions=[name for _, name in texts],
        listed=[name for row, name in texts if not row.in_full],
        notices=[
            f"{name}:{row.what}:{row.number}" for row, name in named if (row, name) not in texts
        ],
    )


def _session(session: Session, activity: list[Activity], receipts: list[Line]) -> Line:
    return _line(
        lines.SessionLine,
        session,
        id=str(session.pk),
        user=session.user_name,
        ending=None if session.ending in ("", Ending.STOPPED) else session.ending,
        handoff=session.handoff and session.handoff.ref,
        activity=[_made(lines.ActivityPart, each) for each in activity],
        receipts=receipts,
    )


def _names(revisions: set[str]) -> dict[str, str]:
    if not revisions:
        return {}
    served = Revision.objects.select_related("record").only(
        "number",
        "record__kind",
        "record__number",
        "record__is_personal",
        "record__is_workspace_wide",
    )
    return {
        str(each.pk): f"{each.record.ref}/{each.number}"
        for some in batched(revisions, 500)
        for each in iterate(served.filter(pk__in=some))
    }


def _made(shape: type[BaseModel], row: object, **given: object) -> Line:
    """Fill a line's fields from a row's attributes of the same names, unless they are given.

    Those at their defaults are left out. Only a restore validates, since that is slow.
    """
    return {
        name: value
        for name, default in _defaults(shape)
        if (value := given[name] if name in given else getattr(row, name)) != default
    }


def _line(shape: type[BaseModel], row: object, **given: object) -> Line:
    return {"type": shape.model_fields["type"].default, **_made(shape, row, **given)}


@cache
def _defaults(shape: type[BaseModel]) -> list[tuple[str, object]]:
    return [(name, each.default) for name, each in shape.model_fields.items() if name != "type"]
