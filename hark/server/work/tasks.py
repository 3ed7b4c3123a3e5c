from contextlib import suppress
from datetime import timedelta

from django.conf import settings

from hark.common.errors import Refusal
from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue_once
from hark.server.projects.actions import reached_by
from hark.server.projects.models import Project, State
from hark.server.repos.actions import linked_repositories
from hark.server.repos.git import GitError
from hark.server.repos.models import Repository
from hark.server.work.models import Session
from hark.server.work.plan import broken_checks, trailers
from hark.server.work.reports.drafts import stop
from hark.server.work.reports.lessons import check_citations


def stop_idle_sessions() -> None:
    idle_since = clock.now() - timedelta(seconds=settings.HARK_SESSION_IDLE_SECONDS)
    for session in Session.objects.filter(ending="", last_seen_at__lt=idle_since):
        try:
            stop(session)
        except Refusal:  # a draft that is refused must not keep every other session open
            stop(session, may_draft=False)


def check_lessons(project_id: str) -> None:
    check_citations(Project.objects.get(pk=project_id))


def queue_check_of_warnings(repository: Repository) -> None:
    if broken_checks.warnings_of_broken_checks(repository.project).exists():
        enqueue_once(Task.CHECK_WARNINGS, repository.project_id)


def check_warnings(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state=State.ACTIVE):
        for reached in reached_by(project) if project.holds_workspace_rules else [project]:
            broken_checks.close_mended_warnings(reached)


def read_trailers(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state=State.ACTIVE):
        for repository in linked_repositories(project):
            with suppress(GitError):  # the sync reports that
                trailers.read_trailers(project, repository)
