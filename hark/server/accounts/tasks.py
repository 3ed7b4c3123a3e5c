from datetime import timedelta

from allauth.idp.oidc.models import Token as OAuthToken
from django.conf import settings
from django.core.mail import send_mail
from django.core.management import call_command

from hark.server.accounts import invitations
from hark.server.accounts.models import Grant, Invitation, Rotation
from hark.server.accounts.oauth import clients
from hark.server.accounts.oauth.grants import grant_id_of
from hark.server.core import clock


def mail_invitation(invitation_id: str) -> None:
    for invitation in invitations.open_invitations().filter(pk=invitation_id):
        send_mail(
            subject=f"{settings.ACCOUNT_EMAIL_SUBJECT_PREFIX}You are invited to a workspace",
            message=f"{invitation.invited_by} invites you to {invitation.workspace} on Hark, with "
            f"the role {invitation.role}.\n\n{invitations.link(invitation)}\n\n"
            "The link works once, for a week.\n",
            from_email=None,
            recipient_list=[invitation.email],
        )


def prune() -> None:
    """Delete what has expired."""
    now = clock.now()
    a_while_ago = now - timedelta(days=7)
    clients.prune(before=a_while_ago)
    OAuthToken.objects.filter(expires_at__lte=now).delete()
    live = {grant_id_of(token) for token in OAuthToken.objects.iterator()}
    for grant in Grant.objects.filter(created_at__lt=a_while_ago):
        if grant.pk not in live:
            grant.delete()
    lifetime = timedelta(seconds=settings.IDP_OIDC_REFRESH_TOKEN_EXPIRES_IN)
    Rotation.objects.filter(spent_at__lt=now - lifetime).delete()
    Invitation.objects.filter(expires_at__lte=now).delete()
    call_command("clearsessions")
