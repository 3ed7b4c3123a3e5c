"""Keep credentials for repositories and webhooks encrypted, under a key outside the database."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


class Unsealable(Exception):
    """The secret was sealed under another secret key."""


def seal(secret: str, *, key: str = "") -> str:
    """Encrypt the secret. With a `key`, the server alone cannot open it again."""
    return _cipher(key).encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str, *, key: str = "") -> str:
    try:
        return _cipher(key).decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        raise Unsealable("Hark's secret key has changed, so set this up again.") from None


def _cipher(key: str) -> Fernet:
    derived = salted_hmac("hark.credentials", key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(derived))
