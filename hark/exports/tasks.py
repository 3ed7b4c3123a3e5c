"""Export a project into its linked working tree."""

from pathlib import Path

from django.db.models import Max

from hark import clock
from hark.celery import app
from hark.exports.models import ExportedFile
from hark.exports.render import FILES, File
from hark.formats import exported
from hark.formats.agents_md import Unwritable
from hark.formats.working_tree import write_exported
from hark.jobs.leases import lease
from hark.jobs.outbox import NotYet
from hark.projects.models import Project
from hark.repos.git import Git
from hark.repos.models import Repository
from hark.repos.sync import sync

RETRY_PROBLEM_SECONDS = 30


@app.task(name="exports.write")
def export_project(project_id: str) -> None:
    repository = Repository.objects.filter(project__id=project_id, export=True).first()
    if repository is None:
        return
    project, root = repository.project, Path(repository.location)
    sync(repository)
    with lease(f"export:{project_id}"):
        if repository.sync_error:
            _hold_all(project, f"the repository cannot be read: {repository.sync_error}")
            raise NotYet(RETRY_PROBLEM_SECONDS)
        if operation := Git(root).operation_in_progress():
            _hold_all(project, f"a {operation} is in progress; Hark waits until it is over")
            raise NotYet
        if not all([_export(project, root, file) for file in FILES]):  # noqa: C419 (try each)
            raise NotYet(RETRY_PROBLEM_SECONDS)  # so that mending the file is all it takes


def _export(project: Project, root: Path, file: File) -> bool:
    row, _ = ExportedFile.objects.get_or_create(project=project, name=file.name)
    text = file.render(project)
    if (checksum := exported.checksum(text)) != row.checksum:
        records = project.records.filter(kind__in=file.kinds)
        row.checksum = checksum
        row.position = records.aggregate(last=Max("changed_position"))["last"] or 1
    event = project.chain.events.get(position=row.position)
    try:
        write_exported(
            root, file.name, exported.stamped(text, position=event.position, event_hash=event.hash)
        )
    except Unwritable as problem:
        row.problem = str(problem)
    else:
        row.problem, row.exported_at = "", clock.now()
    row.save()
    return not row.problem


def _hold_all(project: Project, problem: str) -> None:
    for file in FILES:
        ExportedFile.objects.update_or_create(
            project=project, name=file.name, defaults={"problem": problem}
        )
