"""Invitation links. They need no mail server, and each works once."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db import transaction
from django.db.models import QuerySet

from hark.common.errors import Conflict, NotFound
from hark.server.accounts.actor import Actor, Right
from hark.server.accounts.members import lock_workspace
from hark.server.accounts.models import Invitation, Membership, Role, Workspace
from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue

LIFETIME = timedelta(days=7)
SESSION_KEY = "invitation"  # where a visitor's link waits while they create an account

_GONE = "This invitation has been used, withdrawn, or is over a week old. Ask for a new one."


@transaction.atomic
def invite(actor: Actor, workspace: Workspace, *, role: Role, email: str = "") -> Invitation:
    lock_workspace(workspace.pk)  # or the invitation could outlive its sender's ownership
    actor.require(Right.MANAGE, workspace.pk)
    invitation = workspace.invitations.create(
        role=role, email=email, invited_by=actor.user, expires_at=clock.now() + LIFETIME
    )
    if email and settings.HARK_SENDS_MAIL:
        enqueue(Task.MAIL_INVITATION, invitation.pk)
    return invitation


def list_invitations(actor: Actor, workspace_id: UUID) -> QuerySet[Invitation]:
    actor.require(Right.MANAGE, workspace_id)
    return open_invitations().filter(workspace=workspace_id).order_by("-expires_at")


def withdraw(actor: Actor, workspace_id: UUID, *, invitation_id: UUID) -> None:
    list_invitations(actor, workspace_id).filter(pk=invitation_id).delete()


def link(invitation: Invitation) -> str:
    """Return the link. It is signed and not stored, so a copy of the database cannot make it."""
    return f"{settings.HARK_BASE_URL}/invitations/{_signer().sign(invitation.pk.hex)}/"


def find(key: str) -> Invitation | None:
    try:
        return open_invitations().filter(pk=_signer().unsign(key)).first()
    except BadSignature:
        return None


def get(key: str) -> Invitation:
    invitation = find(key)
    if invitation is None:
        raise NotFound(_GONE)
    return invitation


@transaction.atomic
def accept(actor: Actor, key: str) -> Membership:
    actor.require_person()
    invitation = get(key)
    if actor.rights_in(invitation.workspace_id):
        raise Conflict("You are already in this workspace. The link stays good for someone else.")
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise NotFound(_GONE)
    return invitation.workspace.memberships.create(user=actor.user, role=invitation.role)


def admit(newcomer: Actor, key: str) -> None:
    """Take up the link that led to a sign-up. Of two who race for one, only one gets an account."""
    try:
        accept(newcomer, key)
    except NotFound:
        if not settings.HARK_OPEN_SIGNUP:
            newcomer.user.delete()
            raise


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=clock.now())


def _signer() -> Signer:
    return Signer(salt="hark.invitation", sep=".")
