"""The OAuth endpoints that programs call: allauth's own views, each behind a guard."""

import json
from typing import Any

from allauth.core.ratelimit import consume
from allauth.idp.oidc import views
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET

from hark.common.names import CLI_CLIENT
from hark.server.accounts.oauth import clients, grants, rotation
from hark.server.web.oauth.parameters import edited, known_scopes

_ENDPOINTS = {
    "authorization_endpoint": "authorization",
    "token_endpoint": "token",
    "registration_endpoint": "client_registration",
    "revocation_endpoint": "revoke",
    "device_authorization_endpoint": "device_code",
}


@login_not_required
@require_GET
def metadata(request: HttpRequest) -> HttpResponse:
    """Serve the document of RFC 8414. allauth's own offers OpenID Connect, and Hark does not."""
    base = settings.HARK_BASE_URL
    methods = ["none", "client_secret_basic", "client_secret_post"]
    document = {
        "issuer": base,
        **{key: base + reverse(f"idp:oidc:{name}") for key, name in _ENDPOINTS.items()},
        "scopes_supported": settings.IDP_OIDC_SCOPE_CHOICES,
        "response_types_supported": ["code"],
        "grant_types_supported": clients.GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": methods,
        "revocation_endpoint_auth_methods_supported": methods,
        "authorization_response_iss_parameter_supported": True,
    }
    if settings.HARK_CLIENT_DOCUMENTS:
        document["client_id_metadata_document_supported"] = True
    return JsonResponse(document)


class _Guarded:
    """Turn input that allauth cannot parse into an OAuth error, instead of a 500."""

    @method_decorator([csrf_exempt, login_not_required, never_cache])
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.GET or any("\0" in value for value in request.POST.dict().values()):
            return _error("invalid_request", "Send plain parameters, in the body.")
        try:
            response: HttpResponse = super().dispatch(request, *args, **kwargs)  # type: ignore[misc]
        except ValidationError as error:
            return _error("invalid_target", " ".join(error.messages))
        except ValueError:
            return _error("invalid_request", "A parameter is malformed.")
        return response


class Registration(_Guarded, views.ClientRegistrationView):
    def _get_client_metadata(self) -> dict[str, Any] | None:
        sent = super()._get_client_metadata()
        return sent and {**sent, "scope": "read write"}  # the person chooses, at each sign-in

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().post(request)
        reply = json.loads(response.content)
        if "client_secret" in reply:
            reply["client_secret"] = clients.issue_secret(reply["client_id"])
        return JsonResponse(reply, status=response.status_code)


class DeviceCode(_Guarded, views.DeviceCodeView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not consume(request, action="device_code"):
            return _error("slow_down", "Too many requests.", status=429)
        if request.POST.get("client_id") == CLI_CLIENT:
            clients.ensure_cli_client()
        request.POST = edited(request.POST, scope=known_scopes(request.POST.get("scope", "")))  # type: ignore[assignment]
        return super().post(request)


class Token(_Guarded, views.TokenView):
    def post(self, request: HttpRequest) -> HttpResponse:
        if request.POST.get("grant_type") == "refresh_token":
            return self._refresh(request)
        with transaction.atomic():
            response: HttpResponse = super().post(request)
            if response.status_code == 200:
                grants.record_grant(json.loads(response.content)["access_token"])
        return response

    def _refresh(self, request: HttpRequest) -> HttpResponse:
        sent = request.POST
        post = super().post
        # Clients repeat the scope that they asked for, which may be more than they were given.
        is_narrower = known_scopes(sent.get("scope", "")) == "read"
        request.POST = edited(sent, scope="read" if is_narrower else None)  # type: ignore[assignment]
        refusal = _error("invalid_grant", "This refresh token is unknown, spent or revoked.")

        def issue() -> bytes | None:
            nonlocal refusal
            response: HttpResponse = post(request)
            if response.status_code == 200:
                return response.content
            # allauth may have spent the token before it refused.
            transaction.set_rollback(True)
            refusal = response
            return None

        client = [sent.get("client_id"), sent.get("client_secret")]
        identity = json.dumps([*client, request.headers.get("Authorization")])
        reply = rotation.rotate(sent.get("refresh_token", ""), identity, issue)
        return HttpResponse(reply, content_type="application/json") if reply else refusal


class Revocation(_Guarded, views.RevokeView):
    pass


def _error(code: str, description: str, status: int = 400) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)
