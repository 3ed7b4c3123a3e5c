"""Read the operator's settings. A wrong one stops start-up with one line that names it."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import django
import environ
from django.core.exceptions import ImproperlyConfigured

from hark.common import network
from hark.common.files import read_text
from hark.common.locations import DEFAULT_HOST, DEFAULT_PORT, data_folder

_SWITCH = {
    **dict.fromkeys(["on", "true", "yes", "1"], True),
    **dict.fromkeys(["off", "false", "no", "0"], False),
}
_MAILER_OPTIONS = {
    "EMAIL_HOST": "host",
    "EMAIL_PORT": "port",
    "EMAIL_HOST_USER": "username",
    "EMAIL_HOST_PASSWORD": "password",
    "EMAIL_USE_TLS": "use_tls",
    "EMAIL_USE_SSL": "use_ssl",
    "EMAIL_TIMEOUT": "timeout",
}

KEY_FILE = "secret_key"
SHARED_CACHE = "_HARK_SHARED_CACHE"  # `hark serve` names this file to its own processes
ADDRESS_FILE = "address"  # at which `hark serve` last served


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int, *, minimum: int = 0) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdigit() and minimum <= int(value) < 10**9):
        raise ImproperlyConfigured(f"{name} must be a whole number, {minimum} or more.")
    return int(value)


def switch(name: str) -> bool:
    value = text(name, "off").lower()
    if value not in _SWITCH:
        raise ImproperlyConfigured(f"{name} must be on or off.")
    return _SWITCH[value]


def together(*names: str) -> list[str] | None:
    """Return the values of variables that make sense only as a set, or None if none is given."""
    values = [text(name) for name in names]
    if any(values) and not all(values):
        given = next(name for name in names if text(name))
        raise ImproperlyConfigured(f"{names[values.index('')]} must be set, since {given} is.")
    return values if all(values) else None


def url(name: str, *schemes: str) -> str:
    value = text(name)
    with suppress(ValueError):
        parts = urlsplit(value)
        if not value or (parts.scheme in schemes and parts.hostname and parts.port != 0):
            return value
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ImproperlyConfigured(f"{name} must be a URL that starts with {starts}.")


def origins(name: str) -> list[str]:
    values = [origin.rstrip("/") for origin in text(name).lower().replace(",", " ").split()]
    if not all(re.fullmatch(r"[a-z][a-z-]*://[^/*?#@]+", origin) for origin in values):
        raise ImproperlyConfigured(f"{name} must list origins such as https://chat.example.com.")
    return values


def redis_url() -> str:
    value = url("REDIS_URL", "redis", "rediss")
    parts = urlsplit(value)
    if not re.fullmatch(r"/?\d*", parts.path):
        raise ImproperlyConfigured("REDIS_URL may end only in a database number, such as /0.")
    if parts.scheme != "rediss":
        return value
    # Left to itself, Celery would take any certificate.
    options = {"ssl_cert_reqs": "required", **dict(parse_qsl(parts.query))}
    if authorities := network.authorities():
        options.setdefault("ssl_ca_certs", authorities[-1])  # OpenSSL reads the first by itself
    return parts._replace(query=urlencode(options)).geturl()


def mail() -> dict[str, Any]:
    """Return Django's mail settings. Without `EMAIL_URL`, Hark sends nothing."""
    backend = "django.core.mail.backends.dummy.EmailBackend"
    options = {}
    if address := url("EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl"):
        given = environ.Env.email_url_config(address)
        backend = given["EMAIL_BACKEND"]
        port = 465 if given.get("EMAIL_USE_SSL") else 587 if given.get("EMAIL_USE_TLS") else 25
        given |= {"EMAIL_PORT": given["EMAIL_PORT"] or port, "EMAIL_TIMEOUT": 10}
        options = {name: given[name] for name in _MAILER_OPTIONS if name in given}
    if django.VERSION < (6, 1):
        return {"EMAIL_BACKEND": backend, **options}
    renamed = {_MAILER_OPTIONS[name]: value for name, value in options.items()}
    return {"MAILERS": {"default": {"BACKEND": backend, "OPTIONS": renamed}}}


