"""Who may reach which project. Every action and query starts here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from hark.accounts.actor import Actor, Right
from hark.accounts.models import Membership
from hark.base.errors import Conflict, NotFound
from hark.ledger.gate import Gate, open_gate
from hark.lib.compiled_queries import Param, compiled_query
from hark.projects.models import REACHABLE, Project

_NO_SUCH_PROJECT = "There is no such project, or you cannot reach it. Send a code such as V-001."
_SETTINGS = ("name", "state", "trust_level", "is_draft", "remote")
_WRITING = {Right.PROPOSE, Right.REVIEW}


def as_uuid(text: str) -> UUID | None:
    try:
        return UUID(text.strip())
    except ValueError:
        return None


def list_projects(actor: Actor) -> QuerySet[Project]:
    return reachable(user=actor.user.pk, only=actor.only_project)


def reachable(user: Param, only: Param) -> QuerySet[Project]:
    projects = Project.objects.filter(workspace__memberships__user=user, state__in=REACHABLE)
    return projects.filter(pk=only) if only else projects


def list_memberships(actor: Actor) -> QuerySet[Membership]:
    memberships = actor.user.memberships.select_related("workspace")
    if actor.only_project:
        memberships = memberships.filter(workspace__projects=actor.only_project)
    return memberships.order_by("workspace__created_at")


def get_project(actor: Actor, code_or_id: str) -> Project:
    by_id = as_uuid(code_or_id)
    name = by_id or code_or_id.strip().upper().replace("\0", " ")
    field = "pk" if by_id else "code"
    project = _project.first(field, name=name, user=actor.user.pk, only=actor.only_project)
    if project is None:
        raise NotFound(_NO_SUCH_PROJECT)
    return project


@compiled_query
def _project(field: str, name: Param, user: Param, only: Param) -> QuerySet[Project]:
    return reachable(user, only).filter(**{field: name})


@compiled_query
def _memory(user: Param) -> QuerySet[Project]:
    return Project.objects.filter(person=user)


@compiled_query
def _settings(project: Param) -> QuerySet[Project, tuple[Any, ...]]:
    return Project.objects.filter(pk=project).values_list(*_SETTINGS)


def find_memory(actor: Actor) -> Project | None:
    """The actor's private project. No list holds it, and no code or id leads an agent to it."""
    return _memory.first(user=actor.user.pk)


def rights_on(actor: Actor, project: Project) -> set[Right]:
    if not project.is_reachable:
        return set()
    if project.workspace_id is None:
        is_own = project.person_id == actor.user.pk
        return actor.narrowed(set(Right) - {Right.MANAGE}) if is_own else set()
    if actor.only_project not in (None, project.pk):
        return set()
    return actor.rights_in(project.workspace_id) - (_WRITING if project.is_archived else set())


def require(actor: Actor, right: Right, project: Project) -> set[Right]:
    """Refuse unless the actor has the right on the project. Return all that they have."""
    rights = rights_on(actor, project)
    if not rights:
        raise NotFound(_NO_SUCH_PROJECT)
    if project.is_archived and right in _WRITING:
        raise Conflict(f"{project.code} is archived, and takes no changes. An owner can reopen it.")
    return actor.require_among(right, rights)


@contextmanager
def changing(actor: Actor, right: Right, project: Project) -> Iterator[Gate]:
    """Open the project's write gate for an actor who has the right, with its settings fresh."""
    require(actor, right, project)
    with open_gate(project.chain_id, actor=actor.signature, name=str(actor)) as gate:
        state = project.state
        vars(project).update(zip(_SETTINGS, _settings(project=project.pk)[0], strict=True))
        if project.state != state:
            require(actor, right, project)
        yield gate
