"""Turn a batch's staged items into candidates."""

import json
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, time
from itertools import groupby

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from pydantic import TypeAdapter, ValidationError

from hark.common.errors import Conflict, Erased, Invalid, Refusal
from hark.common.formats.documents.parsed import ParsedRecord
from hark.server.accounts.actor import Right
from hark.server.core.fast import update
from hark.server.core.ledger.gate import Gate
from hark.server.projects.access import Access, access_to
from hark.server.projects.actions import open_memory
from hark.server.projects.models import Project
from hark.server.records.fields import FIELDS, Content
from hark.server.records.kinds import KINDS, PERSONAL, Kind
from hark.server.records.models import Applicability, Original, Record, Revision, Unjudged
from hark.server.records.policy import Acceptance
from hark.server.records.writing import transitions
from hark.server.records.writing.edits import inheriting
from hark.server.records.writing.request import (
    Imported,
    Origin,
    ValidatedWrite,
    WriteRequest,
    validate_write,
)
from hark.server.records.writing.writer import Writer
from hark.server.repos.names import shown_name
from hark.server.transfer.imports import doubts, erased_secrets, identity, instruction_files
from hark.server.transfer.imports.identity import fingerprint_of
from hark.server.transfer.imports.models import ENDED, Batch, Item
from hark.server.transfer.imports.receiving import ERASED
from hark.server.transfer.imports.sources import MAX_NAMESAKES
from hark.server.transfer.imports.unknown import unknown_decisions

# Each takes the record that the item is a version of, if it has one, and sets the item's outcome.
Write = Callable[[Writer, Item, ValidatedWrite, Record | None], None]

ITEMS_PER_STEP = 50
_CONTENT = TypeAdapter(Content)


def write_next_items(batch: Batch, *, write: Write | None = None) -> bool:
    """Write the next few items in one transaction. Return False if none was left."""
    waiting = batch.items.filter(outcome=Item.Outcome.WAITING).order_by("rank", "pk")
    first = waiting.only("batch", "is_personal").first()
    if first is None:
        return False
    items = list(waiting.filter(is_personal=first.is_personal)[:ITEMS_PER_STEP])
    actor = batch.actor
    access = access_to(actor, open_memory(actor) if first.is_personal else batch.project)
    if batch.names_its_repo and not first.is_personal:
        access = replace(access, repo=batch.repo)
    try:
        validated = _validated(access, items)
        with access.gate(Right.PROPOSE) as gate:
            writer = Writer(gate, access, Origin(commit=batch.commit))
            rows = waiting.filter(pk__in=[item.pk for item in validated])
            still_waiting = set(rows.values_list("pk", flat=True))
            validated = {item: validated[item] for item in validated if item.pk in still_waiting}
            new = unknown_decisions(access.project, validated)
            for is_new, run in groupby(validated, new.__contains__):
                if is_new:
                    _write_new(writer, {item: (validated[item], new[item]) for item in run})
                else:
                    _write_each(writer, {item: validated[item] for item in run}, write or _write)
    except Refusal as problem:  # its author has lost the right to write, or the project is archived
        for item in items:
            _skip(item, problem)
    return True


def _validated(access: Access, items: list[Item]) -> dict[Item, ValidatedWrite]:
    erased_secrets.take_out(access.project, items)
    validated = {}
    for item in items:
        try:
            validated[item] = validate_write(access, write_request(item))
        except Invalid as problem:
            _skip(item, problem)
    return validated


def _write_new(writer: Writer, writes: dict[Item, tuple[ValidatedWrite, str]]) -> None:
    for item, written in zip(writes, writer.write_new([*writes.values()]), strict=True):
        item.revision = written.revision
        item.outcome = Item.Outcome.NEW
        item.found = None
        update(item, only=["revision_id", "outcome", "found"])


