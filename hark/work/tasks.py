from datetime import timedelta

from django.conf import settings

from hark import clock
from hark.celery import app
from hark.errors import Refusal
from hark.projects.models import Project
from hark.work.drafts import stop
from hark.work.lessons import check_citations
from hark.work.models import Session


@app.task(name="work.sweep")
def stop_idle_sessions() -> None:
    idle_since = clock.now() - timedelta(seconds=settings.HARK_SESSION_IDLE_SECONDS)
    for session in Session.objects.filter(ending="", last_seen_at__lt=idle_since):
        try:
            stop(session)
        except Refusal:  # a draft that is refused must not keep every other session open
            stop(session, may_draft=False)


@app.task(name="work.check_lessons")
def check_lessons(project_id: str) -> None:
    check_citations(Project.objects.get(pk=project_id))
