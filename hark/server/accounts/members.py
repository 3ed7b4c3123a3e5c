"""Workspaces, and who has which role in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from allauth.account.models import EmailAddress
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from hark.common import limits
from hark.common.errors import Conflict, Forbidden, Invalid, NotFound
from hark.server.accounts.actor import Actor, Right
from hark.server.accounts.models import Grant, Invitation, Membership, Role, Token, User, Workspace
from hark.server.accounts.oauth import grants
from hark.server.core import clock


def get_workspace(actor: Actor, workspace_id: UUID) -> Workspace:
    actor.require(Right.READ, workspace_id)
    return Workspace.objects.get(pk=workspace_id)


def lock_workspace(workspace_id: UUID) -> None:
    """Take turns with other changes to the workspace, until the transaction ends."""
    Workspace.objects.select_for_update(no_key=True).filter(pk=workspace_id).first()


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


def rename_workspace(actor: Actor, workspace_id: UUID, *, name: str) -> None:
    actor.require(Right.MANAGE, workspace_id)
    Workspace.objects.filter(pk=workspace_id).update(name=limits.clean_name("name", name))


def change_email(actor: Actor, *, email: str) -> None:
    actor.require_person()
    user = actor.user
    email = email.lower()
    taken = Invalid("Someone else here has that address.", field="email")
    if EmailAddress.objects.filter(email__iexact=email).exclude(user=user).exists():
        raise taken
    try:
        with transaction.atomic():
            User.objects.filter(pk=user.pk).update(email=email)
            EmailAddress.objects.filter(user=user).delete()
            EmailAddress.objects.create(user=user, email=email, primary=True)
    except IntegrityError:
        raise taken from None
    user.email = email


def get_membership(actor: Actor, workspace_id: UUID, *, user_id: UUID) -> Membership:
    """Return a membership that the actor may end: their own, or any if they are an owner."""
    actor.require(Right.READ if user_id == actor.user.pk else Right.MANAGE, workspace_id)
    if membership := Membership.objects.filter(workspace=workspace_id, user=user_id).first():
        return membership
    raise NotFound("That person is not in this workspace.")


def change_role(actor: Actor, workspace_id: UUID, *, user_id: UUID, role: Role) -> None:
    with _keeping_an_owner(workspace_id):
        actor.require(Right.MANAGE, workspace_id)
        membership = get_membership(actor, workspace_id, user_id=user_id)
        membership.role = role
        membership.save(update_fields=["role"])


def remove_member(actor: Actor, workspace_id: UUID, *, user_id: UUID) -> None:
    """Remove someone, or leave. What they wrote and accepted keeps their name."""
    actor.require_person()
    with _keeping_an_owner(workspace_id):
        end_membership(get_membership(actor, workspace_id, user_id=user_id))


def credentials_lost(membership: Membership) -> tuple[QuerySet[Token], QuerySet[Grant]]:
    """Return the credentials that end with the membership, lest a new invitation revive them."""
    user = membership.user
    tokens = user.tokens.filter(revoked_at=None)
    if user.memberships.exclude(pk=membership.pk).exists():
        return tokens.filter(project__workspace=membership.workspace_id), user.grants.none()
    return tokens, user.grants.all()


def end_membership(membership: Membership) -> None:
    tokens, sign_ins = credentials_lost(membership)
    tokens.update(revoked_at=clock.now())
    for grant in sign_ins:
        grants.end(grant)
    membership.delete()


@contextmanager
def _keeping_an_owner(workspace_id: UUID) -> Iterator[None]:
    """Undo a change that leaves no owner, and withdraw the invitations of a former one."""
    with transaction.atomic():
        lock_workspace(workspace_id)  # two owners may be demoting each other at once
        yield
        owners = Membership.objects.filter(workspace=workspace_id, role=Role.OWNER)
        if not owners.exists():
            raise Conflict("A workspace needs an owner. Make someone else an owner first.")
        invitations = Invitation.objects.filter(workspace=workspace_id)
        invitations.exclude(invited_by__in=owners.values("user")).delete()
