"""Link one of a project's repositories to a folder on this machine, or to a git URL."""

import re
from pathlib import Path
from typing import Any

from django.db.models import Q

from hark.common import limits
from hark.common.errors import Conflict, Forbidden, Invalid
from hark.common.text.remotes import remote_name, suggested_name
from hark.server.accounts.actor import Actor, Right
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import Gate
from hark.server.core.sealing import seal
from hark.server.projects.access import Access
from hark.server.projects.actions import note_reach_changed
from hark.server.projects.models import Project, State
from hark.server.repos import agents, locations, names
from hark.server.repos.actions import queue_export
from hark.server.repos.deploy_keys import new_deploy_key
from hark.server.repos.forges import FORGES, forge_at
from hark.server.repos.git import Git, GitError
from hark.server.repos.locations import refusal
from hark.server.repos.models import Repository
from hark.server.repos.sync import folder_remote

DEFAULT_EXPORT_BRANCH = "hark/record"

_BRANCH = re.compile(r"(?!HEAD$|refs/)(?!.*(?:\.\.|\.lock(?:/|$)|\.$))\w[\w.-]*(?:/\w[\w.-]*)*")
_NO_REMOTE: dict[str, Any] = {
    **dict.fromkeys(["export_branch", "token", "token_user", "deploy_key", "public_key"], ""),
    "forge": "",
    "is_trusted": False,
}
_NEVER_SYNCED: dict[str, Any] = {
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
    rule_files: list[str] | None = None,
    name: str = "",
    is_new: bool = False,
) -> Repository:
    """Link the named repository, or the primary. With `is_new`, never replace a linked one.

    A token, branch or forge that is left out is kept, while the location is the same.
    So is `rule_files`, wherever the repository moves.
    """
    project = access.project
    access.require(Right.MANAGE)
    access.require_open()
    limits.check_text("location", location, limits.PATH)
    location = location.strip()
    default_name = suggested_name(location) if is_new else ""
    name = names.checked_name(name) if name.strip() else default_name
    current = _row_for(project, name)
    if is_new and current.location:
        raise Conflict(f"{project.code} already has a repository called {name}.")
    if locations.is_url(location):
        fields = _fields_for_url(access.actor, current, location, export_branch, token, forge)
    elif current.location and location == current.location:
        fields = {"location": location, "known_as": folder_remote(current.git)}
    elif may_link_a_folder(access):
        folder = _working_tree(location)
        fields = _NO_REMOTE | {"location": str(folder), "known_as": folder_remote(Git(folder))}
    else:
        raise Forbidden("Only this Hark's administrator may link a path on the server.")
    if rule_files is not None:
        fields["rule_files"] = agents.checked(rule_files)

    with access.gate(Right.MANAGE) as gate:
        if is_new and project.remote not in ("", fields["known_as"]):
            _keep_primary_for_its_remote(gate, project)
        repository = _row_for(project, name)
        if repository.location != current.location:
            raise Conflict("Someone has just changed this project's repositories. Look again.")
        _refuse_if_linked_elsewhere(repository, fields)
        has_moved = fields["location"] != repository.location
        if has_moved:
            fields |= _NEVER_SYNCED
        vars(repository).update(fields, export=export)
        repository.name = repository.name or name or suggested_name(fields["location"])
        repository.save()
        if has_moved:
            repository.publications.update(merged=False, removed=True)
            enqueue(Task.DROP_MIRRORS, project.pk)
        if repository.is_remote and repository.is_primary:
            project.remote = repository.known_as  # by which `hark init` finds it from a clone
            project.save(update_fields=["remote"])
        gate.append("repository.linked", repository, project)
        note_reach_changed(gate, project)
        enqueue(Task.SYNC_REPOSITORY, repository.pk)
        project.exported_files.filter(repo=repository.key).update(written="")  # so they are due
        queue_export(project)
    return repository


