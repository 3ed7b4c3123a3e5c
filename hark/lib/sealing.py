"""Keep credentials for repositories and webhooks encrypted, under a key outside the database."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


class Unsealable(Exception):
    """What was sealed under another secret key."""


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        raise Unsealable("Hark's secret key has changed, so set this up again.") from None


def _cipher() -> Fernet:
    key = salted_hmac("hark.credentials", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
