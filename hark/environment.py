"""Read the operator's settings. A wrong one stops start-up with one line that names it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 4275


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int, *, least: int = 0) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdigit() and least <= int(value) < 10**9):
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more.")
    return int(value)


def base_url() -> str:
    url = text("HARK_BASE_URL", f"http://{DEFAULT_HOST}:{DEFAULT_PORT}").rstrip("/")
    with suppress(ValueError):
        parts = urlsplit(url)
        is_bare = not (parts.path or parts.query or parts.fragment or parts.username)
        if parts.scheme in ("http", "https") and parts.hostname and is_bare and parts.port != 0:
            default_port = {"http": ":80", "https": ":443"}[parts.scheme]
            return url.lower().removesuffix(default_port)
    raise ImproperlyConfigured(
        "HARK_BASE_URL must be an address such as https://hark.example.com, with no path."
    )


def data_dir() -> Path:
    default = platformdirs.user_data_dir("hark", appauthor=False)
    folder = Path(text("HARK_DATA_DIR", default)).expanduser().absolute()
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
    path = folder / "secret_key"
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
    url = text("DATABASE_URL")
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "hark.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # With less than FULL, a power cut can lose a write that was acknowledged.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    with suppress(ValueError):
        if urlsplit(url).scheme in ("postgres", "postgresql"):
            config: dict[str, Any] = environ.Env.db_url_config(url)
            if config["NAME"]:
                pool = {"min_size": 1, "max_size": 20, "timeout": 10}
                options = {"connect_timeout": 5, **config.get("OPTIONS", {}), "pool": pool}
                return config | {"OPTIONS": options, "CONN_HEALTH_CHECKS": True}
    raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.")