def _row_for(project: Project, name: str) -> Repository:
    """Return the named row, or a new and unsaved one. The first name goes to the primary."""
    rows = {row.key: row for row in project.repositories.all()}
    primary = rows.get("") or Repository(id=project.pk, project=project)
    if not (name and primary.name) or name == primary.name:
        return primary
    if name in rows:
        return rows[name]
    if len(rows) >= names.MAX_REPOSITORIES:
        raise Invalid(f"A project has at most {names.MAX_REPOSITORIES} repositories.", field="name")
    return Repository(project=project, name=name)


def _keep_primary_for_its_remote(gate: Gate, project: Project) -> None:
    """Name the primary after the checkout that the project began in, so no other takes it."""
    primary = _row_for(project, "")
    if not primary.name:
        primary.name = suggested_name(project.remote)
        primary.known_as = project.remote
        primary.save()
        gate.append("repository.named", primary)


def _refuse_if_linked_elsewhere(repository: Repository, fields: dict[str, Any]) -> None:
    others = Repository.objects.exclude(pk=repository.pk).exclude(location="")
    same = Q(location=fields["location"])
    others.filter(same, project__state=State.DELETED).update(location="")  # not yet purged
    same_remote = Q(known_as=fields["known_as"]) if fields["known_as"] else same
    if twin := others.filter(same | same_remote, project=repository.project_id).first():
        raise refusal(f"This repository is linked already, as {twin.name}.")
    if locations.is_url(fields["location"]):  # an error must not reveal what other workspaces link
        others = others.filter(project__workspace=repository.project.workspace_id)
    if others.filter(same).exists():
        raise refusal("Another project is linked to this repository.")


def is_another(repository: Repository, location: str) -> bool:
    """Say whether a location is a different repository, and not another way to the same one."""
    is_the_same = repository.known_as and repository.known_as == remote_name(location)
    return not (is_the_same or location.strip().rstrip("/") == repository.location)


def may_link_a_folder(access: Access) -> bool:
    """Allow only the administrator, since a path lets Hark read and write the server's disk."""
    return access.actor.user.is_administrator and Right.MANAGE in access.rights


def unlink_repository(access: Access, *, name: str = "") -> None:
    """Stop reading and exporting, and forget the credentials. What was observed stays."""
    project = access.project
    with access.gate(Right.MANAGE) as gate:
        repository = _row_for(project, name)
        if repository.location:
            vars(repository).update(_NO_REMOTE, location="", export=False)
            repository.save()
            gate.append("repository.unlinked", repository)
            enqueue(Task.DROP_MIRRORS, project.pk)


def _fields_for_url(
    actor: Actor,
    current: Repository,
    location: str,
    branch: str,
    token: str,
    forge: str | None,
) -> dict[str, Any]:
    remote, token_in_url = locations.parse(location, has_a_token=bool(token.strip()))
    kept = current if current.location == remote.url else Repository()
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
    user = "" if remote.scheme == "ssh" else remote.user
    deploy_key = kept.deploy_key
    public_key = kept.public_key
    if remote.scheme == "ssh" and not deploy_key:
        deploy_key, public_key = new_deploy_key()
    return {
        "location": remote.url,
        "known_as": remote_name(remote.url),
        "export_branch": branch,
        "is_trusted": is_trusted,
        "token": seal(token) or kept.token,
        "token_user": seal(user) if user or token_in_url else kept.token_user,
        "deploy_key": deploy_key,
        "public_key": public_key,
        "forge": forge or forge_at(remote.host),
        **({"throttled_until": None, "forge_error": ""} if token else {}),  # it has its own quota
    }


def _working_tree(location: str) -> Path:
    try:
        path = Path(location).expanduser()
        if not path.is_absolute():
            raise refusal("Give a git URL, or the full path of the repository's folder.")
        return Git(path.resolve(strict=True)).top_level()
    except (OSError, RuntimeError):
        raise refusal("There is no such folder on the server, or Hark cannot read it.") from None
    except GitError as error:
        raise refusal(f"That is not the top folder of a git checkout. git says: {error}") from None
