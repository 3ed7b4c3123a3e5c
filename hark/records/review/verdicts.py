"""What only a person does: accept, reject, edit, retire and pin."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hark.accounts.actor import Actor, Right
from hark.base import limits
from hark.base.errors import Conflict, Invalid
from hark.checks.definition import Check
from hark.ledger.gate import Gate
from hark.projects.access import Access, access_to
from hark.projects.models import Project
from hark.records.fields import Content
from hark.records.kinds import BRIEFED_RULES, KINDS, KindClass
from hark.records.models import Record, Revision, Verdict
from hark.records.policy import Acceptance
from hark.records.reading.evidence import findings_of
from hark.records.reading.steps import finished_steps
from hark.records.review import authors
from hark.records.review.conflicts import check_all_were_shown
from hark.records.writing import transitions
from hark.records.writing.edits import inheriting, retirement, with_scope_of
from hark.records.writing.request import Origin, ValidatedWrite, WriteRequest, validate_write
from hark.records.writing.result import WriteResult
from hark.records.writing.writer import Writer, write_record
from hark.text.plain import items


class SeenRevision(NamedTuple):
    """A record, and the revision of it that a person was shown."""

    record: Record
    revision: int


class Card(NamedTuple):
    """What a page showed beside a revision, which can change while the revision does not."""

    has_request: bool = False  # for changes
    beside: Collection[str] | None = None  # refs of rules; None if it would show none


def accept(
    actor: Actor,
    record: Record,
    *,
    revision: int,
    next_steps: Collection[int] = (),
    replacing: SeenRevision | None = None,
    card: Card | None = None,
) -> Record:
    """Accept the revision that the person saw.

    Of a handoff's next steps, those at the positions in `next_steps` go on the plan. With
    `replacing`, a rule supersedes that one; any other text becomes a new rule that does.
    """
    access = access_to(actor, record.project)
    with access.gate(Right.REVIEW) as gate:
        seen = _acceptable(record, revision, card)
        old = _replaceable(seen, replacing) if replacing else None
        position = gate.next_position
        transitions.approve(
            gate,
            seen,
            Acceptance.ACCEPTED,
            by=actor.user,
            keep_pending=True,
            replacing=old if record.spec.is_rule else None,
        )
        gate.cause = position
        if old:
            _take_over_from(gate, access, old, seen)
        ticked = [step for at, step in enumerate(items(seen.whats_next)) if at in next_steps]
        _plan(gate, access, record, ticked)
    return seen.record


def _take_over_from(gate: Gate, access: Access, old: Record, seen: Revision) -> None:
    """What takes a rule's place has its scope and checks, unless it brings its own."""
    record = seen.record
    if not record.spec.is_rule:
        content = Content(
            title=seen.title, rationale=seen.rationale or seen.body, source=record.ref
        )
        successor = WriteRequest(
            kind=KINDS["decision"], content=inheriting(old, content), supersedes=old
        )
        write_as_verdict(gate, access, successor)
        return
    content = (inheriting if record.kind in BRIEFED_RULES else with_scope_of)(old, seen.content)
    if content != seen.content:
        request = WriteRequest(
            kind=record.spec,
            content=content,
            revises=record,
            base_revision=seen.number,
            change_note=f"It takes over what {old.ref} covered.",
        )
        Writer(gate, access, Origin()).write(ValidatedWrite(request, findings_of(seen), []))


def _plan(gate: Gate, access: Access, handoff: Record, steps: Sequence[str]) -> None:
    finished = finished_steps(handoff.project, list(steps)) if steps else set()
    for step in steps:
        if step not in finished:
            content = Content(body=step, source=handoff.ref)
            request = WriteRequest(kind=KINDS["next_up"], content=content, untitled=True)
            write_as_verdict(gate, access, request)


def accept_report(actor: Actor, record: Record, *, revision: int) -> Record:
    """For bulk acceptance, which no rule and no change to the plan may have."""
    is_a_report = record.revisions.filter(number=revision, finishes=True).exists()
    if record.spec.kind_class is not KindClass.REPORT and not is_a_report:
        raise Invalid(f"{record.ref} is not a report, so it needs a verdict of its own.")
    return accept(actor, record, revision=revision, card=Card())


def amend(
    actor: Actor,
    record: Record,
    content: Content,
    *,
    revision: int,
    steps: Sequence[str] = (),
    card: Card | None = None,
) -> WriteResult:
    """Edit and accept. Like any verdict, it is refused if someone else's came first."""
    access = access_to(actor, record.project)
    limits.check_list("steps", list(steps))
    request = WriteRequest(
        kind=record.spec, content=content, revises=record, base_revision=revision
    )
    validated = validate_write(access, request)
    with access.gate(Right.REVIEW) as gate:
        seen = _acceptable(record, revision, card)
        position = gate.next_position
        written = Writer(gate, access, Origin()).write(validated)
        if not written.is_repeat:
            authors.tell_of_an_edit(actor, position, seen, written.revision)
            gate.cause = position
        _plan(gate, access, record, steps)
    return written


def amend_text(
    actor: Actor, record: Record, *, revision: int, card: Card | None = None, **texts: Any
) -> WriteResult:
    """Edit some fields of a proposal, keep the others, and accept it."""
    seen = record.revisions.filter(number=revision).first() or record.revision
    written = amend(actor, record, replace(seen.content, **texts), revision=revision, card=card)
    if written.is_repeat:
        raise Conflict(f"{record.ref} already says that, so reject the proposal instead.")
    return written


