"""Who may reach which project. Every action and query starts here."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db.models import Q, QuerySet

from hark.accounts.actor import Actor, Right
from hark.accounts.models import Membership
from hark.errors import NotFound
from hark.ledger.gate import Gate, open_gate
from hark.projects.models import Project

_NO_SUCH_PROJECT = "There is no such project, or you cannot reach it. Send a code such as V-001."


def as_uuid(text: str) -> UUID | None:
    try:
        return UUID(text.strip())
    except ValueError:
        return None


def list_projects(actor: Actor) -> QuerySet[Project]:
    projects = Project.objects.filter(workspace__memberships__user=actor.user)
    return projects.filter(pk=actor.only_project) if actor.only_project else projects


def list_memberships(actor: Actor) -> QuerySet[Membership]:
    memberships = actor.user.memberships.select_related("workspace")
    if actor.only_project:
        memberships = memberships.filter(workspace__projects=actor.only_project)
    return memberships.order_by("workspace__created_at")


def get_project(actor: Actor, code_or_id: str) -> Project:
    by_id = as_uuid(code_or_id)
    match = Q(pk=by_id) if by_id else Q(code=code_or_id.strip().upper())
    project = list_projects(actor).filter(match).first() if "\0" not in code_or_id else None
    if project is None:
        raise NotFound(_NO_SUCH_PROJECT)
    return project


def require(actor: Actor, right: Right, project: Project) -> set[Right]:
    """Refuse unless the actor has the right on the project. Return all that they have."""
    if actor.only_project not in (None, project.pk):
        raise NotFound(_NO_SUCH_PROJECT)
    try:
        return actor.require(right, project.workspace_id)
    except NotFound:
        raise NotFound(_NO_SUCH_PROJECT) from None


@contextmanager
def changing(actor: Actor, right: Right, project: Project) -> Iterator[Gate]:
    """Open the project's write gate for an actor who has the right, with its settings fresh."""
    require(actor, right, project)
    with open_gate(project.chain_id, actor=actor.signature) as gate:
        project.refresh_from_db(fields=["name", "trust_level", "is_draft", "remote"])
        yield gate
