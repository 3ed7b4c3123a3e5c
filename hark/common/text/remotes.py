"""Name git remotes, and match a checkout to a repository."""

import re
from collections.abc import Sequence

_SSH_HOSTS = {  # which take ssh on port 443
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}
_URL = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?(\w[\w.-]+)(?::\d+(?=/))?[:/]+(.+)", re.IGNORECASE)


def remote_name(url: str) -> str:
    """Return one spelling for a git remote, as `host/owner/name` and without credentials."""
    match = _URL.fullmatch(url.strip())
    if match is None or url.strip().lower().startswith("file:"):  # a path differs on each machine
        return ""
    path = re.split("[?#]|/-/", match[2])[0].rstrip("/").removesuffix(".git")
    return f"{web_host(match[1].lower())}/{path}".lower()


def web_host(host: str) -> str:
    return _SSH_HOSTS.get(host, host)


def suggested_name(location: str) -> str:
    """Return a name for a repository, from the end of its URL or path."""
    last = re.split(r"[/\\:]", location.rstrip("/\\"))[-1].lower().removesuffix(".git")
    return re.sub(r"[^a-z0-9._-]+", "-", last).strip("._-")[:40] or "main"


def find_repo_index(repos: Sequence[Sequence[str]], identifiers: Sequence[str]) -> int | None:
    """Return the index of the repository whose name or remote comes first among the identifiers."""
    for identifier in filter(None, identifiers):
        for index, name_and_remote in enumerate(repos):
            if identifier in name_and_remote:
                return index
    return None