def _write_each(writer: Writer, writes: dict[Item, ValidatedWrite], write: Write) -> None:
    for item, validated in writes.items():
        try:
            with transaction.atomic():
                _write_one(writer, item, validated, write)
        except (Invalid, Conflict) as problem:
            _skip(item, problem)


def _write_one(writer: Writer, item: Item, validated: ValidatedWrite, write: Write) -> None:
    parsed = item.parsed
    record = item.updates
    if parsed.form == "record":
        record = identity.record_with_id(writer.project, validated.request)
    if identity.is_erased(writer.project, parsed) or (record and record.is_erased):
        raise Erased(ERASED)
    write(writer, item, validated, record)
    if item.revision:  # or else it waits for an answer, or for a verdict on another proposal
        key = item.revision.record.key
        if key and key != item.key and parsed.form != "record":
            item.batch.items.filter(successor=item.key).update(successor=key)
            item.key = key
        instruction_files.save_statement(parsed, item.revision, item.batch.repo)
        item.found = None
    # Not its successor, which an earlier item of this step may have corrected
    item.save(update_fields=["outcome", "revision", "namesakes", "key", "found", "doubt", "notes"])


def _write(writer: Writer, item: Item, validated: ValidatedWrite, record: Record | None) -> None:
    """Write a file that someone sent. Where it may update a record, a person is asked first."""
    if record:
        _write_version(writer, item, validated, record)
        return
    request = validated.request
    namesakes = _namesakes(writer.project, item, request)
    if same := saying_the_same(writer.project, item, request, only_newest=bool(namesakes)):
        item.revision, item.outcome = same, Item.Outcome.UNCHANGED
    elif namesakes and not item.is_answered:
        item.namesakes = [str(namesake.pk) for namesake in namesakes]
        item.outcome = Item.Outcome.UNSURE
    else:
        write_unknown(writer, item, validated)


def _write_version(writer: Writer, item: Item, validated: ValidatedWrite, record: Record) -> None:
    parsed = item.parsed
    last = _imports_of(record).first()
    is_same = last and last.fingerprint in identity.fingerprints_of(parsed)
    unchanged = last.revision if last and is_same else identity.exported_revision(record, parsed)
    if unchanged:
        item.revision = unchanged
        item.outcome = Item.Outcome.UNCHANGED
    elif record.superseded_by:
        raise Conflict(f"{record.ref} has been superseded, so its text no longer changes")
    elif record.pending and not record.pending.is_imported:
        raise Conflict(f"an edit of {record.ref} awaits review; settle it, and import again")
    else:
        withdraw_if_stale(writer.gate, record)
        request = replace(validated.request, revises=record)
        if last:
            request = as_revision(request, record, last.revision)
        else:
            request = replace(request, content=as_version_of(record, request.content))
        store(writer, item, replace(validated, request=request))
    if last and item.revision and item.revision.state == Acceptance.PROPOSED:
        doubt(item, doubts.what_it_undoes(record, last.revision, item.revision.content))
    if item.outcome == Item.Outcome.REVISED and not item.doubt and not item.is_answered:
        doubt(item, doubts.whose_file_it_was(item, record))


def withdraw_if_stale(gate: Gate, record: Record) -> None:
    """Withdraw a file's proposal that an edit in Hark has overtaken, as nothing can build on it."""
    if record.pending and record.pending_is_stale:
        transitions.take_back(gate, record.pending)
        record.refresh_from_db()


def write_unknown(writer: Writer, item: Item, validated: ValidatedWrite) -> None:
    """Write the item as a new record, which may supersede a rule in force."""
    request = replace(validated.request, key=identity.free_key(writer.project, validated.request))
    if old := predecessor(item, writer.project, request.kind):
        request = replace(request, content=inheriting(old, request.content), supersedes=old)
        if not item.batch.has_full_paths and item.form != "record":
            doubt(item, f"Hark has only the name of {old.ref}’s file to go by")
    store(writer, item, replace(validated, request=request))


