"""For `hark init`: which of its project's repositories a checkout is, or how to add it."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import click

from hark.client.checkout import Checkout
from hark.client.cli import repo_info
from hark.client.cli.shared import Exit, Failure
from hark.client.git_files import main_worktree
from hark.client.http import Client
from hark.common.names import LOOPBACK
from hark.common.text.remotes import find_repo_index, suggested_name


class Placing(NamedTuple):
    name: str = ""  # for .hark/repo, where the remote cannot tell
    advice: str = ""


def place(client: Client, checkout: Checkout, *, wanted: str | None, yes: bool) -> Placing:
    root = Path(checkout.root)
    is_local = urlsplit(client.url).hostname in LOOPBACK
    remote = repo_info.remote_of(root)
    origin = repo_info.git(root, "remote", "get-url", "origin")
    clone = main_worktree(checkout.top)
    folder = origin if origin.startswith("/") else clone
    project = client.tool("get_venture", id_or_code=checkout.code)[0]
    query = urlencode({"path": folder} if is_local else {})
    linked = client.api("GET", f"projects/{checkout.code}/repos/?{query}")["results"]
    repos = project.get("repos") or linked or [{"name": "", "remote": project["remote"]}]
    known = [(repo["name"], repo["remote"]) for repo in repos]
    names = [name for name, _ in known]
    recognised_index = find_repo_index(known, checkout.identifiers)

    name_at_path = next((repo["name"] for repo in linked if repo.get("is_at_path")), "")
    name = (wanted or "").lower() or name_at_path
    if name and name in names:
        return Placing("" if names.index(name) == (recognised_index or 0) else name)
    is_the_first = not linked and not (project["remote"] and remote)
    if not name and (recognised_index is not None or is_the_first):
        return Placing()

    location = clone if is_local else _without_credentials(origin)
    name = name or suggested_name(remote or clone)
    if name in names or name != suggested_name(name):
        if wanted:
            raise Failure("A repository's name has only letters, digits, and . - _", Exit.USAGE)
        return Placing()  # a fork or a second clone of one that it has
    question = f"{checkout.code} does not know this repository. Add it, as {name}?"
    if not (yes or wanted or click.confirm(question, default=True)):
        return Placing()
    address = f"{project['url']}settings/repositories/new/"
    link = f"{address}?{urlencode({'name': name, 'location': location})}"
    advice = f"To add this repository as {name}, an owner confirms it at {link}\n"
    advice += "Until then, agents here are told what holds in the project's primary repository."
    return Placing("" if remote else name, advice)


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    is_http = parts.scheme.startswith("http")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl() if is_http else url
