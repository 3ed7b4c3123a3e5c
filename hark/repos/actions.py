"""Look at a linked repository, and ask for its export."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from hark.accounts.actor import Right
from hark.base.errors import Conflict
from hark.jobs.names import Task
from hark.jobs.outbox import NotYet, enqueue
from hark.projects.access import Access
from hark.projects.models import Project
from hark.repos.activity import observed_commits, observed_publications, observed_tags
from hark.repos.models import Commit, Publication, Repository, Tag
from hark.repos.sync import sync

EXPORT_DELAY_SECONDS = 5  # for a burst of changes to become one commit


class Activity(NamedTuple):
    commits: list[Commit]
    tags: list[Tag]
    publications: list[Publication]
    problem: str


def linked_repository(project: Project) -> Repository | None:
    return Repository.objects.filter(project=project).exclude(location="").first()


def sync_repository(access: Access) -> Repository:
    access.require(Right.PROPOSE)
    repository = refresh(access.project)
    if repository is None:
        raise Conflict("This project has no linked repository.")
    return repository


def repository_activity(
    access: Access, *, branch: str, since: datetime | None, limit: int
) -> Activity:
    project = access.project
    access.require(Right.READ)
    repository = refresh(project)
    commits = observed_commits(project, branch=branch)
    tags = observed_tags(project)
    published = observed_publications(project)
    if since:
        published = published.filter(at__gte=since)
        commits = commits.filter(at__gte=since)
        tags = tags.filter(commit__at__gte=since)
    problem = ""
    if repository is None:
        problem = "No repository is linked. A person can link one in the project's settings."
    elif repository.sync_error:
        problem = "The repository cannot be read just now, so this may be stale."
    return Activity(
        list(commits.prefetch_related("tags")[:limit]),
        list(tags[:limit]),
        list(published[:limit]),
        problem,
    )


def refresh(project: Project) -> Repository | None:
    """Look at a linked folder now, unless a long sync is doing so. A forge is left to a job."""
    repository = linked_repository(project)
    if repository and repository.is_remote:
        enqueue(Task.SYNC_REPOSITORY, project.pk)
    elif repository:
        with suppress(NotYet):
            sync(repository)
    return repository


def queue_export(project: Project) -> None:
    for repository in Repository.objects.filter(project=project, export=True).only("location"):
        delay = EXPORT_DELAY_SECONDS if repository.is_remote else 0
        enqueue(Task.EXPORT_FILES, project.pk, after_seconds=delay)