def edit(
    actor: Actor,
    record: Record,
    content: Content,
    *,
    revision: int | None,
    of_proposal: bool,
    steps: Sequence[str] = (),
) -> WriteResult:
    """Write a new revision. A reviewer's edit of a proposal is also their verdict on it."""
    access = access_to(actor, record.project)
    if of_proposal and revision and Right.REVIEW in access.rights:
        return amend(actor, record, content, revision=revision, steps=steps)
    request = WriteRequest(
        kind=record.spec, content=content, revises=record, base_revision=revision
    )
    return write_record(access, request)


def edit_check(
    actor: Actor,
    record: Record,
    check: Check | None,
    *,
    at: int | None,
    revision: int,
    of_proposal: bool,
) -> WriteResult:
    """Add a check to the revision that the person saw, or replace or remove the one `at`."""
    seen = record.revisions.filter(number=revision).first() or record.revision
    checks = list(seen.checks)
    place = slice(len(checks), None) if at is None else slice(at, at + 1)
    checks[place] = [check] if check else []
    content = replace(seen.content, checks=checks)
    return edit(actor, record, content, revision=revision, of_proposal=of_proposal)


def retire(actor: Actor, record: Record, *, revision: int, reason: str) -> WriteResult:
    """A reviewer retires the record at once; a member proposes to."""
    request = retirement(record, base_revision=revision, reason=reason)
    return write_record(access_to(actor, record.project), request)


def reject(
    actor: Actor, record: Record, *, revision: int, reason: str, card: Card | None = None
) -> Record:
    """Reject a proposal, or take back what took effect unreviewed. Agents are told the reason."""
    limits.check_text("reason", reason)
    reason = reason.strip()
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        seen = open_to_verdict(record, revision, card)
        if reason or not seen.is_curation:
            authors.tell(actor, gate.next_position, Verdict.Kind.REJECTED, seen, reason)
        transitions.reject(gate, seen, by=actor.user, reason=reason)
    return seen.record


def _replaceable(successor: Revision, seen: SeenRevision) -> Record:
    old = Record.objects.get(pk=seen.record.pk)
    if (
        not old.spec.is_rule
        or successor.retires
        or old.project_id != successor.project_id
        or old.pk in (successor.record_id, successor.supersedes_id)
    ):
        raise Invalid(f"{successor.record.ref} cannot supersede {old.ref}.")
    if not old.is_in_force or old.revision.number != seen.revision:
        raise Conflict(f"{old.ref} has changed since revision {seen.revision}. Look at it again.")
    return old


def write_as_verdict(gate: Gate, access: Access, request: WriteRequest) -> WriteResult:
    return Writer(gate, access, Origin()).write(validate_write(access, request))


def set_pinned(actor: Actor, record: Record, *, pinned: bool) -> None:
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        record = record.project.records.get(pk=record.pk)
        if not (record.spec.is_rule and record.is_in_force):
            raise Invalid("Only a rule in force can be pinned.")
        if record.pinned != pinned:
            transitions.pin(gate, record, pinned=pinned)


def check_not_stale(revision: Revision) -> None:
    record = revision.record
    if revision.pk == record.pending_id and record.pending_is_stale:
        raise Conflict(
            f"The text of {record.ref} has changed since revision {revision.number} was proposed. "
            "Reject the proposal, and edit the record if some of it should stay."
        )


def is_open_to_verdict(revision: Revision) -> bool:
    record = revision.record
    took_effect_unreviewed = revision.pk == record.revision_id and not revision.decided_by_id
    is_pending = revision.pk == record.pending_id and not record.superseded_by_id
    return is_pending or (record.is_in_force and took_effect_unreviewed)


def _acceptable(record: Record, number: int, card: Card | None) -> Revision:
    revision = open_to_verdict(record, number, card)
    check_not_stale(revision)
    if card and card.beside is not None:
        check_all_were_shown(revision, card.beside)
    return revision


def open_to_verdict(record: Record, number: int, card: Card | None) -> Revision:
    record = record.project.records.get(pk=record.pk)  # as it is now that the gate is held
    revision = record.revisions.filter(number=number).first()
    if revision is None:
        raise Conflict(f"{record.ref} has no revision {number}.")
    if revision.decided_by:
        raise Conflict(
            f"{revision.decided_by} has already {revision.state} revision {number} of {record.ref}."
        )
    if not is_open_to_verdict(revision):
        raise Conflict(f"{record.ref} has changed since revision {number}. Look at it again.")
    if card and revision.requested_changes and not card.has_request:
        raise Conflict(f"A reviewer has meanwhile asked for changes to {record.ref}.")
    return revision


def tie(actor: Actor, record: Record, *, to: Project | None) -> None:
    if not record.is_personal:
        raise Invalid("Only a personal record can be tied to a project.")
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        record = record.project.records.get(pk=record.pk)
        rivals = record.project.records.filter(key=record.key, tied_to=to).exclude(key="")
        if rival := rivals.exclude(pk=record.pk).first():
            raise Conflict(f"{rival.ref} has the same key there.")
        transitions.tie(gate, record, to=to)
