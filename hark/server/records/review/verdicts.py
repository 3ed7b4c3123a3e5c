"""What only a person does: accept, reject, edit, retire and pin."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from hark.common import limits
from hark.common.checks.definition import Check
from hark.common.errors import Conflict, Invalid
from hark.common.text import globs
from hark.common.text.plain import items
from hark.server.accounts.actor import Actor, Right
from hark.server.core.ledger.gate import Gate
from hark.server.projects.access import Access, access_to
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.kinds import BRIEFED_RULES, KINDS, KindClass
from hark.server.records.models import Record, Revision, Verdict
from hark.server.records.models.revision import TICKED
from hark.server.records.reading.evidence import findings_of
from hark.server.records.reading.steps import finished_steps
from hark.server.records.review import authors
from hark.server.records.writing import transitions
from hark.server.records.writing.edits import inheriting, retirement, successor, with_scope_of
from hark.server.records.writing.path_exceptions import with_exception
from hark.server.records.writing.request import Origin, ValidatedWrite, WriteRequest, validate_write
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.shown import (
    Seen,
    Shown,
    check_nothing_was_erased,
    check_shown,
    open_to_verdict,
)
from hark.server.records.writing.writer import Writer


class SeenRevision(NamedTuple):
    """A record, and the revision of it that a person was shown."""

    record: Record
    revision: int


def accept(
    actor: Actor,
    record: Record,
    shown: Shown,
    *,
    next_steps: Collection[int] = (),
    replacing: SeenRevision | None = None,
) -> Record:
    """Accept the revision that the person saw.

    Of a handoff's next steps, those at the positions in `next_steps` go on the plan. With
    `replacing`, a rule supersedes that one; any other text becomes a new rule that does.
    """
    access = access_to(actor, record.project)
    with access.gate(Right.REVIEW) as gate:
        old = _still_in_force(replacing) if replacing else None
        seen, revision = see_proposal(actor, record, shown, ending=[old])
        if old:
            _check_replaceable(old, revision)
        position = gate.next_position
        replaced = old if record.spec.is_rule else None
        transitions.accept(gate, revision, seen, keep_pending=True, replacing=replaced)
        gate.cause = position
        if old:
            _take_over_from(gate, access, old, revision)
        ticked = [step for at, step in enumerate(items(revision.whats_next)) if at in next_steps]
        _plan_steps(gate, access, record, ticked)
    return revision.record


def see_proposal(
    actor: Actor, record: Record, shown: Shown, *, ending: Sequence[Record | None] = ()
) -> tuple[Seen, Revision]:
    """Check, under the gate, that a proposal is as shown and that nobody judged it first."""
    record = record.project.records.get(pk=record.pk)
    seen = check_shown(actor.user, record, replace(shown, awaited_a_verdict=True), ending=ending)
    assert seen.revision is not None
    return seen, seen.revision


def _take_over_from(gate: Gate, access: Access, old: Record, seen: Revision) -> None:
    """Give a rule's successor the rule's scope and checks, unless it brings its own."""
    record = seen.record
    if not record.spec.is_rule:
        content = Content(
            title=seen.title, rationale=seen.rationale or seen.body, source=record.ref
        )
        decision = WriteRequest(
            kind=KINDS["decision"], content=inheriting(old, content), supersedes=old
        )
        write_as_verdict(gate, access, decision)
        return
    take_over = inheriting if record.kind in BRIEFED_RULES else with_scope_of
    content = take_over(old, seen.content)
    if content != seen.content:
        request = WriteRequest(
            kind=record.spec,
            content=content,
            revises=record,
            base_revision=seen.number,
            change_note=f"It takes over what {old.ref} covered.",
        )
        Writer(gate, access, Origin()).write(ValidatedWrite(request, findings_of(seen), []))


def _plan_steps(gate: Gate, access: Access, handoff: Record, steps: Sequence[str]) -> None:
    finished = finished_steps(handoff.project, steps)
    for step in steps:
        if step not in finished:
            content = Content(body=step, source=handoff.ref)
            request = WriteRequest(kind=KINDS["next_up"], content=content, untitled=True)
            write_as_verdict(gate, access, request)


def accept_report(actor: Actor, record: Record, *, revision: int) -> Record:
    """Accept one of many at once, which is refused for a rule or a change to the plan."""
    is_a_report = record.revisions.filter(number=revision, finishes=True).exists()
    if record.spec.kind_class is not KindClass.REPORT and not is_a_report:
        raise Invalid(f"{record.ref} is not a report, so it needs a verdict of its own.")
    return accept(actor, record, Shown(revision))


def amend(
    actor: Actor, record: Record, content: Content, shown: Shown, *, steps: Sequence[str] = ()
) -> WriteResult:
    """Edit a proposal and accept it."""
    access = access_to(actor, record.project)
    limits.check_list("steps", list(steps))
    validated = validate_write(access, _edit_of(record, content, shown))
    with access.gate(Right.REVIEW) as gate:
        seen, proposal = see_proposal(actor, record, shown)
        check_nothing_was_erased(proposal.record, shown)
        position = gate.next_position
        written = Writer(gate, access, Origin()).write(validated, seen)
        if not written.is_repeat:
            authors.tell_of_an_edit(actor, position, proposal, written.revision)
            gate.cause = position
        _plan_steps(gate, access, record, steps)
    return written


def amend_text(actor: Actor, record: Record, shown: Shown, **texts: Any) -> WriteResult:
    """Edit some fields of a proposal, keep the others, and accept it."""
    written = amend(actor, record, replace(_content_shown(record, shown), **texts), shown)
    if written.is_repeat:
        raise Conflict(f"{record.ref} already says that, so reject the proposal instead.")
    return written


def edit(
    actor: Actor, record: Record, content: Content, shown: Shown, *, steps: Sequence[str] = ()
) -> WriteResult:
    """Write a new revision. A reviewer's edit of a proposal is also their verdict on it."""
    if shown.awaited_a_verdict and Right.REVIEW in access_to(actor, record.project).rights:
        return amend(actor, record, content, shown, steps=steps)
    return write_as_shown(actor, record, _edit_of(record, content, shown), shown)


