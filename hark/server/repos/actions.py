"""Look at a linked repository, and ask for its export."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet

from hark.common import limits
from hark.common.errors import Conflict, NotFound
from hark.server.accounts.actor import Right
from hark.server.core.fast import Param, compiled_query
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import NotYet, enqueue
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.repos import commit_search
from hark.server.repos.activity import observed_commits, observed_publications, observed_tags
from hark.server.repos.models import Commit, Publication, Repository, Tag
from hark.server.repos.names import repo_with_key
from hark.server.repos.sync import sync

EXPORT_DELAY_SECONDS = 5  # for a burst of changes to become one commit


class Activity(NamedTuple):
    commits: list[Commit]
    tags: list[Tag]
    publications: list[Publication]
    problem: str


def linked_repositories(project: Project) -> list[Repository]:
    linked = project.repositories.exclude(location="")
    return sorted(linked, key=lambda repository: not repository.is_primary)


def linked_repository(project: Project, key: str | None) -> Repository | None:
    """Return the linked repository with this key or, without a key, the primary."""
    linked = project.repositories.exclude(location="")
    return linked.filter(Q(name=key) if key else Q(pk=project.pk)).first()


def get_repository(access: Access, name: str) -> Repository:
    """Return the linked repository of this name or, without a name, the primary."""
    access.require(Right.READ)
    limits.check_text("name", name, limits.TITLE)
    if repository := linked_repository(access.project, name.lower()):
        return repository
    if name:
        raise NotFound(f"{access.project.code} has no linked repository of that name.")
    raise Conflict("This project has no linked repository.")


def sync_repository(access: Access, name: str = "") -> Repository:
    access.require(Right.PROPOSE)
    return _sync_or_queue(get_repository(access, name))


def repository_activity(
    access: Access, *, branch: str, since: datetime | None, limit: int, query: str, paths: list[str]
) -> Activity:
    """Return what is recent or, given words or paths, only the commits that match."""
    limits.check_text("query", query)
    limits.check_list("paths", paths, limits.PATH)
    project = access.project
    access.require(Right.READ)
    repository = refresh(project, access.repo)
    repository_ids = [repo_with_key(project, access.repo).id]
    commits = observed_commits(repository_ids, branch=branch)
    tags = observed_tags(repository_ids)
    published = observed_publications(repository_ids)
    if since:
        published = published.filter(at__gte=since)
        commits = commits.filter(at__gte=since)
        tags = tags.filter(commit__at__gte=since)
    problem = ""
    if repository is None:
        problem = "No repository is linked. A person can link one in the project's settings."
    elif repository.sync_error:
        problem = "The repository cannot be read just now, so this may be stale."
    if query.strip() or paths:
        matches = commit_search.matching(repository_ids, commits, query, paths, limit)
        return Activity(matches, [], [], problem)
    return Activity(
        list(commits.prefetch_related("tags")[:limit]),
        list(tags[:limit]),
        list(published[:limit]),
        problem,
    )


def refresh(project: Project, key: str | None) -> Repository | None:
    repository = linked_repository(project, key)
    return _sync_or_queue(repository) if repository else None


def _sync_or_queue(repository: Repository) -> Repository:
    """Sync a linked folder now, unless a long sync is under way. For a forge, queue a job."""
    if repository.is_remote:
        enqueue(Task.SYNC_REPOSITORY, repository.pk)
    else:
        with suppress(NotYet):
            sync(repository)
    return repository


def queue_export(project: Project) -> None:
    for repository in _exporting(project=project.pk):
        delay = EXPORT_DELAY_SECONDS if repository.is_remote else 0
        enqueue(Task.EXPORT_FILES, repository.pk, after_seconds=delay)


@compiled_query
def _exporting(project: Param) -> QuerySet[Repository]:
    return Repository.objects.filter(project=project, export=True).only("location")
