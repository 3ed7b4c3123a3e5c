"""A client that names itself by the address of its metadata document, and does not register."""

import json
from urllib.parse import urlsplit

from allauth.idp.oidc.internal import cimd
from allauth.idp.oidc.models import Client
from django.conf import settings
from django.core.exceptions import ValidationError

from hark.server.accounts.oauth.clients import Adapter
from hark.server.core import outbound

MAX_BYTES = 10_000
_STORED_FIELDS = ["name", "type", "scopes", "grant_types", "response_types", "redirect_uris"]


def is_a_document(client_id: str) -> bool:
    return bool(cimd.is_cimd_url(client_id))


def read_document(client_id: str) -> None:
    """Keep the client as its document describes it now.

    allauth's own fetching stays off: anyone could set it off, and towards any address.
    """
    if not settings.HARK_CLIENT_DOCUMENTS:
        raise ValidationError(
            "It names itself by an address. This Hark reads those only with HARK_CLIENT_DOCUMENTS."
        )
    address = cimd.validate_client_id(client_id)
    document = _fetch(client_id)
    if document.get("token_endpoint_auth_method", "none") != "none":
        raise ValidationError("Its document must give none as token_endpoint_auth_method.")
    # The document speaks to every server, so it may list more than this one offers.
    offered = {"scope": "read write", "grant_types": ["authorization_code"]}
    client = cimd.validate_metadata(client_id, address, document | offered)
    Adapter().validate_client_registration(client=client)
    defaults = {name: getattr(client, name) for name in _STORED_FIELDS}
    Client.objects.update_or_create(pk=client_id, defaults=defaults)


def _fetch(url: str) -> dict[str, object]:
    host = urlsplit(url).hostname
    try:
        accept = {"Accept": "application/json"}
        reply = outbound.request(url, accept, is_trusted=False, largest=MAX_BYTES + 1)
    except outbound.Unreachable as error:
        raise ValidationError(str(error)) from None
    if reply.status != 200:
        raise ValidationError(f"{host} answered with the status {reply.status}.")
    if len(reply.body) > MAX_BYTES:
        raise ValidationError(f"Its document is over the limit of {MAX_BYTES:,} bytes.")
    try:
        return dict(json.loads(reply.body).items())
    except (ValueError, AttributeError, RecursionError):
        raise ValidationError(f"{host} did not answer with a JSON object.") from None
