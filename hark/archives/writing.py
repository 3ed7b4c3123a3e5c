"""Write a whole project as JSON Lines: every record, revision, verdict and session."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any, TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet, prefetch_related_objects
from pydantic import BaseModel

from hark.accounts.actor import Right
from hark.archives import lines as lines
from hark.formats.record_lines import COMMON_FIELDS, SCHEMA_VERSION, source_status
from hark.ledger.models import digest
from hark.lib.database import batched, snapshot
from hark.projects.access import Access
from hark.projects.models import Project
from hark.records import visibility
from hark.records.models import Applicability, Change, Citation, Record, Revision
from hark.records.policy import Acceptance
from hark.records.reading import areas
from hark.records.reading.evidence import visible_content
from hark.records.reading.present import label
from hark.records.reading.queries import reachable_by
from hark.repos.models import Commit
from hark.repos.names import repos_of
from hark.work.models import Activity, Ending, Receipt, Session

_AT_A_TIME = 100
Part = TypeVar("Part", bound=BaseModel)
Row = TypeVar("Row", bound=Model)


def write_archive(access: Access, file: IO[bytes]) -> None:
    access.require(Right.READ)
    with snapshot():
        for line in _lines(access):
            versioned = {"schemaVersion": SCHEMA_VERSION, **line}
            file.write(json.dumps(versioned, default=str).encode() + b"\n")


def _lines(access: Access) -> Iterator[dict[str, Any]]:
    project = access.project
    scope = "personal" if project.is_personal else "workspace"
    yield _dumped(
        _made(
            lines.ProjectLine,
            project,
            id=str(project.pk),
            scope=scope,
            merged_areas=areas.merges(project),
            repos=[
                lines.RepositoryPart(name=each.name, remote=each.remote)
                for each in repos_of(project)
                if each.name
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
    )
    end = lines.EndLine(records=0, sessions=0)
    records = project.records.filter(reachable_by(access.actor)).order_by("created_position")
    records = records.select_related("superseded_by", "statement", "tied_to")
    for some in batched(records.iterator(_AT_A_TIME), _AT_A_TIME):
        end.records += len(some)
        yield from _records(some, scope)
    sessions = project.sessions.select_related("user", "handoff").order_by("started_at", "pk")
    for batch in batched(sessions.iterator(_AT_A_TIME), _AT_A_TIME):
        end.sessions += len(batch)
        yield from map(_dumped, _sessions(batch))
    yield _dumped(end)


def _grouped(rows: QuerySet[Row], key: str) -> dict[UUID, list[Row]]:
    """`prefetch_related` would do, but takes longer than all the rest of an export."""
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, key)].append(row)
    return groups


def _records(records: list[Record], scope: str) -> Iterator[dict[str, Any]]:
    own = Revision.objects.filter(record__in=records).order_by("number")
    own = own.select_related("author", "decided_by", "supersedes", "original")
    revisions = _grouped(own, "record_id")
    changes = _grouped(Change.objects.filter(record__in=records).order_by("position"), "record_id")
    citing = [revision for revision in own if revision.evidence]
    prefetch_related_objects(citing, visibility.citations("citations"))
    prefetch_related_objects([each for each in own if each.watch_out_for], "closures")
    for record in records:
        by_id = {revision.pk: revision for revision in revisions[record.pk]}
        yield _record(record, scope, by_id, changes[record.pk])


def _record(
    record: Record,
    scope: str,
    revisions: dict[UUID, Revision],
    changes: list[Change],
) -> dict[str, Any]:
    """The common fields and the text come first, so that the line can be read alone."""
    numbers = {pk: revision.number for pk, revision in revisions.items()}
    shown = revisions[record.revision_id]
    statement = getattr(record, "statement", None)
    content = visible_content(shown)
    whole = _made(
        lines.RecordLine,
        record,
        shown=shown.number,
        pending=record.pending_id and numbers[record.pending_id],
        superseded_by=record.superseded_by and record.superseded_by.ref,
        stated_in=statement
        and {
            "repo": statement.repo,
            "path": statement.path,
            "revision": numbers[statement.revision_id],
        },
        revisions=[_revision(record, each, numbers) for each in revisions.values()],
        changes=[
            _made(lines.ChangePart, each, superseded_by=each.superseded_by or None)
            for each in changes
        ],
    )
    common: dict[str, Any] = {
        "type": "record",
        "id": _stable_id(record),
        "scope": scope,
        "project": (record.tied_to and record.tied_to.code)
        if record.is_personal
        else record.project.code,
        "owner": content.owner or shown.author_name,
        "kind": record.kind,
        "body": content.body or content.title,
        "source": content.source,
        "reviewedAt": shown.decided_at.isoformat()
        if shown.decided_by and shown.decided_at
        else None,
        "status": _status(record),
        "label": label(record),
    }
    if record.tied_to:
        common["only_here"] = True
    if record.superseded_by:
        common["superseded_by_id"] = _stable_id(record.superseded_by)
    return {**common, **content.given(), **_as_imported(shown, common), **_dumped(whole)}


def _stable_id(record: Record) -> str:
    return record.key if record.key and not record.is_erased else str(record.pk)


def _status(record: Record) -> str:
    if record.applicability != Applicability.CURRENT:
        return record.applicability
    return "active" if record.was_approved else record.acceptance


def _as_imported(revision: Revision, ours: dict[str, Any]) -> dict[str, Any]:
    """A record from another store goes back as it came, but for a status that has changed."""
    original = getattr(revision, "original", None)
    if not (original and original.form == "record" and original.text):
        return {}
    theirs = json.loads(original.text)
    kept = {name: theirs[name] for name in COMMON_FIELDS if name in theirs}
    if source_status(kept.get("status")) != source_status(ours["status"]):
        kept.pop("status", None)
    return kept


def _revision(record: Record, revision: Revision, numbers: dict[Any, int]) -> lines.RevisionPart:
    original = getattr(revision, "original", None)
    citations = revision.citations.all() if revision.evidence else ()
    closures = revision.closures.all() if revision.watch_out_for else ()
    is_judged = revision.state in (Acceptance.ACCEPTED, Acceptance.REJECTED)
    return _made(
        lines.RevisionPart,
        revision,
        base=numbers.get(revision.base_id),
        supersedes=revision.supersedes and revision.supersedes.ref,
        original=original and _made(lines.OriginalPart, original),
        closures=[_made(lines.ClosurePart, each) for each in closures],
        found=[_evidence(record.project, citation) for citation in citations],
        author=revision.author_name,
        session=revision.session_id and str(revision.session_id),
        decided_by=revision.first_decided_by or str(revision.decided_by) if is_judged else None,
        fingerprint=revision.fingerprint if record.is_erased else None,
    )


def _evidence(project: Project, citation: Citation) -> lines.EvidencePart | None:
    source = citation.source
    keys = {each.id: each.key for each in repos_of(project)}
    facts = {"tag": citation.tag, "repo": keys.get(source.repository_id, "") if source else ""}
    if isinstance(source, Commit):
        return _made(lines.EvidencePart, source, kind="commit", key=source.sha, url="", **facts)
    return _made(lines.EvidencePart, source, **facts) if source else None


def _sessions(sessions: list[Session]) -> Iterator[lines.SessionLine]:
    activity = _grouped(Activity.objects.filter(session__in=sessions), "session_id")
    receipts = _grouped(Receipt.objects.filter(session__in=sessions), "session_id")
    for session in sessions:
        yield _session(session, activity[session.pk], receipts[session.pk])


def _session(
    session: Session, activity: list[Activity], receipts: list[Receipt]
) -> lines.SessionLine:
    names = _names({pk for receipt in receipts for pk in receipt.revisions})
    return _made(
        lines.SessionLine,
        session,
        id=str(session.pk),
        user=session.user_name,
        ending=None if session.ending in ("", Ending.STOPPED) else session.ending,
        handoff=session.handoff and session.handoff.ref,
        activity=[_made(lines.ActivityPart, each) for each in activity],
        receipts=[
            _made(
                lines.ReceiptPart,
                each,
                revisions=[names[pk] for pk in each.revisions if pk in names],
                listed=[names[pk] for pk in each.listed if pk in names],
            )
            for each in receipts
        ],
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
    found = served.in_bulk(sorted(revisions))
    return {str(pk): f"{each.record.ref}/{each.number}" for pk, each in found.items()}


def _made(shape: type[Part], row: object, **given: object) -> Part:
    """Fill a line's fields from a row's attributes of the same names, unless they are given."""
    names = shape.model_fields.keys() - given.keys() - {"type"}
    return shape.model_validate({name: getattr(row, name) for name in names} | given)


def _dumped(line: lines.Line) -> dict[str, Any]:
    return {"type": line.type, **line.model_dump(mode="json", exclude_defaults=True)}
