from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from hark.common import limits
from hark.common.errors import Conflict, Forbidden, Invalid
from hark.server.accounts.actor import Actor, Right
from hark.server.accounts.members import end_membership, lock_workspace
from hark.server.accounts.models import User, Workspace
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue, enqueue_once
from hark.server.core.ledger.gate import Gate, open_gate
from hark.server.core.ledger.models import Chain
from hark.server.projects.access import Access, find_memory, list_memberships
from hark.server.projects.models import Project, State
from hark.server.projects.trust import TrustLevel


def create_project(actor: Actor, *, name: str, workspace_id: UUID | None = None) -> Project:
    actor.require_person()
    return _create(actor, Right.REVIEW, name, workspace_id)


def create_draft(
    actor: Actor, *, name: str, workspace_id: UUID | None, remote: str, path: str
) -> Project:
    """Create a draft: it works like any project, but links no repository until confirmed."""
    if actor.only_project:
        raise Forbidden("This token is limited to one project, so it cannot propose another.")
    draft = {"is_draft": True, "proposed_by": actor.user, "remote": remote, "proposed_path": path}
    return _create(actor, Right.PROPOSE, name, workspace_id, **draft)


def confirm_draft(access: Access, *, name: str) -> None:
    project = access.project
    with access.gate(Right.REVIEW) as gate:
        if not project.is_draft:
            raise Conflict("Someone has already confirmed this project.")
        project.is_draft = False
        project.name = limits.clean_name("name", name)
        project.save(update_fields=["is_draft", "name"])
        gate.append("project.confirmed", project)


def create_for_restore(
    actor: Actor, *, name: str, workspace_id: UUID | None, trust_level: TrustLevel, position: int
) -> Project:
    """Create a project that nobody can reach yet, with a ledger that begins at `position`."""
    actor.require_person()
    fields = {"state": State.RESTORING, "trust_level": trust_level.value}
    return _create(actor, Right.MANAGE, name, workspace_id, position=position, **fields)


def open_memory(actor: Actor) -> Project:
    """Return the actor's personal memory, made at its first use. Its owner reviews all of it."""
    if actor.service:
        raise Forbidden("A service has no personal memory. Send personal=false, for the team.")
    if memory := find_memory(actor):
        return memory
    with transaction.atomic():
        User.objects.select_for_update(no_key=True).get(pk=actor.user.pk)
        return find_memory(actor) or _start(
            actor, "M", name="Your memory", person=actor.user, trust_level=TrustLevel.STRICT
        )


def open_workspace_rules(actor: Actor, workspace_id: UUID) -> Project:
    """Return the project that holds a workspace's rules, made at its first use."""
    if actor.only_project:
        raise Forbidden("This token is limited to one project, so it proposes no workspace rule.")
    actor.require(Right.READ, workspace_id)
    rules = workspace_rules_of(workspace_id)
    if rules is None:
        with transaction.atomic():
            lock_workspace(workspace_id)
            rules = workspace_rules_of(workspace_id) or _start_rules(actor, workspace_id)
    if not rules.is_reachable:
        raise Conflict("This workspace's rules are being restored. Try again in a moment.")
    return rules


def workspace_rules_of(workspace_id: UUID | None) -> Project | None:
    rules = Project.objects.filter(workspace=workspace_id, holds_workspace_rules=True)
    return rules.exclude(state=State.DELETED).first()


@transaction.atomic
def replace_rules_for_restore(actor: Actor, *, workspace_id: UUID, position: int) -> Project:
    """Replace a workspace's rules, which the caller has found empty, with those of a restore."""
    actor.require(Right.MANAGE, workspace_id)
    _delete_rules(actor, workspace_id)
    return _start_rules(actor, workspace_id, position=position, state=State.RESTORING)


def _start_rules(actor: Actor, workspace_id: UUID, **options: Any) -> Project:
    options |= {"workspace_id": workspace_id, "holds_workspace_rules": True}
    rules = _start(actor, "W", name="Workspace rules", **options)
    for project in reached_by(rules):
        with open_gate(project.chain_id, actor=actor.signature) as gate:
            gate.append("workspace_rules.opened")
            note_reach_changed(gate, project)
    return rules


def _delete_rules(actor: Actor, workspace_id: UUID) -> None:
    if rules := workspace_rules_of(workspace_id):
        with open_gate(rules.chain_id, actor=actor.signature) as gate:
            _delete(gate, rules)


