"""Write a whole project as JSON Lines: every record, revision, verdict and session."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from itertools import chain
from typing import IO, Any, TypeVar
from uuid import UUID

from django.db.models import F, Model, QuerySet, prefetch_related_objects
from pydantic import BaseModel

from hark.common.digests import digest
from hark.common.formats.record_lines import COMMON_FIELDS, SCHEMA_VERSION, source_status
from hark.server.accounts.actor import Right
from hark.server.accounts.models import User
from hark.server.core.database import batched, snapshot
from hark.server.core.fast import in_chunks, iterate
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
from hark.server.transfer.archives import lines
from hark.server.work.models import Activity, Ending, Moment, Receipt, Saying, Session, Told

_BATCH_SIZE = 400

Line = dict[str, Any]
Row = TypeVar("Row", bound=Model)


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
    yield _project(access)

    end = lines.EndLine(records=0, sessions=0)
    name_of_user = cache(lambda pk: str(User.objects.get(pk=pk)))
    records = project.records.reachable_by(access.actor).order_by("created_position")
    for chunk in in_chunks(records, _BATCH_SIZE):
        end.records += len(chunk)
        yield from map(_RecordBatch(project, chunk, name_of_user).line, chunk)

    sessions = Session.objects.filter(project=project).select_related("user", "handoff")
    for batch in in_chunks(sessions.order_by("started_at", "pk"), _BATCH_SIZE):
        end.sessions += len(batch)
        yield from _sessions(batch)
    yield end.model_dump()


def _project(access: Access) -> Line:
    project = access.project
    exceptions = project.exceptions.filter(is_lifted=False).order_by("at")
    return {"type": "project"} | _dump(
        lines.ProjectLine,
        project,
        id=str(project.pk),
        scope=_scope(project),
        merged_areas=areas.merges(project),
        repos=[_dump(lines.RepositoryPart, repo) for repo in repos_of(project) if repo.name],
        workspace_rules=[_workspace_rule(rule) for rule in list_workspace_rules(access) or ()],
        excepted_from=[
            _dump(lines.ExceptionPart, exception, **_workspace_rule(exception.rule))
            for exception in exceptions
        ],
    )


def _scope(project: Project) -> str:
    return "personal" if project.is_personal else "workspace"


def _workspace_rule(rule: Record) -> Line:
    return {"rule": rule.ref, "title_digest": digest(rule.revision.title)}


def _grouped(rows: QuerySet[Row], key: str) -> dict[object, list[Row]]:
    """Group rows by a column. `prefetch_related` would take longer than the rest of an export."""
    groups = defaultdict(list)
    for row in iterate(rows):
        groups[getattr(row, key)].append(row)
    return groups


class _RecordBatch:
    """A batch reads at once all that some consecutive records refer to, and makes their lines."""

    def __init__(
        self, project: Project, records: list[Record], name_of_user: Callable[[Any], str]
    ) -> None:
        self.project = project
        self.name_of_user = name_of_user
        positions = (records[0].created_position, records[-1].created_position)
        span = project.records.filter(created_position__range=positions)

        revisions = Revision.objects.filter(record__in=span).order_by("number")
        self.revisions = _grouped(revisions, "record_id")
        changes = Change.objects.filter(record__in=span).order_by("position")
        self.changes = _grouped(changes, "record_id")
        originals = iterate(Original.objects.filter(revision__record__in=span))
        self.originals = {original.revision_id: original for original in originals}
        statements = iterate(Statement.objects.filter(record__in=span))
        self.statements = {statement.record_id: statement for statement in statements}

        rows = list(chain.from_iterable(self.revisions.values()))
        # Few rows have any of these, and prefetching is slow even where it finds nothing.
        citations = prefetch_citations("citations")
        prefetch_related_objects([row for row in rows if row.evidence], citations)
        prefetch_related_objects([row for row in rows if row.watch_out_for], "closures")
        prefetch_related_objects([row for row in rows if row.supersedes_id], "supersedes")
        prefetch_related_objects([row for row in records if row.superseded_by_id], "superseded_by")

    def line(self, record: Record) -> Line:
        """Put the common fields and the text first, so that the line can be read alone."""
        revisions = self.revisions[record.id]
        numbers = {revision.id: revision.number for revision in revisions}
        shown = next(revision for revision in revisions if revision.id == record.revision_id)
        stated_in = None
        if statement := self.statements.get(record.id):
            number = numbers[statement.revision_id]
            stated_in = _dump(lines.StatementPart, statement, revision=number)
        history = _dump(
            lines.RecordLine,
            record,
            shown=shown.number,
            pending=record.pending_id and numbers[record.pending_id],
            superseded_by=record.superseded_by and record.superseded_by.ref,
            stated_in=stated_in,
            revisions=[self._revision(record, revision, numbers) for revision in revisions],
            changes=[
                _dump(lines.ChangePart, change, superseded_by=change.superseded_by or None)
                for change in self.changes[record.id]
            ],
        )
        return self._common_fields(record, shown) | history

    def _common_fields(self, record: Record, shown: Revision) -> Line:
        content = visible_content(shown)
        project = record.tied_to if record.is_personal else self.project
        reviewed_at = shown.decided_at if shown.decided_by_id else None
        common: Line = {
            "type": "record",
            "id": _stable_id(record),
            "scope": _scope(self.project),
            "project": project and project.code,
            "owner": content.owner or self._author(shown),
            "kind": record.kind,
            "body": content.body or content.title,
            "source": content.source,
            "reviewedAt": reviewed_at and reviewed_at.isoformat(),
            "status": _status(record),
            "label": label(record),
        }
        if record.tied_to_id:
            common["only_here"] = True
        if record.superseded_by:
            common["superseded_by_id"] = _stable_id(record.superseded_by)
        return common | content.given() | _as_imported(self.originals.get(shown.id), common)

    def _revision(self, record: Record, revision: Revision, numbers: dict[Any, int]) -> Line:
        original = self.originals.get(revision.id)
        citations = revision.citations.all() if revision.evidence else ()
        closures = revision.closures.all() if revision.watch_out_for else ()
        decided_by = None
        if revision.state in (Acceptance.ACCEPTED, Acceptance.REJECTED):
            decided_by = revision.first_decided_by or self.name_of_user(revision.decided_by_id)
        return _dump(
            lines.RevisionPart,
            revision,
            base=numbers.get(revision.base_id),
            supersedes=revision.supersedes_id and revision.supersedes and revision.supersedes.ref,
            content=revision.content.given(),
            original=original and _dump(lines.OriginalPart, original),
            closures=[_dump(lines.ClosurePart, closure) for closure in closures],
            found=[_evidence(self.project, citation) for citation in citations],
            author=self._author(revision),
            session=revision.session_id and str(revision.session_id),
            decided_by=decided_by,
            fingerprint=revision.fingerprint if record.is_erased else None,
        )

    def _author(self, revision: Revision) -> str:
        return revision.first_author or self.name_of_user(revision.author_id)


def _stable_id(record: Record) -> str:
    return record.key if record.key and not record.is_erased else str(record.pk)


def _status(record: Record) -> str:
    if record.applicability != Applicability.CURRENT:
        return record.applicability
    return "active" if record.was_approved else record.acceptance


def _as_imported(original: Original | None, ours: Line) -> Line:
    """Return the fields that an imported record came with, less a status that has changed."""
    if not (original and original.form == "record" and original.text):
        return {}
    theirs = json.loads(original.text)
    kept = {name: theirs[name] for name in COMMON_FIELDS if name in theirs}
    if source_status(kept.get("status")) != source_status(ours["status"]):
        kept.pop("status", None)
    return kept


def _evidence(project: Project, citation: Citation) -> Line | None:
    source = citation.source
    if source is None:
        return None
    keys = {repo.id: repo.key for repo in repos_of(project)}
    facts = {"tag": citation.tag, "repo": keys.get(source.repository_id, "")}
    if isinstance(source, Commit):
        facts |= {"kind": "commit", "key": source.sha, "url": ""}
    return _dump(lines.EvidencePart, source, **facts)


def _sessions(sessions: list[Session]) -> Iterator[Line]:
    activity = _grouped(Activity.objects.filter(session__in=sessions), "session_id")
    shared = Receipt.objects.filter(session__in=sessions, is_private=False)
    receipts = _grouped(shared, "session_id")
    told = _grouped(Told.objects.filter(receipt__in=shared), "receipt_id")
    names = _revision_names({row.revision_id for rows in told.values() for row in rows})
    said = Saying.objects.filter(session__in=sessions, revision__project=F("project"))
    sayings = _grouped(said.select_related("revision__record", "repeat_of"), "session_id")
    for session in sessions:
        yield {"type": "session"} | _dump(
            lines.SessionLine,
            session,
            id=str(session.pk),
            user=session.user_name,
            ending=None if session.ending in ("", Ending.STOPPED) else session.ending,
            handoff=session.handoff and session.handoff.ref,
            activity=[_dump(lines.ActivityPart, row) for row in activity[session.pk]],
            receipts=[_receipt(row, told[row.pk], names) for row in receipts[session.pk]],
            sayings=[_saying(saying) for saying in sayings[session.pk]],
        )


def _saying(saying: Saying) -> Line:
    revision = f"{saying.revision.record.ref}/{saying.revision.number}"
    repeat_of = saying.repeat_of and saying.repeat_of.ref
    return _dump(lines.SayingPart, saying, revision=revision, repeat_of=repeat_of)


def _receipt(receipt: Receipt, told: list[Told], names: dict[UUID, str]) -> Line:
    revisions = []
    listed = []
    for_the_task = []
    notices = []
    for row in told:
        if not (name := names.get(row.revision_id)):
            continue
        if row.what in (Told.What.RULE, Told.What.TEXT):
            revisions.append(name)
            if not row.in_full:
                listed.append(name)
            if row.moment == Moment.TASK:
                for_the_task.append(name)
        else:
            notices.append(f"{name}:{row.what}:{row.number}")
    return _dump(
        lines.ReceiptPart,
        receipt,
        revisions=revisions,
        listed=listed,
        for_the_task=for_the_task,
        notices=notices,
    )


def _revision_names(ids: set[UUID]) -> dict[UUID, str]:
    revisions = Revision.objects.select_related("record").only(
        "number",
        "record__kind",
        "record__number",
        "record__is_personal",
        "record__is_workspace_wide",
    )
    return {
        revision.pk: f"{revision.record.ref}/{revision.number}"
        for batch in batched(ids, 500)
        for revision in iterate(revisions.filter(pk__in=batch))
    }


def _dump(shape: type[BaseModel], row: object, **given: object) -> Line:
    """Fill a line's fields from a row's attributes of the same names, unless they are given.

    Those at their defaults are left out. Only a restore validates, since that is slow.
    """
    return {
        name: value
        for name, default in _defaults(shape)
        if (value := given[name] if name in given else getattr(row, name)) != default
    }


@cache
def _defaults(shape: type[BaseModel]) -> list[tuple[str, object]]:
    return [(name, field.default) for name, field in shape.model_fields.items() if name != "type"]
