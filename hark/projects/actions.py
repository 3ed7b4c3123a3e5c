from uuid import UUID

from django.db import transaction

from hark import limits
from hark.accounts.actor import Actor, Right
from hark.errors import Conflict, Forbidden, Invalid
from hark.ledger.models import Chain
from hark.projects.access import changing, list_memberships
from hark.projects.models import Project
from hark.projects.trust import TrustLevel


@transaction.atomic
def create_project(actor: Actor, *, name: str, workspace_id: UUID | None = None) -> Project:
    actor.require_person()
    return _create(actor, Right.REVIEW, name, workspace_id)


@transaction.atomic
def create_draft(
    actor: Actor, *, name: str, workspace_id: UUID | None, remote: str, path: str
) -> Project:
    """A draft works like any project, but links no repository until a person confirms it."""
    if actor.only_project:
        raise Forbidden("This token is limited to one project, so it cannot propose another.")
    draft = {"is_draft": True, "proposed_by": actor.user, "remote": remote, "proposed_path": path}
    return _create(actor, Right.PROPOSE, name, workspace_id, **draft)


def confirm_draft(actor: Actor, project: Project, *, name: str) -> None:
    with changing(actor, Right.REVIEW, project) as gate:
        if not project.is_draft:
            raise Conflict("Someone has already confirmed this project.")
        project.is_draft, project.name = False, limits.clean_name("name", name)
        project.save(update_fields=["is_draft", "name"])
        gate.append("project.confirmed", project)


def _create(
    actor: Actor, right: Right, name: str, workspace_id: UUID | None, **fields: object
) -> Project:
    workspace_id = workspace_id or _only_workspace(actor)
    actor.require(right, workspace_id)
    name = limits.clean_name("name", name)
    chain = Chain.objects.create()
    # The chain's id is a sequence that the database already keeps free of races.
    project = Project.objects.create(
        workspace_id=workspace_id, chain=chain, code=f"V-{chain.pk:03d}", name=name, **fields
    )
    with changing(actor, right, project) as gate:
        gate.append("project.created", project)
    return project


def set_trust_level(actor: Actor, project: Project, *, level: TrustLevel) -> None:
    """Change how later writes are judged. What is already in the queue stays there."""
    with changing(actor, Right.MANAGE, project) as gate:
        if project.trust_level != level:
            project.trust_level = level.value
            project.save(update_fields=["trust_level"])
            gate.append("project.trust_changed", project)


def _only_workspace(actor: Actor) -> UUID:
    memberships = list(list_memberships(actor)[:2])
    if len(memberships) != 1:
        raise Invalid("Say which workspace the project belongs to, by its id.", field="workspace")
    return memberships[0].workspace_id