def reached_by(rules: Project) -> QuerySet[Project]:
    """Return the projects that the rules reach, in locking order. The rules are locked first."""
    projects = Project.objects.filter(workspace=rules.workspace_id, holds_workspace_rules=False)
    return projects.exclude(state=State.DELETED).order_by("chain_id")


def note_reach_changed(gate: Gate, project: Project) -> None:
    """Expire caches of the project's repositories and shared rules. Call it after the event."""
    project.reach_position = gate.chain.position
    project.reach_hash = gate.chain.hash
    project.save(update_fields=["reach_position", "reach_hash"])


@transaction.atomic
def _create(
    actor: Actor, right: Right, name: str, workspace_id: UUID | None, **options: Any
) -> Project:
    workspace_id = workspace_id or _only_workspace(actor)
    lock_workspace(workspace_id)  # take turns with `delete_workspace`
    actor.require(right, workspace_id)
    name = limits.clean_name("name", name)
    return _start(actor, "V", name=name, workspace_id=workspace_id, **options)


def _start(actor: Actor, letter: str, *, position: int = 0, **fields: object) -> Project:
    """Create a project and its ledger, which counts on from `position`."""
    chain = Chain.objects.create(position=position)
    # The chain's id is a sequence that the database already keeps free of races.
    project = Project.objects.create(chain=chain, code=f"{letter}-{chain.pk:03d}", **fields)
    with open_gate(chain.pk, actor=actor.signature) as gate:
        gate.append("project.created", project)
    return project


def set_trust_level(access: Access, *, level: TrustLevel) -> None:
    """Change how later writes are judged. What is already in the queue stays there."""
    project = access.project
    with access.gate(Right.MANAGE) as gate:
        access.require_open()
        if project.trust_level != level:
            project.trust_level = level.value
            project.save(update_fields=["trust_level"])
            gate.append("project.trust_changed", project)


def rename_project(access: Access, *, name: str) -> None:
    project = access.project
    with access.gate(Right.MANAGE) as gate:
        access.require_open()
        if project.name != (name := limits.clean_name("name", name)):
            project.name = name
            project.save(update_fields=["name"])
            gate.append("project.renamed", project)
            enqueue(Task.EXPORT_EVERYWHERE, project.pk)


def set_archived(access: Access, *, archived: bool) -> None:
    """Archive or reopen a project. Archived, it can be read and exported, and takes no writes."""
    project = access.project
    with access.gate(Right.MANAGE) as gate:
        if project.is_archived != archived:
            project.state = State.ARCHIVED if archived else State.ACTIVE
            project.save(update_fields=["state"])
            gate.append("project.archived" if archived else "project.reopened", project)
            enqueue(Task.EXPORT_EVERYWHERE, project.pk)  # the workspace's rules may have moved on


def delete_project(access: Access, *, code: str) -> None:
    """Put the project out of reach at once, and have a job remove its rows."""
    project = access.project
    with access.gate(Right.MANAGE) as gate:
        if code.strip().upper() != project.code:
            raise Invalid(f"Type {project.code} to delete this project.", field="code")
        _delete(gate, project)


def _delete(gate: Gate, project: Project) -> None:
    project.state = State.DELETED
    project.name = ""
    project.remote = project.proposed_path = ""
    project.save()
    gate.append("project.deleted", project)
    enqueue(Task.PURGE_PROJECT, project.pk)


@transaction.atomic
def delete_workspace(actor: Actor, workspace: Workspace) -> None:
    """Delete an empty workspace. If it had projects, a nameless row stays, as their ledgers do."""
    lock_workspace(workspace.pk)
    actor.require(Right.MANAGE, workspace.pk)
    projects = workspace.projects.filter(holds_workspace_rules=False).exclude(state=State.DELETED)
    if code := projects.values_list("code", flat=True).first():
        raise Conflict(f"Only an empty workspace can be deleted, and this one holds {code}.")
    _delete_rules(actor, workspace.pk)
    for membership in workspace.memberships.select_related("user"):
        end_membership(membership)
    workspace.invitations.all().delete()
    if workspace.projects.exists():
        Workspace.objects.filter(pk=workspace.pk).update(name="")
    else:
        workspace.delete()


def request_verification(access: Access) -> None:
    access.actor.require_person()
    access.require(Right.READ)
    enqueue_once(Task.VERIFY_PROJECT, access.project.pk)


def _only_workspace(actor: Actor) -> UUID:
    memberships = list(list_memberships(actor)[:2])
    if len(memberships) != 1:
        raise Invalid("Say which workspace the project belongs to, by its id.", field="workspace")
    return memberships[0].workspace_id
