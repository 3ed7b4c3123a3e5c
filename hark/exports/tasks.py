"""Export a project into its linked working tree."""

from pathlib import Path

from hark import clock
from hark.celery import app
from hark.exports.files import current_text
from hark.exports.models import ExportedFile
from hark.exports.render import FILES, File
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
    row = ExportedFile.objects.filter(project=project, name=file.name)
    try:
        write_exported(root, file.name, current_text(project, file))
    except Unwritable as problem:
        row.update(problem=str(problem))
        return False
    row.update(problem="", exported_at=clock.now())
    return True


def _hold_all(project: Project, problem: str) -> None:
    for file in FILES:
        ExportedFile.objects.update_or_create(
            project=project, name=file.name, defaults={"problem": problem}
        )