def edit_check(
    actor: Actor, record: Record, check: Check | None, shown: Shown, *, at: int | None
) -> WriteResult:
    """Add a check to the revision that the person saw, or replace or remove the one `at`."""
    content = _content_shown(record, shown)
    checks = list(content.checks)
    place = slice(len(checks), None) if at is None else slice(at, at + 1)
    checks[place] = [check] if check else []
    return edit(actor, record, replace(content, checks=checks), shown)


def except_path(
    actor: Actor, record: Record, shown: Shown, *, path: str, reason: str
) -> WriteResult:
    """Let the checks in force leave out one file or, for a member, propose to."""
    shown = replace(shown, was_in_force=True)
    request = _edit_of(record, _content_shown(record, shown), shown)
    request = with_exception(request, [globs.only(path)] if path else [], why=reason)
    return write_as_shown(actor, record, request, shown)


def supersede(actor: Actor, old: Record, content: Content, shown: Shown) -> WriteResult:
    request = replace(successor(old, content), supersedes_revision=shown.revision)
    return write_as_shown(actor, old, request, shown)


def retire(actor: Actor, record: Record, shown: Shown, *, reason: str) -> WriteResult:
    """Retire the record or, for a member, propose to."""
    request = retirement(record, base_revision=shown.revision, reason=reason)
    return write_as_shown(actor, record, request, shown)


def mark_done(actor: Actor, record: Record, shown: Shown) -> WriteResult:
    request = retirement(record, base_revision=shown.revision, reason=TICKED, finishes=True)
    return write_as_shown(actor, record, request, shown)


def write_as_shown(
    actor: Actor, record: Record, request: WriteRequest, shown: Shown
) -> WriteResult:
    """Write what a person made of the record on their page. A member's write is only proposed."""
    access = access_to(actor, record.project)
    validated = validate_write(access, request)
    with access.gate(Right.PROPOSE) as gate:
        seen = None
        record = record.project.records.get(pk=record.pk)
        check_nothing_was_erased(record, shown)
        if Right.REVIEW in access.rights:
            ending = [record] if request.retires or request.supersedes else []
            seen = check_shown(actor.user, record, shown, ending=ending)
        return Writer(gate, access, Origin()).write(validated, seen)


def _edit_of(record: Record, content: Content, shown: Shown) -> WriteRequest:
    return WriteRequest(
        kind=record.spec, content=content, revises=record, base_revision=shown.revision
    )


def _content_shown(record: Record, shown: Shown) -> Content:
    return (record.revisions.filter(number=shown.revision).first() or record.revision).content


def reject(actor: Actor, record: Record, shown: Shown, *, reason: str) -> Record:
    """Reject a proposal, or take back what took effect unreviewed. Agents are told the reason."""
    limits.check_text("reason", reason)
    reason = reason.strip()
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        revision = open_to_verdict(record, shown)
        if reason or not revision.is_curation:
            authors.tell(actor, gate.next_position, Verdict.Kind.REJECTED, revision, reason)
        transitions.reject(gate, revision, by=actor.user, reason=reason)
    return revision.record


def _still_in_force(seen: SeenRevision) -> Record:
    old = Record.objects.get(pk=seen.record.pk)
    if old.spec.is_rule and not (old.is_in_force and old.revision.number == seen.revision):
        raise Conflict(f"{old.ref} has changed since revision {seen.revision}. Look at it again.")
    return old


def _check_replaceable(old: Record, by: Revision) -> None:
    if (
        not old.spec.is_rule
        or by.retires
        or old.project_id != by.project_id
        or old.pk in (by.record_id, by.supersedes_id)
    ):
        raise Invalid(f"{by.record.ref} cannot supersede {old.ref}.")


def write_as_verdict(gate: Gate, access: Access, request: WriteRequest) -> WriteResult:
    return Writer(gate, access, Origin()).write(validate_write(access, request))


def set_pinned(actor: Actor, record: Record, *, pinned: bool) -> None:
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        record = record.project.records.get(pk=record.pk)
        if not (record.spec.is_rule and record.is_in_force):
            raise Invalid("Only a rule in force can be pinned.")
        if record.pinned != pinned:
            transitions.pin(gate, record, pinned=pinned)


def tie(actor: Actor, record: Record, *, to: Project | None) -> None:
    if not record.is_personal:
        raise Invalid("Only a personal record can be tied to a project.")
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        record = record.project.records.get(pk=record.pk)
        rivals = record.project.records.filter(key=record.key, tied_to=to).exclude(key="")
        if rival := rivals.exclude(pk=record.pk).first():
            raise Conflict(f"{rival.ref} has the same key there.")
        transitions.tie(gate, record, to=to)
