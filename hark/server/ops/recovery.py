"""A way back in for someone who is locked out, where no mail can be sent."""

from allauth.account.adapter import get_adapter
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings

from hark.common.errors import Invalid, NotFound
from hark.server.accounts.models import User


def reset_link(email: str, *, remove_two_factor: bool = False) -> str:
    """Return a link that resets a password. It is for the operator's shell, so takes no actor."""
    user = User.objects.exclude(email="").filter(email__iexact=email.strip()).first()
    if user is None:
        raise NotFound(f"Nobody here has the address {email}.")
    if remove_two_factor:
        if not settings.HARK_TWO_FACTOR:
            raise Invalid("HARK_TWO_FACTOR is off in this shell. Set it as the server has it.")
        from allauth.mfa.models import Authenticator  # installed only where it is switched on

        Authenticator.objects.filter(user=user).delete()
    key = f"{user_pk_to_url_str(user)}-{default_token_generator.make_token(user)}"
    return str(get_adapter().get_reset_password_from_key_url(key))
