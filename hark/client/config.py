"""The user's own settings and logins, and which server and token a folder gets."""

import os
import re
from typing import Any, NamedTuple

from hark.client.checkout import Checkout
from hark.client.git_files import top_of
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
# These choose the server, or the folder of the settings that do.
ADDRESS_VARIABLES = ("HARK_URL", "XDG_CONFIG_HOME", "APPDATA")
# Whoever sets one of these could read a token on its way. HTTPS_PROXY alone sees none.
_NETWORK_VARIABLES = (*AUTHORITY_VARIABLES, "SSL_CERT_DIR", "HTTP_PROXY")
_JSON_ESCAPE = r"\\u([0-9a-fA-F]{4})"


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
    network = [name for name in os.environ if name.upper() in _NETWORK_VARIABLES]
    doubtful = set_by_the_repository(checkout) if url or token or network else {}
    if doubtful.keys() & ADDRESS_VARIABLES:
        url = token = ""
    for name in network:
        if name.upper() in doubtful:
            del os.environ[name]
    chosen = settings.get("checkouts", {}).get(checkout.main_root, {}) if checkout else {}
    url = url or chosen.get("server") or settings.get("server") or DEFAULT_SERVER
    return Server(url.rstrip("/").removesuffix("/mcp"), token)


def set_by_the_repository(checkout: Checkout | None) -> dict[str, str]:
    """Return each address or network variable that the repository may set, with its file."""
    variables = (*ADDRESS_VARIABLES, *_NETWORK_VARIABLES)
    found: dict[str, str] = {}
    for folder in _folders_with_settings(checkout):
        for name in _ENVIRONMENT_FILES:
            # JSON can spell a name with escapes, and Windows ignores its case.
            if text := read_text(os.path.join(folder, name)):
                text = re.sub(_JSON_ESCAPE, lambda code: chr(int(code[1], 16)), text).upper()
                found |= {variable: name for variable in variables if variable in text}
    return found


def _folders_with_settings(checkout: Checkout | None) -> list[str]:
    """Return where such files count. direnv, mise and Gemini CLI also look in the folders above."""
    starts = [checkout.root, os.getcwd()] if checkout else [os.getcwd()]
    tops = list(map(top_of, starts))
    if not (checkout or os.path.exists(os.path.join(tops[0], ".git"))):
        return []  # outside a repository, such a file is the user's own
    folders = []
    for folder in starts:
        folders.append(folder)
        while any(folder.startswith(top + os.sep) for top in tops):
            folders.append(folder := os.path.dirname(folder))
    return list(dict.fromkeys(folders))
