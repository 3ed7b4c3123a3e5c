from contextlib import suppress
from datetime import timedelta

from django.conf import settings

from hark.base.errors import Refusal
from hark.lib import clock
from hark.projects.models import Project, State
from hark.repos.actions import linked_repositories
from hark.repos.git import GitError
from hark.work.models import Session
from hark.work.plan import trailers
from hark.work.reports.drafts import stop
from hark.work.reports.lessons import check_citations


def stop_idle_sessions() -> None:
    idle_since = clock.now() - timedelta(seconds=settings.HARK_SESSION_IDLE_SECONDS)
    for session in Session.objects.filter(ending="", last_seen_at__lt=idle_since):
        try:
            stop(session)
        except Refusal:  # a draft that is refused must not keep every other session open
            stop(session, may_draft=False)


def check_lessons(project_id: str) -> None:
    check_citations(Project.objects.get(pk=project_id))


def read_trailers(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id, state=State.ACTIVE):
        for repository in linked_repositories(project):
            with suppress(GitError):  # the sync reports that
                trailers.read_trailers(project, repository)
