"""Write a whole project as JSON Lines: every record, revision, verdict and session."""

import json
from collections.abc import Iterator
from typing import IO, Any, TypeVar

from django.db.models import Prefetch
from pydantic import BaseModel

from hark.accounts.actor import Actor, Right
from hark.database import snapshot
from hark.exports import archive_lines as lines
from hark.formats.record_lines import COMMON_FIELDS, SCHEMA_VERSION, source_status
from hark.projects.access import require
from hark.projects.models import Project
from hark.records import areas, visibility
from hark.records.evidence import told_content
from hark.records.models import Applicability, Change, Citation, Record, Revision
from hark.records.policy import Acceptance
from hark.records.present import label
from hark.records.queries import within_reach
from hark.repos.models import Commit
from hark.work.models import Ending, Session

_AT_A_TIME = 100
Part = TypeVar("Part", bound=BaseModel)


def write_archive(actor: Actor, project: Project, file: IO[bytes]) -> None:
    require(actor, Right.READ, project)
    with snapshot():
        for line in _lines(actor, project):
            versioned = {"schemaVersion": SCHEMA_VERSION, **line}
            file.write(json.dumps(versioned, default=str).encode() + b"\n")


def _lines(actor: Actor, project: Project) -> Iterator[dict[str, Any]]:
    scope = "personal" if project.is_personal else "workspace"
    yield _dumped(
        _made(
            lines.ProjectLine,
            project,
            id=str(project.pk),
            scope=scope,
            merged_areas=areas.merges(project),
        )
    )
    revisions = Revision.objects.order_by("number").select_related(
        "author", "decided_by", "supersedes", "original"
    )
    records = (
        project.records.filter(within_reach(actor))
        .select_related("superseded_by", "statement", "tied_to")
        .prefetch_related(
            Prefetch("revisions", revisions),
            visibility.citations("revisions__citations"),
            Prefetch("changes", Change.objects.order_by("position")),
        )
        .order_by("created_position")
    )
    end = lines.EndLine(records=0, sessions=0)
    for record in records.iterator(_AT_A_TIME):
        end.records += 1
        yield _record(record, scope)
    sessions = project.sessions.select_related("user", "handoff").order_by("started_at", "pk")
    for session in sessions.prefetch_related("activity", "receipts").iterator(_AT_A_TIME):
        end.sessions += 1
        yield _dumped(_session(session))
    yield _dumped(end)


def _record(record: Record, scope: str) -> dict[str, Any]:
    """The common fields and the text come first, so that the line can be read alone."""
    revisions = {revision.pk: revision for revision in record.revisions.all()}
    numbers = {pk: revision.number for pk, revision in revisions.items()}
    shown, statement = revisions[record.revision_id], getattr(record, "statement", None)
    content = told_content(shown)
    whole = _made(
        lines.RecordLine,
        record,
        shown=shown.number,
        pending=record.pending_id and numbers[record.pending_id],
        superseded_by=record.superseded_by and record.superseded_by.ref,
        stated_in=statement
        and {"path": statement.path, "revision": numbers[statement.revision_id]},
        revisions=[_revision(each, numbers) for each in revisions.values()],
        changes=[
            _made(lines.ChangePart, each, superseded_by=each.superseded_by or None)
            for each in record.changes.all()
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


def _revision(revision: Revision, numbers: dict[Any, int]) -> lines.RevisionPart:
    original = getattr(revision, "original", None)
    is_judged = revision.state in (Acceptance.ACCEPTED, Acceptance.REJECTED)
    return _made(
        lines.RevisionPart,
        revision,
        base=numbers.get(revision.base_id),
        supersedes=revision.supersedes and revision.supersedes.ref,
        original=original and _made(lines.OriginalPart, original),
        found=[_evidence(citation) for citation in revision.citations.all()],
        author=revision.author_name,
        session=revision.session_id and str(revision.session_id),
        decided_by=revision.first_decided_by or str(revision.decided_by) if is_judged else None,
        fingerprint=revision.fingerprint if revision.record.is_erased else None,
    )


def _evidence(citation: Citation) -> lines.EvidencePart | None:
    source, tag = citation.source, citation.tag
    if isinstance(source, Commit):
        return _made(lines.EvidencePart, source, kind="commit", key=source.sha, url="", tag=tag)
    return _made(lines.EvidencePart, source, tag=tag) if source else None


def _session(session: Session) -> lines.SessionLine:
    receipts = list(session.receipts.all())
    ids = sorted({pk for receipt in receipts for pk in receipt.revisions})
    served = Revision.objects.select_related("record").only(
        "number", "record__kind", "record__number", "record__is_personal"
    )
    names = {
        str(pk): f"{each.record.ref}/{each.number}" for pk, each in served.in_bulk(ids).items()
    }
    return _made(
        lines.SessionLine,
        session,
        id=str(session.pk),
        user=session.user_name,
        ending=None if session.ending in ("", Ending.STOPPED) else session.ending,
        handoff=session.handoff and session.handoff.ref,
        activity=[_made(lines.ActivityPart, each) for each in session.activity.all()],
        receipts=[
            _made(
                lines.ReceiptPart,
                each,
                revisions=[names[pk] for pk in each.revisions if pk in names],
            )
            for each in receipts
        ],
    )


def _made(shape: type[Part], row: object, **given: object) -> Part:
    """Fill a line's fields from a row's attributes of the same names, unless they are given."""
    names = shape.model_fields.keys() - given.keys() - {"type"}
    return shape.model_validate({name: getattr(row, name) for name in names} | given)


def _dumped(line: lines.Line) -> dict[str, Any]:
    return {"type": line.type, **line.model_dump(mode="json", exclude_defaults=True)}
