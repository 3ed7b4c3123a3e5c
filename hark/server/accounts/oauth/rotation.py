"""Rotate a refresh token exactly once, and end a grant that was stolen.

Several processes may share one stored login, and any of them may be late. So a spent token leads
to its successor until that has been spent too.
"""

import base64
import json
import secrets
from collections.abc import Callable
from datetime import timedelta

from allauth.idp.oidc.adapter import get_adapter
from allauth.idp.oidc.models import Token as OAuthToken
from cryptography.fernet import Fernet, InvalidToken
from django.db import transaction
from django.utils.crypto import salted_hmac

from hark.server.accounts.models import Grant, Rotation
from hark.server.accounts.oauth import grants
from hark.server.core import clock

REPLAY_WINDOW = timedelta(seconds=30)  # later, a reply's access token lasts less than it says


@transaction.atomic
def rotate(refresh_token: str, client: str, issue: Callable[[], bytes | None]) -> bytes | None:
    """Return the reply that carries the token's successors, or None if there is none to give.

    `issue` has allauth do the refresh, and returns None if allauth refuses. `client` is however
    the caller identified itself: only the same caller is given a reply again.
    """
    digest = get_adapter().hash_token(refresh_token)
    live = OAuthToken.objects.lookup(OAuthToken.Type.REFRESH_TOKEN, refresh_token)
    spent = Rotation.objects.filter(pk=digest)
    grant_id = grants.grant_id_of(live) if live else spent.values_list("grant", flat=True).first()
    grant = Grant.objects.select_for_update().filter(pk=grant_id).first() if grant_id else None
    if grant is None:
        return None
    key = salted_hmac("hark.rotation", f"{refresh_token} {client}", algorithm="sha256").digest()
    cipher = Fernet(base64.urlsafe_b64encode(key))

    if rotation := spent.first():  # read again, now that simultaneous refreshes have queued up
        if not rotation.reply:
            grants.end(grant)  # two parties hold this token, and the thief may be either
            return None
        try:
            first = cipher.decrypt(rotation.reply)
        except InvalidToken:
            return None
        return first if clock.now() - rotation.spent_at < REPLAY_WINDOW else _renewed(first)
    if reply := issue():
        grant.rotations.exclude(reply="").update(reply="")
        grant.rotations.create(digest=digest, reply=cipher.encrypt(reply).decode())
    return reply


def _renewed(first_reply: bytes) -> bytes | None:
    """Return a reply with the same refresh token as the first, and a new access token."""
    reply = json.loads(first_reply)
    successor = OAuthToken.objects.lookup(OAuthToken.Type.REFRESH_TOKEN, reply["refresh_token"])
    if not (successor and successor.is_valid()):
        return None
    reply["access_token"] = secrets.token_urlsafe(32)
    reply.pop("refresh_expires_in", None)
    OAuthToken.objects.create(
        type=OAuthToken.Type.ACCESS_TOKEN,
        hash=get_adapter().hash_token(reply["access_token"]),
        client=successor.client,
        user=successor.user,
        data=successor.data,  # its grant, its audience and the password that it depends on
        scopes="\n".join(reply["scope"].split()),
        expires_at=clock.now() + timedelta(seconds=reply["expires_in"]),
    )
    return json.dumps(reply).encode()
