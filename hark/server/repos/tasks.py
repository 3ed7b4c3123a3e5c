import shutil
from contextlib import ExitStack
from datetime import timedelta

from django.conf import settings

from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue_once
from hark.server.projects.models import State
from hark.server.repos.forges import FORGES
from hark.server.repos.models import Repository
from hark.server.repos.sync import repository_lease, sync

MINUTES_BETWEEN_POLLS = 2


def sync_one(repository_id: str) -> None:
    for repository in Repository.objects.filter(pk=repository_id).exclude(location=""):
        sync(repository)


def sync_all() -> None:
    """Queue a sync of every folder, and of each forge whose turn has come."""
    active = Repository.objects.filter(project__state=State.ACTIVE)
    for repository in active.exclude(location="").defer("refs"):
        minutes = MINUTES_BETWEEN_POLLS
        if repository.forge and not repository.token:
            minutes = FORGES[repository.forge].minutes_between_anonymous_polls
        cutoff = clock.now() - timedelta(minutes=minutes)
        is_fresh = repository.tried_at and repository.tried_at > cutoff
        if not (repository.is_remote and is_fresh):
            enqueue_once(Task.SYNC_REPOSITORY, repository.pk)


def drop_unused_mirrors(project_id: str) -> None:
    repositories = Repository.objects.filter(project__id=project_id)
    with ExitStack() as leases:
        for pk in {project_id, *map(str, repositories.values_list("pk", flat=True))}:
            leases.enter_context(repository_lease(pk))
        folders = set(settings.HARK_DATA_DIR.glob(f"mirrors/{project_id}-*"))
        for folder in folders - {repository.git.root for repository in repositories}:
            shutil.rmtree(folder)
