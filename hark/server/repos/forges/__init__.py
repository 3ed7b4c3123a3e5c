"""All that is particular to a forge. Another is one module, named in `FORGES`."""

import re
from urllib.parse import unquote

from hark.common.text.remotes import web_host
from hark.server.repos.forges.base import Forge
from hark.server.repos.forges.github import GitHub
from hark.server.repos.forges.gitlab import GitLab

FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab}


def forge_at(host: str) -> str:
    """Return the name of the forge whose public site this is, or an empty string."""
    return next((name for name, forge in FORGES.items() if forge.is_at(web_host(host))), "")


def publication_in(link: str) -> tuple[str, str] | None:
    """Return the plain URL and the key of the pull request or release that a link leads to."""
    for forge in FORGES.values():
        if match := re.fullmatch(rf"(https?://.+{forge.publication_path})\S*", link):
            key = match[2] or match[3]
            return unquote(match[1].rstrip("/")), unquote(key.rstrip("/")).replace("\0", "")
    return None