def store(writer: Writer, item: Item, validated: ValidatedWrite) -> None:
    written = writer.write(validated)
    item.revision = written.revision
    item.outcome = Item.Outcome.NEW if written.revision.number == 1 else Item.Outcome.REVISED
    if written.is_repeat:
        item.outcome = Item.Outcome.UNCHANGED


def doubt(item: Item, reason: str) -> None:
    """Given a reason, keep the item from being accepted unread with the others."""
    if reason and item.source_status in ("accepted", "unknown"):
        item.doubt = Item.Doubt.UNDOES
        item.notes = [*item.notes, reason]


def _imports_of(record: Record) -> QuerySet[Original]:
    """Return the documents that the record was imported from, newest first."""
    originals = Original.objects.filter(revision__record=record)
    originals = originals.exclude(revision__state=Unjudged.WITHDRAWN)  # a commit took those back
    return originals.defer("text").order_by("-revision__number")


def _namesakes(project: Project, item: Item, request: WriteRequest) -> list[Record]:
    """Return the records that the item may update: by its file, its key, or its ended decision."""
    if item.form == "record":
        return []
    match = Q(pk__in=item.namesakes) | Q(key=item.key, key__gt="")
    if item.source_status in ENDED:
        match |= Q(pk__in=_with_its_decision(project, item, request).values("record"))
    written_here = item.batch.items.exclude(revision=None).filter(revision__record=OuterRef("pk"))
    records = project.records.filter(match, kind=request.kind.name, tied_to=request.tied_to)
    records = records.filter(superseded_by=None).not_erased()
    records = records.exclude(Exists(item.batch.items.filter(updates=OuterRef("pk"))))
    return list(records.exclude(Exists(written_here)).order_by("number")[:MAX_NAMESAKES])


def _with_its_decision(project: Project, item: Item, request: WriteRequest) -> QuerySet[Revision]:
    fingerprint = request.content.fingerprint("decision", False, None)
    same = project.revisions.filter(fingerprint=fingerprint, original__form="decision")
    return same.filter(Q(repo=item.batch.repo) | Q(record__repos__isnull=True))


def saying_the_same(
    project: Project, item: Item, request: WriteRequest, *, only_newest: bool
) -> Revision | None:
    """Return the revision that came of the same document under another name, and holds here.

    An earlier version does not count where the file may be going back to it.
    """
    fingerprints = identity.fingerprints_of(item.parsed)
    same = Original.objects.filter(fingerprint__in=fingerprints, revision__project=project)
    same = same.filter(revision__record__tied_to=request.tied_to)
    if request.content.scope_repos:
        is_unscoped = Q(revision__record__repos__isnull=True) & ~Q(form="instructions")
        same = same.filter(Q(revision__repo=item.batch.repo) | is_unscoped)
    for original in same.defer("text").order_by("-revision__number")[:MAX_NAMESAKES]:
        if not only_newest or original == _imports_of(original.revision.record).first():
            return original.revision
    if item.form == "decision" and item.source_status in ("accepted", "unknown"):
        in_force = _with_its_decision(project, item, request).filter(
            record__revision=F("pk"), record__applicability=Applicability.CURRENT
        )
        return in_force.first()
    return identity.same_section_elsewhere(project, item)


def as_version_of(record: Record, content: Content) -> Content:
    """Return the content with what a person has added to the record, and a file cannot say."""
    names = ["applies_when", "scope_area", "keywords", "owner", "review_by", "checks"]
    is_scoped_by_its_file = record.kind == "convention" and not record.revision.checks
    names += [] if is_scoped_by_its_file else ["scope_paths"]
    kept = Content(**{name: getattr(record.revision, name) for name in names})
    version = replace(content.over(kept), scope_repos=record.revision.scope_repos)
    # Paths that a person gave stay, unless the file names paths that it never had before.
    revisions = record.revisions.order_by("-number").values_list("scope_paths", "original")
    began_in_a_file = {tuple(paths): bool(original) for paths, original in revisions}
    paths = record.revision.scope_paths
    if began_in_a_file.get(tuple(content.scope_paths)) and not began_in_a_file[tuple(paths)]:
        return replace(version, scope_paths=paths)
    return version