def sign_in_providers() -> dict[str, Any]:
    """Return allauth's configuration for each outside sign-in that the operator has set up."""
    providers: dict[str, Any] = {}
    if github := together("HARK_GITHUB_CLIENT_ID", "HARK_GITHUB_CLIENT_SECRET"):
        app = {"client_id": github[0], "secret": github[1]}
        providers["github"] = {"APPS": [app], "SCOPE": ["user:email"]}
    if oidc := together("HARK_OIDC_CLIENT_ID", "HARK_OIDC_CLIENT_SECRET", "HARK_OIDC_ISSUER"):
        server = {"server_url": url("HARK_OIDC_ISSUER", "https", "http")}
        names = {"provider_id": "sso", "name": text("HARK_OIDC_NAME", "Single sign-on")}
        providers["openid_connect"] = {
            "APPS": [{**names, "client_id": oidc[0], "secret": oidc[1], "settings": server}],
            "OAUTH_PKCE_ENABLED": True,
        }
    return providers


def base_url() -> str:
    """Return the address for links. It defaults to the one at which `hark serve` last served."""
    default = (
        read_text(str(data_folder() / ADDRESS_FILE)) or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    )
    address = text("HARK_BASE_URL", default).rstrip("/")
    with suppress(ValueError):
        parts = urlsplit(address)
        is_bare = not (parts.path or parts.query or parts.fragment or parts.username)
        if parts.scheme in ("http", "https") and parts.hostname and is_bare and parts.port != 0:
            default_port = {"http": ":80", "https": ":443"}[parts.scheme]
            return address.lower().removesuffix(default_port)
    raise ImproperlyConfigured(
        "HARK_BASE_URL must be an address such as https://hark.example.com, with no path."
    )


def data_dir() -> Path:
    folder = data_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise ImproperlyConfigured(
            f"HARK_DATA_DIR ({folder}) cannot be made a private folder: {error.strerror}."
        ) from None
    return folder


def secret_key(folder: Path) -> str:
    if given := text("HARK_SECRET_KEY"):
        if len(given) < 50:
            raise ImproperlyConfigured("HARK_SECRET_KEY must have at least 50 characters.")
        return given
    path = folder / KEY_FILE
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=folder) as new:
                new.write(secrets.token_urlsafe(48))
                new.flush()
                os.fsync(new.fileno())
                with suppress(FileExistsError):  # two processes started at once; one key wins
                    os.link(new.name, path)
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(
            f"HARK_DATA_DIR ({folder}) cannot hold the secret key: {error.strerror}."
        ) from None


def database(folder: Path) -> dict[str, Any]:
    address = text("DATABASE_URL")
    if not address:
        return {
            "ENGINE": "hark.server.core.sqlite",
            "NAME": folder / "hark.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "timeout": 30,
                "cached_statements": 512,
                # With less than FULL, a power cut can lose a write that was acknowledged.
                # On macOS a plain fsync leaves the data in the drive's cache.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
                "PRAGMA fullfsync=ON",
            },
        }
    with suppress(ValueError):
        if urlsplit(address).scheme in ("postgres", "postgresql"):
            config: dict[str, Any] = environ.Env.db_url_config(address)
            if config["NAME"]:
                # Without the last, the pool's back-off would outlast a long outage by minutes.
                pool = {"min_size": 1, "max_size": 20, "timeout": 10, "reconnect_timeout": 10}
                options = {
                    "connect_timeout": 5,
                    "application_name": "hark",
                    **config.get("OPTIONS", {}),
                    "pool": pool,
                }
                return config | {"ENGINE": "hark.server.core.postgresql", "OPTIONS": options}
    raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.")
