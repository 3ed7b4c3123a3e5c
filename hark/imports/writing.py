"""Turn a batch's staged items into candidates."""

import json
from dataclasses import replace
from datetime import UTC, datetime, time
from itertools import groupby

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from hark.accounts.actor import Right
from hark.base.errors import Conflict, Erased, Invalid, Refusal
from hark.formats.documents.parsed import ParsedRecord
from hark.imports import doubts, instruction_files
from hark.imports.identity import (
    as_it_was_exported,
    fingerprint_of,
    is_alike,
    is_erased,
    is_uploaded_decision,
    known_record,
    own_key,
    path_of_erased,
    same_documents,
    same_section_elsewhere,
)
from hark.imports.models import Batch, Item
from hark.imports.receiving import ERASED
from hark.imports.strangers import strangers
from hark.lib.rows import update
from hark.projects.access import access_to
from hark.projects.actions import open_memory
from hark.projects.models import Project
from hark.records.fields import FIELDS, Content
from hark.records.kinds import KINDS, PERSONAL, Kind
from hark.records.models import Original, Record, Revision
from hark.records.policy import Acceptance
from hark.records.writing.edits import inheriting
from hark.records.writing.request import (
    Imported,
    Origin,
    ValidatedWrite,
    WriteRequest,
    validate_write,
)
from hark.records.writing.writer import Writer
from hark.repos.names import shown_name

AT_A_TIME = 50
_CONTENT = TypeAdapter(Content)


def write_some(batch: Batch) -> bool:
    """Write the next few items in one transaction. False if none was left."""
    waiting = batch.items.filter(outcome=Item.Outcome.WAITING)
    waiting = waiting.order_by("rank", "pk")
    first = waiting.only("batch", "is_personal").first()
    if first is None:
        return False
    items = list(waiting.filter(is_personal=first.is_personal)[:AT_A_TIME])
    actor = batch.actor
    access = access_to(actor, open_memory(actor) if first.is_personal else batch.project)
    access = access if first.is_personal else replace(access, repo=batch.repo)
    validated = {}
    try:
        for item in items:
            try:
                validated[item] = validate_write(access, _write_request(batch, item))
            except Invalid as problem:
                _skip(item, problem)
        with access.gate(Right.PROPOSE) as gate:
            writer = Writer(gate, access, Origin())
            left = set(
                waiting.filter(pk__in=[i.pk for i in validated]).values_list("pk", flat=True)
            )
            validated = {item: each for item, each in validated.items() if item.pk in left}
            new = strangers(access.project, validated)
            for is_new, run in groupby(validated, new.__contains__):
                if is_new:
                    _write_new(writer, {item: (validated[item], new[item]) for item in run})
                else:
                    _write_each(writer, {item: validated[item] for item in run})
    except Refusal as problem:  # its author has lost the right to write, or the project is archived
        for item in items:
            _skip(item, problem)
    return True


def _write_new(writer: Writer, writes: dict[Item, tuple[ValidatedWrite, str]]) -> None:
    for item, written in zip(writes, writer.write_new([*writes.values()]), strict=True):
        item.revision = written.revision
        item.outcome = Item.Outcome.NEW
        item.found = None
        update(item)


def _write_each(writer: Writer, writes: dict[Item, ValidatedWrite]) -> None:
    for item, validated in writes.items():
        try:
            with transaction.atomic():
                _write(writer, item, validated)
        except (Invalid, Conflict) as problem:
            _skip(item, problem)


def _write(writer: Writer, item: Item, validated: ValidatedWrite) -> None:
    project = writer.project
    found = ParsedRecord(**item.found)
    request = validated.request
    if is_erased(project, found, item.batch.repo):
        raise Erased(ERASED)
    if (key := own_key(project, item, request.content)) != item.key:
        item.batch.items.filter(successor=item.key).update(successor=key)
        item.notes = [*item.notes, "another decision came from a file of this name, and stays"]
        item.key = key
        request = replace(request, key=key)
    record = known_record(project, item, found, request)
    if record and record.is_erased:
        raise Erased(ERASED)
    if record:
        originals = Original.objects.filter(revision__record=record).order_by("-revision__number")
    else:  # the same document under another name
        originals = same_documents(project, found).filter(revision__record__tied_to=request.tied_to)
        if request.content.scope_repos:
            originals = originals.filter(revision__repo=item.batch.repo)
    last = originals.defer("text").first()
    unchanged = last.revision if last and last.fingerprint == fingerprint_of(found) else None
    unchanged = unchanged or (None if record else same_section_elsewhere(project, item, found))
    if unchanged := unchanged or (as_it_was_exported(record, found) if record else None):
        item.revision = unchanged
        item.outcome = Item.Outcome.UNCHANGED
    else:
        if record and record.superseded_by:
            raise Conflict(f"{record.ref} has been superseded, so its text no longer changes")
        if record and last:
            request = _as_revision(request, record, last.revision)
        elif record:
            request = replace(request, revises=record)
        elif old := _predecessor(item, project, request.kind):
            request = replace(request, content=inheriting(old, request.content), supersedes=old)
        written = writer.write(replace(validated, request=request))
        item.revision = written.revision
        item.outcome = Item.Outcome.NEW if written.revision.number == 1 else Item.Outcome.REVISED
        if written.is_repeat:
            item.outcome = Item.Outcome.UNCHANGED
    if record and last and item.revision.state == Acceptance.PROPOSED:
        _note_doubt(item, record, last.revision)
    instruction_files.note(found, item.revision, item.batch.repo)
    item.found = None
    item.save()


