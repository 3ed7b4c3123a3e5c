"""Which OAuth clients may register, and where they may send a person back to."""

import secrets
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from allauth.idp.oidc.adapter import DefaultOIDCAdapter
from allauth.idp.oidc.models import Client, Token
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from hark.common.names import CLI_CLIENT, LOOPBACK
from hark.common.text.plain import one_line
from hark.server.accounts.hashers import ClientSecretHasher

GRANT_TYPES = ["authorization_code", "refresh_token", Client.GrantType.DEVICE_CODE]
MAX_UNUSED_CLIENTS = 1000

_UNSAFE_SCHEMES = {"javascript", "data", "vbscript", "file", "blob", "about", "ftp", "ws", "wss"}


class Adapter(DefaultOIDCAdapter):
    def get_issuer(self) -> str:
        return str(settings.HARK_BASE_URL)

    def generate_client_secret(self) -> Any:
        """Leave the secret to `issue_secret`: allauth would take most of a second to hash it."""
        return None

    def validate_resource_uris(self, *, uris: list[str], **kwargs: Any) -> None:
        if not is_this_server(uris):
            raise ValidationError(f"This server's one address is {settings.HARK_MCP_URL}.")

    def validate_client_registration(self, *, client: Client, **kwargs: Any) -> None:
        if not set(client.get_grant_types()) <= set(GRANT_TYPES):
            raise ValidationError("A client acts for a person; client_credentials is not offered.")
        if client.get_response_types() != ["code"]:
            raise ValidationError("The only response type is code.")
        uris = client.get_redirect_uris()
        if not 0 < len(uris) <= 20:
            raise ValidationError("Register from 1 to 20 redirect URIs.")
        for uri in uris:
            check_redirect_uri(uri)
        client.set_redirect_uris([_on_any_port(uri) for uri in uris])
        # Without refresh, a client would ask its person to sign in every hour.
        client.set_grant_types([*dict.fromkeys([*client.get_grant_types(), "refresh_token"])])
        client.name = one_line(client.name) or "Unnamed client"
        client.data = None  # the rest of what a stranger sent is of no use


def is_this_server(resources: Iterable[str]) -> bool:
    """Check a token's audience. One that names no resource is for the server that issued it."""
    addresses = (settings.HARK_MCP_URL, settings.HARK_BASE_URL)
    return all(resource.rstrip("/") in addresses for resource in resources)


def check_redirect_uri(uri: str) -> None:
    """Allow https, loopback http, and an application's own scheme."""
    try:
        parts = urlsplit(uri)
        is_plain = uri.isascii() and uri.isprintable() and len(uri) <= 1000 and parts.port != 0
    except ValueError:
        raise ValidationError("The redirect URI is malformed.") from None
    # A browser and a parser disagree about the host of `http://a\@b/`.
    if not is_plain or parts.fragment or "@" in parts.netloc or "\\" in uri or not parts.scheme:
        raise ValidationError("The redirect URI is malformed.")
    if parts.scheme in _UNSAFE_SCHEMES or (parts.scheme == "https" and not parts.hostname):
        raise ValidationError("The redirect URI must lead to an application.")
    if parts.scheme == "http" and parts.hostname not in LOOPBACK:
        raise ValidationError("A redirect URI that leaves this computer must use https.")


def issue_secret(client_id: str) -> str:
    secret = secrets.token_urlsafe(48)
    hashed = make_password(secret, hasher=ClientSecretHasher())
    Client.objects.filter(pk=client_id).update(secret=hashed)
    return secret


def ensure_cli_client() -> None:
    """The `hark` command is the one client that need not register."""
    defaults = {
        "name": "Hark CLI",
        "type": Client.Type.PUBLIC,
        "scopes": "\n".join(settings.IDP_OIDC_SCOPE_CHOICES),
        "grant_types": f"{Client.GrantType.DEVICE_CODE}\nrefresh_token",
    }
    Client.objects.get_or_create(pk=CLI_CLIENT, defaults=defaults)


def mark_as_used(clients: QuerySet[Client]) -> None:
    clients.filter(data__isnull=True).update(data={"used": True})


def prune(*, before: datetime) -> None:
    """Delete old unused clients beyond a cap, since anyone may register. Used ones all stay."""
    mark_as_used(Client.objects.filter(pk__in=Token.objects.values("client")))
    unused = Client.objects.filter(data__isnull=True).exclude(pk=CLI_CLIENT)
    newest = unused.order_by("-created_at")[:MAX_UNUSED_CLIENTS].values("pk")
    unused.filter(created_at__lt=before).exclude(pk__in=newest).delete()


def _on_any_port(uri: str) -> str:
    """allauth lets `localhost` vary its port only if it was registered without one."""
    parts = urlsplit(uri)
    is_localhost = parts.scheme == "http" and parts.hostname == "localhost"
    return parts._replace(netloc="localhost").geturl() if is_localhost else uri
