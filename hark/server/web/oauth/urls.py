"""allauth's provider under its own paths and names, less the OpenID Connect routes."""

from django.urls import include, path

from hark.server.web.oauth import consent, endpoints

provider_patterns = [
    path("authorize", consent.Consent.as_view(), name="authorization"),
    path("device", consent.DeviceConsent.as_view(), name="device_authorization"),
    path("api/clients", endpoints.Registration.as_view(), name="client_registration"),
    path("api/device/code", endpoints.DeviceCode.as_view(), name="device_code"),
    path("api/token", endpoints.Token.as_view(), name="token"),
    path("api/revoke", endpoints.Revocation.as_view(), name="revoke"),
]

urlpatterns = [
    path(".well-known/oauth-authorization-server", endpoints.metadata),
    path("identity/o/", include(([path("", include((provider_patterns, "oidc")))], "idp"))),
]
