"""Who may reach which project. Every action and query starts here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from hark.common.errors import Conflict, NotFound
from hark.server.accounts.actor import Actor, Right, roles_with
from hark.server.accounts.models import Membership
from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.gate import Gate, open_gate
from hark.server.projects.models import REACHABLE, Project

_no_such_project = partial(
    NotFound,
    "There is no such project, or you cannot reach it.",
    to_programs="Send a code such as V-001.",
)
_SETTINGS = ("name", "state", "trust_level", "is_draft", "remote", "reach_position", "reach_hash")
_WRITING = {Right.PROPOSE, Right.REVIEW}


def as_uuid(text: str) -> UUID | None:
    try:
        return UUID(text.strip())
    except ValueError:
        return None


def list_projects(actor: Actor) -> QuerySet[Project]:
    return list_with_workspace_rules(actor).filter(holds_workspace_rules=False)


def list_with_workspace_rules(actor: Actor) -> QuerySet[Project]:
    return reachable(user=actor.user.pk, only=actor.only_project)


def reachable(user: Param, only: Param) -> QuerySet[Project]:
    projects = Project.objects.filter(workspace__memberships__user=user, state__in=REACHABLE)
    return projects.filter(pk=only) if only else projects


def list_memberships(actor: Actor, right: Right = Right.READ) -> QuerySet[Membership]:
    """Return the memberships whose role has the right."""
    memberships = actor.user.memberships.filter(role__in=roles_with(right))
    if actor.only_project:
        memberships = memberships.filter(workspace__projects=actor.only_project)
    return memberships.select_related("workspace").order_by("workspace__created_at")


def proposing_in(actor: Actor) -> list[UUID]:
    """Return the workspaces in which both the role and the credential allow a proposal."""
    memberships = list_memberships(actor, Right.PROPOSE)
    return list(memberships.values_list("workspace", flat=True)) if actor.can_write else []


def get_project(actor: Actor, code_or_id: str) -> Project:
    by_id = as_uuid(code_or_id)
    name = by_id or code_or_id.strip().upper().replace("\0", " ")
    field = "pk" if by_id else "code"
    project = _project.first(field, name=name, user=actor.user.pk, only=actor.only_project)
    if project is None:
        raise _no_such_project()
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
    """Return the actor's private project. It is in no list, and `get_project` never finds it."""
    return None if actor.service else _memory.first(user=actor.user.pk)


@dataclass(frozen=True)
class Access:
    """The projects that one call reads and writes, and the actor's rights there.

    An interface works this out once, and hands it to the action or query that it calls.
    """

    actor: Actor
    project: Project
    granted: frozenset[Right]  # by role and credential, whatever the project's state
    repo: str | None = None  # the key of the repository that the call is made in, if that is known

    @cached_property
    def memory(self) -> Project | None:
        """The actor's personal memory, which the call may read beside the project."""
        return find_memory(self.actor)

    @property
    def rights(self) -> set[Right]:
        if not self.project.is_reachable:
            return set()
        return set(self.granted - _WRITING if self.project.is_archived else self.granted)

    def require(self, right: Right) -> None:
        rights = self.rights
        if not rights:
            raise _no_such_project()
        if right in _WRITING:
            self.require_open()
        self.actor.require_among(right, rights)

    def require_open(self) -> None:
        """Refuse if the project is read-only. `MANAGE` alone does not, so owners can undo that."""
        if self.project.is_archived:
            raise Conflict(
                f"{self.project.code} is read-only. An owner can allow changes, in its settings."
            )

    @contextmanager
    def gate(self, right: Right) -> Iterator[Gate]:
        """Open the project's write gate, and read its settings again under the lock."""
        self.require(right)
        project = self.project
        with open_gate(project.chain_id, actor=self.actor.signature, name=str(self.actor)) as gate:
            vars(project).update(zip(_SETTINGS, _settings(project=project.pk)[0], strict=True))
            self.require(right)
            yield gate


def get_access(actor: Actor, code_or_id: str) -> Access:
    """Return the actor's access to the project that a caller names by its code or id."""
    return access_to(actor, get_project(actor, code_or_id))


def access_to(actor: Actor, project: Project) -> Access:
    """Return the actor's access to a project that is already loaded."""
    granted = set[Right]()
    if project.workspace_id is None:
        if project.person_id == actor.user.pk and not actor.service:
            granted = actor.narrowed(set(Right) - {Right.MANAGE})
    elif actor.only_project in (None, project.pk):
        granted = actor.rights_in(project.workspace_id)
        if project.holds_workspace_rules:
            granted.discard(Right.MANAGE)  # it has no settings
    return Access(actor, project, frozenset(granted))
