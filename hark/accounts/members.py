"""Workspaces, and who has which role in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.conf import settings
from django.db import transaction

from hark.accounts.actor import Actor, Right
from hark.accounts.models import Membership, Role, Workspace
from hark.accounts.oauth import grants
from hark.base import limits
from hark.base.errors import Conflict, Forbidden, NotFound
from hark.lib import clock


def get_workspace(actor: Actor, workspace_id: UUID) -> Workspace:
    actor.require(Right.READ, workspace_id)
    return Workspace.objects.get(pk=workspace_id)


def may_create_workspace(actor: Actor) -> bool:
    """Owning a workspace means inviting people, which a closed Hark leaves to its owners."""
    is_an_owner = actor.user.memberships.filter(role=Role.OWNER).exists()
    return actor.is_person and (
        settings.HARK_OPEN_SIGNUP or actor.user.is_administrator or is_an_owner
    )


@transaction.atomic
def create_workspace(actor: Actor, *, name: str) -> Workspace:
    if not may_create_workspace(actor):
        raise Forbidden("Only someone who owns a workspace may create another.")
    workspace = Workspace.objects.create(name=limits.clean_name("name", name))
    Membership.objects.create(workspace=workspace, user=actor.user, role=Role.OWNER)
    return workspace


def rename_self(actor: Actor, *, name: str) -> None:
    actor.require_person()
    actor.user.name = limits.clean_name("name", name)
    actor.user.save(update_fields=["name"])


def change_role(actor: Actor, workspace: Workspace, *, user_id: UUID, role: Role) -> None:
    with _changing(actor, Right.MANAGE, workspace, user_id) as membership:
        membership.role = role
        membership.save(update_fields=["role"])


def remove_member(actor: Actor, workspace: Workspace, *, user_id: UUID) -> None:
    """Remove someone, or leave. What they wrote and accepted keeps their name."""
    actor.require_person()
    right = Right.READ if user_id == actor.user.pk else Right.MANAGE
    with _changing(actor, right, workspace, user_id) as membership:
        user = membership.user
        membership.delete()
        # Access ends with the membership. Credentials that have nothing left to reach are
        # revoked as well, so that a later invitation does not bring them back to life.
        tokens = user.tokens.filter(revoked_at=None)
        if user.memberships.exists():
            tokens = tokens.filter(project__workspace=workspace)
        else:
            for grant in user.grants.all():
                grants.end(grant)
        tokens.update(revoked_at=clock.now())


@contextmanager
def _changing(
    actor: Actor, right: Right, workspace: Workspace, user_id: UUID
) -> Iterator[Membership]:
    """Change one membership, but never so that the workspace is left without an owner."""
    with transaction.atomic():
        # Two owners who demote each other at once must take turns.
        Workspace.objects.select_for_update(no_key=True).get(pk=workspace.pk)
        actor.require(right, workspace.pk)
        membership = workspace.memberships.filter(user_id=user_id).first()
        if membership is None:
            raise NotFound("That person is not in this workspace.")
        yield membership
        owners = workspace.memberships.filter(role=Role.OWNER)
        if not owners.exists():
            raise Conflict("A workspace needs an owner. Make someone else an owner first.")
        workspace.invitations.exclude(invited_by__in=owners.values("user")).delete()
