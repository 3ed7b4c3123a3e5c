"""Proposals that start from what a caller names: an entry, a successor, a retirement."""

from dataclasses import dataclass, field, replace

from hark.accounts.actor import Actor
from hark.base import limits
from hark.base.errors import Invalid
from hark.projects.models import Project
from hark.records.fields import Content
from hark.records.kinds import get_kind
from hark.records.models import Record
from hark.records.policy import Acceptance
from hark.records.reading.evidence import told_content
from hark.records.reading.queries import get_record
from hark.records.writing.request import Proposal


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A write as programs send it, with other records named by id, ref or key."""

    kind: str
    content: Content
    key: str = ""
    revises: str = ""
    base_revision: int | None = None
    conflicts_with: list[str] = field(default_factory=list)
    personal: bool | None = None
    only_here: bool = False


def entry_proposal(actor: Actor, project: Project, entry: Entry) -> Proposal:
    """In a revision, the fields that the entry leaves out keep their text."""
    limits.check_list("conflicts_with", entry.conflicts_with)
    record = get_record(actor, project, entry.revises) if entry.revises else None
    content, conflicts = entry.content, entry.conflicts_with
    if record:
        builds_on_pending = record.pending and record.pending.number == entry.base_revision
        base = record.pending if record.pending and builds_on_pending else record.revision
        # Rejected words and an observed ship's description must not return by the back door.
        if base.state not in (Acceptance.REJECTED, Acceptance.OBSERVED):
            content, conflicts = content.over(base.content), conflicts or base.declared_conflicts
        else:
            content = content.over(Content(evidence=base.evidence))
    return Proposal(
        kind=get_kind(entry.kind),
        content=content,
        key=entry.key,
        revises=record,
        base_revision=entry.base_revision,
        conflicts_with=[get_record(actor, project, name) for name in conflicts],
    )


def successor(old: Record, content: Content) -> Proposal:
    """Propose a rule in the place of another."""
    if not old.spec.is_rule:
        raise Invalid(f"{old.ref} is not a rule, so it cannot be superseded; revise it instead.")
    if not content.rationale.strip():
        raise Invalid("Say why the old rule no longer holds.", field="rationale")
    return Proposal(kind=old.spec, content=content, supersedes=old)


def with_scope_of(old: Record, content: Content) -> Content:
    """Carry a rule's scope over, so that its successor guards the same code."""
    return replace(
        content, scope_paths=old.revision.scope_paths, scope_area=old.revision.scope_area
    )


def retirement(record: Record, *, base_revision: int, reason: str) -> Proposal:
    return Proposal(
        kind=record.spec,
        content=told_content(record.revision),
        revises=record,
        base_revision=base_revision,
        retires=True,
        change_note=reason,
    )