def _note_doubt(item: Item, record: Record, last_import: Revision) -> None:
    assert item.revision is not None
    new = item.revision.content
    doubt = doubts.what_it_undoes(record, last_import, new)
    is_guessed = is_uploaded_decision(item) or (item.form == "decision" and item.key != record.key)
    if not doubt and is_guessed and not is_alike(last_import.body, new.body):
        doubt = f"it says something else than {record.ref}, and may be another file of that name"
    if doubt and item.source_status in ("accepted", "unknown"):
        item.doubt = Item.Doubt.UNDOES
        item.notes = [*item.notes, doubt]


def _as_revision(request: WriteRequest, record: Record, last_import: Revision) -> WriteRequest:
    """What a person has added since, and the file cannot say, stays."""
    names = [
        "applies_when",
        "scope_area",
        "keywords",
        "owner",
        "review_by",
        "checks",
        "scope_repos",
    ]
    is_scoped_by_its_file = request.kind.name == "convention" and not record.revision.checks
    names += [] if is_scoped_by_its_file else ["scope_paths"]
    kept = Content(**{name: getattr(record.revision, name) for name in names})
    content = request.content.over(kept)
    written = record.revision.content.written_directive
    if written and content.body == last_import.body and not content.written_directive:
        content = replace(content, directive=written)  # the decision itself has not changed
    return replace(
        request,
        content=content,
        revises=record,
        base_revision=last_import.number if record.pending_id == last_import.pk else None,
        change_note="Its source has changed.",
    )


def _predecessor(item: Item, project: Project, kind: Kind) -> Record | None:
    """The rule in force that this says it supersedes. Accepting this will replace it."""
    keys = item.batch.items.filter(successor=item.key).values("key")
    for record in project.records.filter(key__in=keys, kind=kind.name).exclude(key=""):
        if record.is_in_force and kind.is_rule and item.source_status != "rejected":
            return record
    return None


def _write_request(batch: Batch, item: Item) -> WriteRequest:
    found = ParsedRecord(**item.found)
    kind = KINDS.get(found.kind, KINDS["note"])
    if found.personal and kind.name not in PERSONAL:
        kind = KINDS["preference" if kind.is_rule else "note"]
    original = Original(form=found.form, text=found.original, fingerprint=fingerprint_of(found))
    dated = datetime.combine(item.date, time(12), UTC) if item.date else None
    content = _content(found)
    is_about_its_repository = found.form in ("instructions", "skill") and not found.personal
    if is_about_its_repository and (name := shown_name(batch.project, batch.repo)):
        content = replace(content, scope_repos=[name])
    is_tied = found.personal == "here" or (found.personal and batch.is_limited)
    return WriteRequest(
        kind=kind,
        content=content,
        key=item.key,
        tied_to=batch.project_id if is_tied else None,
        imported=Imported(original=original, source_status=found.source_status, dated=dated),
    )


def _content(found: ParsedRecord) -> Content:
    if found.form != "record":
        given = {name: getattr(found, name) for name in FIELDS if hasattr(found, name)}
        return Content(**given, source=found.path)
    line = json.loads(found.original)
    names = [name for name, field in FIELDS.items() if not field.names_records]
    fields = {name: line[name] for name in names if line.get(name) is not None}
    for name in ("source", "owner"):  # some stores describe these with an object
        if not isinstance(fields.get(name, ""), str):
            fields[name] = json.dumps(fields[name], ensure_ascii=False)
    try:
        return _CONTENT.validate_python(fields | {"title": found.title, "body": found.body})
    except ValidationError as error:
        fault = error.errors()[0]
        raise Invalid(f"{found.anchor}: {fault['loc'][0]}: {fault['msg']}") from None


def _skip(item: Item, problem: Refusal) -> None:
    waiting = Item.objects.filter(pk=item.pk, outcome=Item.Outcome.WAITING)
    if isinstance(problem, Erased):
        path = path_of_erased(ParsedRecord(**item.found))
        waiting.update(path=path, successor="", superseded_by="", supersedes=[])
    waiting.update(
        outcome=Item.Outcome.SKIPPED, notes=[str(problem).rstrip(".")], found=None, key=""
    )
