"""How allauth's sign-in and sign-up behave in Hark."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.urls import reverse

from hark.common.errors import Conflict
from hark.server.accounts import invitations
from hark.server.accounts.first_owner import needs_owner


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """allauth asks this for GitHub and OpenID Connect sign-ups too."""
        if settings.HARK_OPEN_SIGNUP:
            return not needs_owner()
        return invitations.find(request.session.get(invitations.SESSION_KEY, "")) is not None

    def save_user(self, request: HttpRequest, *arguments: Any, **options: Any) -> Any:
        try:
            with transaction.atomic():
                return super().save_user(request, *arguments, **options)
        except IntegrityError:  # another tab was quicker
            raise Conflict("That address has an account already. Sign in instead.") from None

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        """Whoever opened an invitation, and turned out to have an account, goes back to it."""
        key = request.session.pop(invitations.SESSION_KEY, "")
        if invitations.find(key):
            return reverse("invitation", args=[key])
        return str(super().get_login_redirect_url(request))

    def get_reset_password_from_key_url(self, key: str) -> str:
        """Return the link at the public address, whatever host the request named."""
        uidb36, _, token = key.partition("-")
        path = reverse("account_reset_password_from_key", args=[uidb36, token])
        return f"{settings.HARK_BASE_URL}{path}"
