"""Keep credentials for repositories and webhooks encrypted, under a key outside the database."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.utils.crypto import salted_hmac

from hark.repos.git import GitError


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        raise GitError("Hark's secret key has changed, so set this up again.") from None


def new_deploy_key() -> tuple[str, str]:
    """Return the sealed private key, and the public one."""
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    public = key.public_key().public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    )
    return seal(private.decode()), f"{public.decode()} hark"


def _cipher() -> Fernet:
    key = salted_hmac("hark.credentials", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
