"""The OAuth pages that a person sees."""

from typing import Any
from urllib.parse import urlsplit

from allauth.core.internal.httpkit import add_query_params
from allauth.idp.oidc import views
from allauth.idp.oidc.internal.oauthlib import device_codes
from allauth.idp.oidc.internal.resources import get_resources
from allauth.idp.oidc.models import Client
from csp.decorators import csp_replace
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.decorators import method_decorator

from hark.common.errors import Invalid
from hark.common.names import CLI_CLIENT, LOOPBACK
from hark.server.accounts.oauth import clients
from hark.server.accounts.oauth.client_documents import is_a_document, read_document
from hark.server.web.oauth.parameters import edited, known_scopes


# Browsers hold the redirect back to the client against form-action.
@method_decorator(csp_replace({"form-action": None}), name="dispatch")
class Consent(views.AuthorizationView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Tell the client who answers, as RFC 9207 says. Hark's own pages have no scheme."""
        response = super().dispatch(request, *args, **kwargs)
        if urlsplit(target := response.get("Location", "")).scheme:
            response["Location"] = add_query_params(target, {"iss": settings.HARK_BASE_URL})
        return response

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        sent = request.GET
        try:
            clients.check_redirect_uri(sent.get("redirect_uri", ""))
            get_resources(request)
            if request.user.is_authenticated and is_a_document(sent.get("client_id", "")):
                read_document(sent["client_id"])
        except (ValidationError, ValueError) as error:
            reason = error.messages[0] if isinstance(error, ValidationError) else "Bad resource."
            raise Invalid(f"The client asked for something that Hark refuses. {reason}") from None
        if not sent.get("code_challenge") or "\0" in "".join(sent.dict().values()):
            raise Invalid("The client must use PKCE, with the method S256.")
        # No `prompt=none`: every grant is a person's choice.
        scope = known_scopes(sent.get("scope", ""))
        request.GET = edited(sent, scope=scope, prompt=None)  # type: ignore[assignment]
        request.META["QUERY_STRING"] = request.GET.urlencode()
        return super().get(request)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        request.GET = edited(request.GET, prompt=None)  # type: ignore[assignment]
        return super().post(request)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        target = urlsplit(self._request_info["redirect_uri"])
        client_id = self._request_info["client_id"]
        is_web = target.scheme in ("http", "https")
        return super().get_context_data(**kwargs) | {
            "asks_to_write": "write" in self._scopes,
            "redirect_host": target.hostname if is_web else f"{target.scheme}://{target.netloc}",
            "client_host": urlsplit(client_id).hostname if is_a_document(client_id) else "",
            "is_local": not is_web or target.hostname in LOOPBACK,
        }


class DeviceConsent(views.DeviceAuthorizationView):
    """allauth's page grants whatever the device asked for. This one lets the person give less."""

    def _dispatch_authorization(
        self, request: HttpRequest, user_code: str, device_code: str, client: Client
    ) -> HttpResponse:
        state = cache.get(device_codes.cache_device_code_key(device_code))
        if request.method != "POST":
            asks_to_write = "write" in state["scope"]
            context = {"client": client, "user_code": user_code, "asks_to_write": asks_to_write}
            context["starts_ticked"] = client.pk == CLI_CLIENT  # hooks are there to hand off
            return render(request, "idp/oidc/device_authorization_confirm_form.html", context)
        if "write" not in request.POST.getlist("scopes"):
            device_codes.update_device_state(device_code, {**state, "scope": ["read"]})
        return super()._dispatch_authorization(request, user_code, device_code, client)
