from datetime import timedelta

from django.conf import settings

from hark import clock
from hark.celery import app
from hark.projects.models import Project
from hark.work.drafts import stop
from hark.work.lessons import check_citations
from hark.work.models import Session


@app.task(name="work.sweep")
def stop_idle_sessions() -> None:
    idle_since = clock.now() - timedelta(seconds=settings.HARK_SESSION_IDLE_SECONDS)
    for session in Session.objects.filter(ending="", last_seen_at__lt=idle_since):
        stop(session)


@app.task(name="work.check_lessons")
def check_lessons(project_id: str) -> None:
    check_citations(Project.objects.get(pk=project_id))
