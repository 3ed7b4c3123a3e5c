"""What only a person does: accept, reject and pin."""

from collections.abc import Collection

from hark import limits
from hark.accounts.actor import Actor, Right
from hark.errors import Conflict, Invalid
from hark.projects.access import changing
from hark.records import transitions
from hark.records.content import Content
from hark.records.kinds import KINDS
from hark.records.models import Record, Revision
from hark.records.policy import Acceptance
from hark.records.proposal import Origin, Proposal, prepare
from hark.records.propose import Writer
from hark.text.plain import items


def accept(
    actor: Actor, record: Record, *, revision: int, next_steps: Collection[int] = ()
) -> Record:
    """Accept the revision that the person saw.

    Of a handoff's next steps, those at the positions in `next_steps` go on the plan.
    """
    with changing(actor, Right.REVIEW, record.project) as gate:
        seen = _open_to_verdict(record, revision)
        check_not_stale(seen)
        transitions.approve(gate, seen, Acceptance.ACCEPTED, by=actor.user, keep_pending=True)
        for position, step in enumerate(items(seen.whats_next)):
            if position in next_steps:
                content = Content(body=step, source=record.ref)
                proposal = Proposal(kind=KINDS["next_up"], content=content, untitled=True)
                writer = Writer(gate, actor, record.project, Origin())
                writer.write(prepare(actor, record.project, proposal))
    return seen.record


def reject(actor: Actor, record: Record, *, revision: int, reason: str) -> Record:
    """Reject a proposal, or take back what took effect unreviewed. Agents are told the reason."""
    limits.check_text("reason", reason)
    with changing(actor, Right.REVIEW, record.project) as gate:
        seen = _open_to_verdict(record, revision)
        transitions.reject(gate, seen, by=actor.user, reason=reason.strip())
    return seen.record


def set_pinned(actor: Actor, record: Record, *, pinned: bool) -> None:
    with changing(actor, Right.REVIEW, record.project) as gate:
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


def _open_to_verdict(record: Record, number: int) -> Revision:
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
    return revision
