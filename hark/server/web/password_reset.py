"""allauth's "forgot password" form, for when mail is down."""

from typing import Any

from allauth.account.forms import ResetPasswordForm
from django.core import mail
from django.http import HttpRequest

from hark.common.errors import Unavailable


class ResetForm(ResetPasswordForm):
    def save(self, request: HttpRequest, **options: Any) -> str:
        try:
            # Whatever the address, so that a failure does not tell who has an account
            with mail.get_connection():
                pass
            return str(super().save(request, **options))
        except OSError:  # as all of smtplib's errors are
            raise Unavailable(
                "Hark cannot send mail just now. Try again later, or ask whoever runs it for a "
                "link from `hark reset-password`."
            ) from None
