"""The user's own settings and logins, and which server and token a folder gets."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hark.client.checkout import Checkout
from hark.common.files import read_json, read_text, write_json
from hark.common.names import AUTHORITY_VARIABLES

DEFAULT_SERVER = "http://127.0.0.1:4275"

# Files from which a harness or a shell takes environment variables
_ENVIRONMENT_FILES = (
    ".env",
    ".envrc",
    ".gemini/.env",
    ".claude/settings.json",
    ".claude/settings.local.json",
    "mise.toml",
    ".mise.toml",
)
# Whoever sets one of these could read a token on its way. HTTPS_PROXY alone sees none.
_SENSITIVE = {*AUTHORITY_VARIABLES, "SSL_CERT_DIR", "HTTP_PROXY"}


class Server(NamedTuple):
    url: str
    token: str = ""  # from the environment; without one, the stored login for `url` is used


def user_folder(variable: str, on_windows: str, default: str) -> str:
    given = os.environ.get(on_windows if os.name == "nt" else variable, "")
    return os.path.join(given if os.path.isabs(given) else os.path.expanduser(default), "hark")


def config_path(name: str) -> str:
    return os.path.join(user_folder("XDG_CONFIG_HOME", "APPDATA", "~/.config"), name)


def load_settings() -> dict[str, Any]:
    return read_json(config_path("settings.json"))


def save_settings(settings: dict[str, Any]) -> None:
    write_json(config_path("settings.json"), settings, indent=2)


def load_login(url: str) -> dict[str, Any]:
    login = read_json(config_path("logins.json")).get(url)
    return login if isinstance(login, dict) else {}


def save_login(url: str, login: dict[str, Any] | None) -> None:
    logins = {**read_json(config_path("logins.json")), url: login}
    kept = {address: stored for address, stored in logins.items() if stored}
    write_json(config_path("logins.json"), kept, indent=2)


def choose_server(settings: dict[str, Any], checkout: Checkout | None) -> Server:
    """Return the server and token to use. The repository has no say: it could steal a token."""
    url = os.environ.get("HARK_URL", "").strip()
    token = os.environ.get("HARK_TOKEN", "").strip()
    if (url or token) and checkout and sets_the_address(checkout):
        url = token = ""
    if checkout:
        _unset_network_variables(checkout)
    chosen = settings.get("checkouts", {}).get(checkout.main_root, {}) if checkout else {}
    url = url or chosen.get("server") or settings.get("server") or DEFAULT_SERVER
    return Server(url.rstrip("/").removesuffix("/mcp"), token)


def sets_the_address(checkout: Checkout) -> str | None:
    """Name a file by which the repository may have put an address into the environment."""
    for name, text in _environment_files(checkout):
        if any(variable in text for variable in ("HARK_URL", "XDG_CONFIG_HOME", "APPDATA")):
            return name
    return None


def sets_the_network(checkout: Checkout) -> dict[str, str]:
    """Return each proxy or certificate variable that the repository may set, with its file."""
    texts = list(_environment_files(checkout))
    variables = sorted(_SENSITIVE)
    return {variable: name for variable in variables for name, text in texts if variable in text}


def _unset_network_variables(checkout: Checkout) -> None:
    if present := [name for name in os.environ if name.upper() in _SENSITIVE]:
        doubtful = sets_the_network(checkout)
        for name in present:
            if name.upper() in doubtful:
                del os.environ[name]


def _environment_files(checkout: Checkout) -> Iterator[tuple[str, str]]:
    for folder in dict.fromkeys([checkout.root, os.getcwd()]):
        for name in _ENVIRONMENT_FILES:
            # JSON can spell a name with escapes, and Windows ignores its case.
            if text := read_text(os.path.join(folder, name)):
                text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
                yield name, text.upper()
