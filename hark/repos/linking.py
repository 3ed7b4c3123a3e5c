"""Link a project to a folder on this machine, or to a git URL."""

import re
from pathlib import Path
from typing import Any

from hark.accounts.actor import Actor, Right
from hark.base import limits
from hark.base.errors import Forbidden, Invalid
from hark.jobs.names import Task
from hark.jobs.outbox import enqueue
from hark.lib.sealing import seal
from hark.projects.access import Access
from hark.repos import locations
from hark.repos.actions import linked_repository, queue_export
from hark.repos.deploy_keys import new_deploy_key
from hark.repos.forges import FORGES, forge_at
from hark.repos.git import Git, GitError
from hark.repos.models import Repository
from hark.text.remotes import remote_name

DEFAULT_EXPORT_BRANCH = "hark/record"

_BRANCH = re.compile(r"(?!HEAD$|refs/)(?!.*(?:\.\.|\.lock(?:/|$)|\.$))\w[\w.-]*(?:/\w[\w.-]*)*")
_NO_REMOTE: dict[str, Any] = {
    **dict.fromkeys(["export_branch", "token", "token_user", "deploy_key", "public_key"], ""),
    "forge": "",
    "is_trusted": False,
}
_UNREAD: dict[str, Any] = {
    **dict.fromkeys(["refs", "tried_at", "synced_at", "throttled_until"]),
    **dict.fromkeys(["default_branch", "sync_error", "forge_error"], ""),
    "forge_state": {},
    "trailers_read": [],
    "export_awaits_merge": False,
}


def link_repository(
    access: Access,
    *,
    location: str,
    export: bool,
    export_branch: str = "",
    token: str = "",
    forge: str | None = None,
) -> Repository:
    """A token, branch or forge that is left out is kept, while the location is the same."""
    project = access.project
    access.require(Right.MANAGE)
    access.require_open()
    limits.check_text("location", location, limits.PATH)
    current = linked_repository(project)
    location = location.strip()
    if locations.is_url(location):
        fields = _remote(access.actor, current, location, export_branch, token, forge)
    elif current and location == current.location:
        fields = {"location": location}
    elif may_link_a_folder(access):
        fields = _NO_REMOTE | {"location": str(_working_tree(location))}
    else:
        raise Forbidden("Only this Hark's administrator may link a path on the server.")

    with access.gate(Right.MANAGE) as gate:
        rivals = Repository.objects.filter(location=fields["location"]).exclude(project=project)
        if locations.is_url(location):  # an error must not reveal what other workspaces link
            rivals = rivals.filter(project__workspace=project.workspace_id)
        if rivals.exists():
            raise Invalid("Another project is linked to this repository.", field="location")
        has_moved = current is None or fields["location"] != current.location
        repository, _ = Repository.objects.update_or_create(
            project=project, defaults={**fields, **(_UNREAD if has_moved else {}), "export": export}
        )
        if has_moved:
            repository.publications.update(merged=False, removed=True)
            enqueue(Task.DROP_MIRRORS, project.pk)
        if repository.is_remote:  # by which `hark init` finds the project from a clone
            project.remote = remote_name(repository.location)
            project.save(update_fields=["remote"])
        gate.append("repository.linked", repository, project)
        enqueue(Task.SYNC_REPOSITORY, project.pk)
        queue_export(project)
    return repository


def may_link_a_folder(access: Access) -> bool:
    """A path lets Hark read and write the server's disk, so owning the workspace is not enough."""
    return access.actor.user.is_administrator and Right.MANAGE in access.rights


def unlink_repository(access: Access) -> None:
    """Stop reading and exporting, and forget the credentials. What was observed stays."""
    project = access.project
    with access.gate(Right.MANAGE) as gate:
        if repository := linked_repository(project):
            Repository.objects.filter(pk=project.pk).update(**_NO_REMOTE, location="", export=False)
            repository.refresh_from_db()
            gate.append("repository.unlinked", repository)
            enqueue(Task.DROP_MIRRORS, project.pk)


def _remote(
    actor: Actor,
    current: Repository | None,
    location: str,
    branch: str,
    token: str,
    forge: str | None,
) -> dict[str, Any]:
    remote, token_in_url = locations.parse(location)
    kept = current if current and current.location == remote.url else Repository()
    is_trusted = actor.user.is_administrator or kept.is_trusted
    locations.vetted_address(remote, is_trusted=is_trusted)

    token = token.strip() or token_in_url
    if not re.fullmatch(r"[!-~]{0,1000}", token):
        raise Invalid("A token has no spaces, and at most 1,000 characters.", field="token")
    branch = branch.strip() or kept.export_branch or DEFAULT_EXPORT_BRANCH
    if len(branch) > 200 or not _BRANCH.fullmatch(branch):
        raise Invalid("That is not a name that a branch can have.", field="export_branch")
    forge = kept.forge if forge is None else forge
    if forge and (forge not in FORGES or not remote.host):
        raise Invalid(f"forge is one of {', '.join(FORGES)}, and needs a host.", field="forge")
    deploy_key = kept.deploy_key
    public_key = kept.public_key
    if remote.scheme == "ssh" and not deploy_key:
        deploy_key, public_key = new_deploy_key()
    return {
        "location": remote.url,
        "export_branch": branch,
        "is_trusted": is_trusted,
        "token": seal(token) or kept.token,
        "token_user": seal(remote.user) if token_in_url else kept.token_user,
        "deploy_key": deploy_key,
        "public_key": public_key,
        "forge": forge or forge_at(remote.host),
        **({"throttled_until": None, "forge_error": ""} if token else {}),  # it has its own quota
    }


def _working_tree(location: str) -> Path:
    def refuse(reason: str) -> Invalid:
        return Invalid(reason, field="location")

    try:
        path = Path(location.strip()).expanduser()
        if not path.is_absolute():
            raise refuse("Give a git URL, or the full path of the repository's folder.")
        return Git(path.resolve(strict=True)).top_level()
    except (OSError, RuntimeError):
        raise refuse("There is no such folder on the server, or Hark cannot read it.") from None
    except GitError as error:
        raise refuse(f"That is not the top folder of a git checkout. git says: {error}") from None
