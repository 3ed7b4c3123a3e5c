from uuid import UUID

from django.db import transaction

from hark import limits
from hark.accounts.actor import Actor, Right
from hark.errors import Invalid
from hark.ledger.models import Chain
from hark.projects.access import changing, list_memberships
from hark.projects.models import Project
from hark.projects.trust import TrustLevel


@transaction.atomic
def create_project(actor: Actor, *, name: str, workspace_id: UUID | None = None) -> Project:
    actor.require_person()
    workspace_id = workspace_id or _only_workspace(actor)
    actor.require(Right.REVIEW, workspace_id)
    name = limits.clean_name("name", name)
    chain = Chain.objects.create()
    # The chain's id is a sequence that the database already keeps free of races.
    project = Project.objects.create(
        workspace_id=workspace_id, chain=chain, code=f"V-{chain.pk:03d}", name=name
    )
    with changing(actor, Right.REVIEW, project) as gate:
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
        raise Invalid("Say which workspace the project belongs to.", field="workspace")
    return memberships[0].workspace_id
