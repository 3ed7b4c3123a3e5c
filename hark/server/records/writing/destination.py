"""Decide where an entry is written: to the project, its workspace or its author's memory."""

from typing import NamedTuple
from uuid import UUID

from hark.common.errors import Invalid, NotFound
from hark.server.accounts.actor import Right
from hark.server.projects.access import Access, access_to
from hark.server.projects.actions import open_memory, open_workspace_rules
from hark.server.records.kinds import get_kind
from hark.server.records.models import Record
from hark.server.records.reading import personal
from hark.server.records.reading.queries import find_workspace_rule, get_record
from hark.server.records.writing.edits import Entry


class Destination(NamedTuple):
    access: Access
    revises: Record | None
    tied_to: UUID | None = None  # the one project in which a personal record holds

    @property
    def is_personal(self) -> bool:
        return self.access.project.is_personal


def find_destination(access: Access, entry: Entry) -> Destination:
    """Place an entry. By default, a preference or an edit of a personal record is personal."""
    access.require(Right.READ)
    revises = _revised(access, entry) if entry.revises else None
    revises_shared = revises and revises.project != access.project and revises.is_workspace_wide
    if entry.workspace_wide or revises_shared:
        if entry.personal or (revises and not revises.is_workspace_wide):
            advice = "A reviewer can apply a project's rule to all projects, on its page."
            raise Invalid(f"A record stays where it is. {advice}", field="workspace_wide")
        return Destination(workspace_rules(access), revises)
    may_be_personal = entry.personal is not False
    same_key = personal.find(access, entry.key) if entry.key and may_be_personal else None
    if entry.personal is not None:
        is_personal = entry.personal
    elif revises:
        is_personal = revises.is_personal
    else:
        kind = get_kind(entry.kind).name
        corrects_own = same_key is not None and same_key.kind == kind
        is_personal = corrects_own or entry.only_here or kind == "preference"
    if not is_personal:
        return Destination(access, revises)

    # Any role may write to its own memory, but a read-only token must not create one.
    actor = access.actor
    actor.require_among(Right.PROPOSE, actor.narrowed(set(Right)))
    memory = access_to(actor, access.memory or open_memory(actor))
    if entry.only_here or actor.only_project:
        return Destination(memory, revises, access.project.pk)
    return Destination(memory, revises, same_key.tied_to_id if same_key else None)


def workspace_rules(access: Access) -> Access:
    access.require(Right.PROPOSE)
    assert access.project.workspace_id is not None
    return access_to(access.actor, open_workspace_rules(access.actor, access.project.workspace_id))


def _revised(access: Access, entry: Entry) -> Record:
    if entry.personal is None:
        return personal.get_shared_or_own(access, entry.revises)
    if not entry.personal:
        return find_workspace_rule(access, entry.revises) or get_record(access, entry.revises)
    if record := personal.find(access, entry.revises):
        return record
    raise NotFound("Your personal memory has no such record for this project.")
