from hark.celery import app
from hark.jobs.outbox import enqueue
from hark.repos.models import Repository
from hark.repos.sync import sync


@app.task(name="repos.sync")
def sync_one(project_id: str) -> None:
    for repository in Repository.objects.filter(project__id=project_id).exclude(location=""):
        sync(repository)


@app.task(name="repos.sync_all")
def sync_all() -> None:
    for project_id in Repository.objects.exclude(location="").values_list("pk", flat=True):
        enqueue("repos.sync", project_id)
