import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from hark import limits
from hark.accounts.actor import Actor, Right
from hark.errors import Conflict, Forbidden, Invalid
from hark.jobs.outbox import NotYet, enqueue
from hark.projects.access import changing, require
from hark.projects.models import Project
from hark.repos.activity import observed_commits, observed_tags
from hark.repos.git import Git, GitError
from hark.repos.models import Commit, Repository, Tag
from hark.repos.sync import sync

_GIT_URL = re.compile(r"[a-z+]+://|[\w.-]+@[\w.-]+:", re.IGNORECASE)


class Activity(NamedTuple):
    commits: list[Commit]
    tags: list[Tag]
    problem: str


def linked_repository(project: Project) -> Repository | None:
    return Repository.objects.filter(project=project).exclude(location="").first()


def link_repository(actor: Actor, project: Project, *, location: str, export: bool) -> Repository:
    require(actor, Right.MANAGE, project)
    current = linked_repository(project)
    if current is None or location != current.location:
        # A path lets Hark read and write the server's disk, which is not a workspace's to give.
        if not actor.user.is_administrator:
            raise Forbidden("Only this Hark's administrator may link a path on the server.")
        location = str(_working_tree(location))
    with changing(actor, Right.MANAGE, project) as gate:
        if Repository.objects.filter(location=location).exclude(project=project).exists():
            raise Invalid("Another project is linked to this repository.", field="location")
        changes: dict[str, object] = {"location": location, "export": export}
        if current is None or location != current.location:
            changes |= {"refs": None, "default_branch": "", "synced_at": None, "sync_error": ""}
        repository, _ = Repository.objects.update_or_create(project=project, defaults=changes)
        gate.append("repository.linked", repository)
        enqueue("repos.sync", project.pk)
        queue_export(project)
    return repository


def unlink_repository(actor: Actor, project: Project) -> None:
    """Stop reading and exporting. What was observed stays, and so do the exported files."""
    with changing(actor, Right.MANAGE, project) as gate:
        if repository := linked_repository(project):
            repository.location, repository.export = "", False
            repository.save(update_fields=["location", "export"])
            gate.append("repository.unlinked", repository)


def sync_repository(actor: Actor, project: Project) -> Repository:
    require(actor, Right.PROPOSE, project)
    repository = refresh(project)
    if repository is None:
        raise Conflict("This project has no linked repository.")
    return repository


def repository_activity(
    actor: Actor, project: Project, *, branch: str, since: datetime | None, limit: int
) -> Activity:
    require(actor, Right.READ, project)
    repository = refresh(project)
    commits, tags = observed_commits(project, branch=branch), observed_tags(project)
    if since:
        commits = commits.filter(committed_at__gte=since)
        tags = tags.filter(commit__committed_at__gte=since)
    problem = ""
    if repository is None:
        problem = "No repository is linked. A person can link one in the project's settings."
    elif repository.sync_error:
        problem = "The repository cannot be read just now, so this may be stale."
    return Activity(list(commits.prefetch_related("tags")[:limit]), list(tags[:limit]), problem)


def refresh(project: Project) -> Repository | None:
    """Look at the linked repository now, unless a long sync is already doing so."""
    repository = linked_repository(project)
    if repository:
        with suppress(NotYet):
            sync(repository)
    return repository


def queue_export(project: Project) -> None:
    if Repository.objects.filter(project=project, export=True).exists():
        enqueue("exports.write", project.pk)


def _working_tree(location: str) -> Path:
    def refuse(reason: str) -> Invalid:
        return Invalid(reason, field="location")

    limits.check_text("location", location, 1000)
    if _GIT_URL.match(location.strip()):
        raise refuse("Hark links a folder on its own machine. Clone the URL, and link the clone.")
    try:
        path = Path(location.strip()).expanduser()
        if not path.is_absolute():
            raise refuse("Give the full path of the repository's folder.")
        return Git(path.resolve(strict=True)).top_level()
    except (OSError, RuntimeError):
        raise refuse("There is no such folder on the server, or Hark cannot read it.") from None
    except GitError as error:
        raise refuse(f"That is not the top folder of a git checkout. git says: {error}") from None
