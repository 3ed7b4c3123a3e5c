"""Whether a checkout really belongs to the project that it names.

Anybody can commit a `.hark/project` that says V-001. Hooks act only where the user has run
`hark init`, or where the project itself links the folder or one of its remotes.
"""

import os
from contextlib import suppress
from typing import Any

from hark.client import git_files
from hark.client.checkout import Checkout
from hark.client.config import save_settings
from hark.client.state import Store
from hark.common import files
from hark.common.text import exported

# In git's own folder, which worktrees share and a clone does not copy. The path alone would also
# vouch for whatever is cloned there next.
CLONE_ID = "hark-clone"
HOW_TO_JOIN = "If it does, run `hark init` there."


def vouch(checkout: Checkout, entry: dict[str, Any]) -> None:
    """Fill in a checkout's entry of the user's settings."""
    entry |= {"project": checkout.code, "remotes": checkout.remotes}
    if not _clone_id(checkout):
        files.write_bytes(_clone_id_path(checkout), os.urandom(16).hex().encode())
    entry["clone"] = _clone_id(checkout)


def withdraw(checkout: Checkout) -> None:
    files.remove(_clone_id_path(checkout))


def is_vouched_for(checkout: Checkout, settings: dict[str, Any], store: Store) -> bool:
    """Return whether hooks may act here, by what this machine remembers: it must hold offline."""
    _complete_an_earlier_entry(checkout, settings)
    joined = [
        entry
        for entry in settings.get("checkouts", {}).values()
        if (entry.get("server"), entry.get("project")) == (store.server.url, checkout.code)
    ]
    if (clone := _clone_id(checkout)) and any(entry.get("clone") == clone for entry in joined):
        return True
    links = store.read("links")
    remotes = [name for entry in joined for name in entry["remotes"]] + links.get("remotes", [])
    if set(remotes) & set(checkout.remotes):
        return True
    checksums = links.get("folders", [])
    folders = _folders(checkout) if checksums else []
    return any(exported.checksum(folder) in checksums for folder in folders)


def unvouched_notice(checkout: Checkout, store: Store) -> str:
    """Return what the person is told about a checkout that nobody has vouched for."""
    name = store.read("links").get("name")
    project = f"your project {checkout.code}, “{name}”" if name else f"the project {checkout.code}"
    return (
        f"Hark's hooks do nothing in {checkout.root}. It names {project}, but is not known to "
        "belong to it."
    )


def _complete_an_earlier_entry(checkout: Checkout, settings: dict[str, Any]) -> None:
    """Add the project to a checkout's entry that release 0.2 saved without one."""
    entry = settings.get("checkouts", {}).get(checkout.main_root)
    if entry and "project" not in entry:
        with suppress(OSError):
            vouch(checkout, entry)
            save_settings(settings)


def _folders(checkout: Checkout) -> list[str]:
    """Return the checkout's own folders, and each folder that it has as a remote."""
    top = git_files.main_worktree(checkout.top)
    remotes = [url.removeprefix("file://") for url in git_files.remote_urls(top)]
    folders = [os.path.realpath(os.path.join(top, path)) for path in remotes]
    return [checkout.root, top, *(path.removesuffix(f"{os.sep}.git") for path in folders)]


def _clone_id_path(checkout: Checkout) -> str:
    return os.path.join(git_files.common_dir(checkout.top), CLONE_ID)


def _clone_id(checkout: Checkout) -> str:
    return files.read_text(_clone_id_path(checkout))