def as_revision(request: WriteRequest, record: Record, last_import: Revision) -> WriteRequest:
    content = as_version_of(record, request.content)
    written = record.revision.content.written_directive
    if written and content.body == last_import.body and not content.written_directive:
        content = replace(content, directive=written)  # the decision itself has not changed
    return replace(
        request,
        content=content,
        base_revision=last_import.number if record.pending_id == last_import.pk else None,
        change_note="Its source has changed.",
    )


def predecessor(item: Item, project: Project, kind: Kind) -> Record | None:
    """Return the rule in force that the item says it supersedes, and will replace if accepted."""
    earlier = item.batch.items.filter(successor=item.key)
    match = Q(pk__in=earlier.values("revision__record")) | Q(pk__in=earlier.values("updates"))
    match |= Q(key__in=earlier.filter(form="record").values("key"), key__gt="")
    for record in project.records.filter(match, kind=kind.name):
        if record.is_in_force and kind.is_rule and item.source_status != "rejected":
            return record
    return None


def write_request(item: Item) -> WriteRequest:
    batch, parsed = item.batch, item.parsed
    kind = KINDS.get(parsed.kind, KINDS["note"])
    if parsed.personal and kind.name not in PERSONAL:
        kind = KINDS["preference" if kind.is_rule else "note"]
    original = Original(form=parsed.form, text=parsed.original, fingerprint=fingerprint_of(parsed))
    dated = datetime.combine(item.date, time(12), UTC) if item.date else None
    content = _content(parsed)
    if _belongs_to_a_repository(batch, parsed, kind) and (
        name := shown_name(batch.project, batch.repo)
    ):
        content = replace(content, scope_repos=content.scope_repos or [name])
    is_tied = parsed.personal == "here" or (parsed.personal and batch.is_limited)
    return WriteRequest(
        kind=kind,
        content=content,
        key=item.key,
        tied_to=batch.project_id if is_tied else None,
        imported=Imported(original=original, source_status=parsed.source_status, dated=dated),
    )


def _belongs_to_a_repository(batch: Batch, parsed: ParsedRecord, kind: Kind) -> bool:
    """Return whether to scope it to the batch's repository. Another store's JSON never is."""
    if parsed.personal or not batch.names_its_repo or kind.name not in FIELDS["scope_repos"].kinds:
        return False
    if parsed.form == "record":
        return identity.is_held_text(parsed)
    return parsed.form in ("instructions", "skill") or not parsed.path.startswith(("/", "~"))


def _content(parsed: ParsedRecord) -> Content:
    if parsed.form != "record":
        given = {name: getattr(parsed, name) for name in FIELDS if hasattr(parsed, name)}
        return Content(**given, source=parsed.path)
    line = json.loads(parsed.original)
    names = [name for name, field in FIELDS.items() if not field.names_records]
    fields = {name: line[name] for name in names if line.get(name) is not None}
    for name in ("source", "owner"):  # some stores describe these with an object
        if not isinstance(fields.get(name, ""), str):
            fields[name] = json.dumps(fields[name], ensure_ascii=False)
    try:
        return _CONTENT.validate_python(fields | {"title": parsed.title, "body": parsed.body})
    except ValidationError as error:
        fault = error.errors()[0]
        raise Invalid(f"{parsed.anchor}: {fault['loc'][0]}: {fault['msg']}") from None


def _skip(item: Item, problem: Refusal) -> None:
    waiting = Item.objects.filter(pk=item.pk, outcome=Item.Outcome.WAITING)
    if isinstance(problem, Erased):
        path = identity.path_of_erased(item.parsed)
        waiting.update(path=path, successor="", superseded_by="", supersedes=[])
    waiting.skip(str(problem).rstrip("."))
