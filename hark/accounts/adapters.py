"""How allauth's sign-in and sign-up behave in Hark."""

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from hark.accounts import invitations
from hark.accounts.first_owner import needs_owner


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """allauth asks this for GitHub and OpenID Connect sign-ups too."""
        if settings.HARK_OPEN_SIGNUP:
            return not needs_owner()
        return invitations.find(request.session.get(invitations.SESSION_KEY, "")) is not None

    def get_reset_password_from_key_url(self, key: str) -> str:
        """At the public address, whatever host the request named."""
        uidb36, _, token = key.partition("-")
        path = reverse("account_reset_password_from_key", args=[uidb36, token])
        return f"{settings.HARK_BASE_URL}{path}"
