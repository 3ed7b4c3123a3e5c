"""Turn a commit's staged items into proposals. None takes the place of a person's or an agent's."""

from dataclasses import replace

from hark.server.accounts.actor import Right
from hark.server.core.jobs.steps import run_in_steps
from hark.server.core.ledger.gate import Gate
from hark.server.projects.access import access_to
from hark.server.records.models import Record, Revision, Statement
from hark.server.records.writing import transitions
from hark.server.records.writing.edits import inheriting, retirement
from hark.server.records.writing.request import Origin, ValidatedWrite, validate_write
from hark.server.records.writing.saving import note_source_changed
from hark.server.records.writing.writer import Writer
from hark.server.transfer.imports import doubts, linking, writing
from hark.server.transfer.imports.models import ENDED, Batch, Item


def write_batch(batch: Batch) -> None:
    linking.link(batch)
    run_in_steps(lambda: _write_next_removal(batch))
    run_in_steps(lambda: writing.write_next_items(batch, write=_write))
    doubts.mark(batch)
    Batch.objects.filter(pk=batch.pk).update(state=Batch.State.READY)


def _write(writer: Writer, item: Item, validated: ValidatedWrite, record: Record | None) -> None:
    if record:
        _write_version(writer, item, validated, record)
        return
    twin = writing.saying_the_same(writer.project, item, validated.request, only_newest=True)
    if twin and not item.is_answered:
        item.revision, item.outcome = twin, Item.Outcome.UNCHANGED
    else:
        writing.write_unknown(writer, item, validated)


def _write_version(writer: Writer, item: Item, validated: ValidatedWrite, record: Record) -> None:
    """Propose the new text, hold it back, or withdraw what a revert has undone."""
    _drop_what_waits(writer.gate, item, record)
    pending = _replaceable_proposal(writer.gate, record)
    standing = doubts.standing_import(record)
    same = [revision for revision in (standing, pending) if _says_the_same(revision, validated)]
    if same:
        if pending and pending not in same:
            transitions.take_back(writer.gate, pending)
        item.revision, item.outcome = same[0], Item.Outcome.UNCHANGED
        return
    _keep_leaving_it_to_its_file(record)
    if record.pending and not pending:
        _hold(writer.gate, item, record)
        return
    last = record.revisions.exclude(original=None).latest("number")
    request = writing.as_revision(replace(validated.request, revises=record), record, last)
    request = replace(request, base_revision=pending.number if pending else None)
    old = None if record.was_approved else writing.predecessor(item, writer.project, request.kind)
    if old:
        request = replace(request, content=inheriting(old, request.content), supersedes=old)
    writing.store(writer, item, replace(validated, request=request))
    assert item.revision is not None
    if item.revision.lost_checks:
        writing.doubt(item, "it would weaken a check")
    elif not _was_ended_by_its_source(record):
        writing.doubt(item, doubts.what_it_undoes(record, last, item.revision.content))


def _write_next_removal(batch: Batch) -> bool:
    item = batch.items.filter(outcome=Item.Outcome.GONE).first()
    if item is None or item.updates_id is None:
        return False
    access = replace(access_to(batch.actor, batch.project), repo=batch.repo)
    with access.gate(Right.PROPOSE) as gate:
        record = access.project.records.get(pk=item.updates_id)
        _drop_what_waits(gate, item, record)
        pending = _replaceable_proposal(gate, record)
        item.outcome = Item.Outcome.UNCHANGED
        if not record.is_in_force:
            if pending and record.was_approved:
                transitions.take_back(gate, pending)
            elif pending:
                transitions.withdraw(gate, record)
            Statement.objects.filter(record=record).delete()
        elif record.pending and not pending:
            _keep_leaving_it_to_its_file(record)
            _hold(gate, item, record)
        else:
            _propose_retirement(Writer(gate, access, Origin(commit=batch.commit)), item, record)
        item.save()
    return True


def _propose_retirement(writer: Writer, item: Item, record: Record) -> None:
    _keep_leaving_it_to_its_file(record)
    [why] = item.notes
    base = (record.pending or record.revision).number
    request = retirement(record, base_revision=base, reason=f"{why[0].upper()}{why[1:]}.")
    if record.revision.checks:
        writing.doubt(item, "it would end a check")
    elif _was_edited_in_hark(record):
        writing.doubt(item, "it would retire what was written in Hark")
    item.revision = writer.write(validate_write(writer.access, request)).revision
    item.outcome = Item.Outcome.REMOVED
    Statement.objects.filter(record=record).update(revision=item.revision)


def _replaceable_proposal(gate: Gate, record: Record) -> Revision | None:
    """Return the pending revision if it only repeats a file, so that a newer commit replaces it."""
    pending = record.pending
    if pending and pending.follows_its_file:
        writing.withdraw_if_stale(gate, record)
        return record.pending
    return None


def _says_the_same(revision: Revision | None, validated: ValidatedWrite) -> bool:
    request = validated.request
    if not (revision and revision.is_imported and request.imported):
        return False
    is_same_text = revision.original.fingerprint == request.imported.original.fingerprint
    place = (request.content.source, request.content.title)
    return is_same_text and (revision.source, revision.title) == place


def _was_ended_by_its_source(record: Record) -> bool:
    """Say whether it left force, or never entered it, by its file and not by a person's choice."""
    judged = record.revisions.exclude(decided_by=None).order_by("-number").first()
    if record.is_in_force or judged is None:
        return False
    is_history = judged.import_items.filter(source_status__in=ENDED).exists()
    return is_history or bool(judged.retires and judged.source_commit)


def _was_edited_in_hark(record: Record) -> bool:
    standing = doubts.standing_import(record)
    return bool(standing and doubts.replaced_fields(record, standing, standing.content))


def _keep_leaving_it_to_its_file(record: Record) -> None:
    """A convention that agents were not told must not be told just because its file dropped it."""
    statement = Statement.objects.filter(record=record)
    statement.update(was_left_to_it=statement.holding().exists())


def _hold(gate: Gate, item: Item, record: Record) -> None:
    item.outcome = Item.Outcome.HELD
    note_source_changed(gate, record, has_changed=True)


def _drop_what_waits(gate: Gate, item: Item, record: Record) -> None:
    """Drop an older commit's change that is still held back, since this one is newer."""
    held = Item.objects.filter(updates=record, outcome=Item.Outcome.HELD).exclude(pk=item.pk)
    if held.delete()[0]:
        note_source_changed(gate, record, has_changed=False)
