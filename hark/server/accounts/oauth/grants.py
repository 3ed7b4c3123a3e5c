"""A person's OAuth grants: what allauth's short-lived tokens have in common."""

from uuid import UUID

from allauth.idp.oidc.models import Client
from allauth.idp.oidc.models import Token as OAuthToken
from django.db import transaction

from hark.common.errors import NotFound
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import Grant
from hark.server.accounts.oauth.clients import is_this_server, mark_as_used


def grant_id_of(token: OAuthToken) -> UUID:
    return UUID(token.get_grant_id())  # allauth gives one to every flow that Hark offers


def record_grant(access_token: str) -> None:
    """Note the grant behind a token that allauth has just issued."""
    token = OAuthToken.objects.by_value(access_token).get()
    assert token.client is not None
    defaults = {
        "user": token.user,
        "name": token.client.name,
        "can_write": "write" in token.get_scopes(),
    }
    Grant.objects.get_or_create(pk=grant_id_of(token), defaults=defaults)
    mark_as_used(Client.objects.filter(pk=token.client.pk))


def find_grant(access_token: str) -> Grant | None:
    tokens = OAuthToken.objects.select_related("user")
    token = tokens.lookup(OAuthToken.Type.ACCESS_TOKEN, access_token)
    if not (token and token.is_valid() and is_this_server(token.get_resources())):
        return None
    grant = Grant.objects.select_related("user").filter(pk=grant_id_of(token)).first()
    if grant:  # a client may have asked for less at a refresh
        grant.can_write &= "write" in token.get_scopes()
    return grant


def list_grants(actor: Actor) -> list[Grant]:
    """Return the grants that still work. One ends by revocation, age or a new password."""
    actor.require_person()
    tokens = OAuthToken.objects.valid().filter(user=actor.user).select_related("user")
    tokens = tokens.exclude(type=OAuthToken.Type.AUTHORIZATION_CODE)
    live = {grant_id_of(token) for token in tokens if token.is_valid()}
    return list(actor.user.grants.filter(pk__in=live).order_by("-created_at"))


def revoke_grant(actor: Actor, *, grant_id: UUID) -> None:
    actor.require_person()
    grant = actor.user.grants.filter(pk=grant_id).first()
    if grant is None:
        raise NotFound("You have no such connection.")
    end(grant)


@transaction.atomic
def end(grant: Grant) -> None:
    grant_id = grant.pk.hex
    # Locked first, so that the tokens of a refresh under way are seen, and go too.
    Grant.objects.select_for_update().filter(pk=grant_id).first()
    OAuthToken.objects.filter(user=grant.user_id, data__grant_id=grant_id).delete()
    Grant.objects.filter(pk=grant_id).delete()
