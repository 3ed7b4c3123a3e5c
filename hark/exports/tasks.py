"""Export a project into its linked repository."""

from hark.exports.files import current_texts
from hark.exports.models import ExportedFile
from hark.exports.remote import push_export
from hark.exports.render import FILES
from hark.formats.agents_md import Unwritable
from hark.formats.working_tree import write_exported
from hark.jobs.names import Task
from hark.jobs.outbox import NotYet, enqueue
from hark.lib import clock
from hark.projects.models import REACHABLE
from hark.repos.git import GitError
from hark.repos.models import Repository
from hark.repos.sync import repository_lease, sync

RETRY_PROBLEM_SECONDS = 30
RETRY_REMOTE_PROBLEM_SECONDS = 120


def export_project(project_id: str) -> None:
    exporting = Repository.objects.filter(export=True, project__state__in=REACHABLE)
    repository = exporting.filter(project__id=project_id).first()
    if repository is None:
        return
    sync(repository)
    with repository_lease(project_id) as renew:
        if not exporting.filter(pk=repository.pk, location=repository.location).exists():
            return  # it was unlinked, or linked elsewhere, during the sync
        pause = RETRY_REMOTE_PROBLEM_SECONDS if repository.is_remote else RETRY_PROBLEM_SECONDS
        if repository.sync_error:
            _hold_all(repository, f"the repository cannot be read: {repository.sync_error}")
            raise NotYet(pause)
        if repository.is_remote and not repository.default_branch:
            _hold_all(repository, "the repository has no commit to build on yet")
            raise NotYet(pause)
        if not repository.is_remote and (operation := repository.git.operation_in_progress()):
            _hold_all(repository, f"a {operation} is in progress; Hark waits until it is over")
            raise NotYet

        texts = current_texts(repository.project)
        if repository.is_remote:
            try:
                problems = push_export(repository, texts, renew)
            except GitError as error:
                _hold_all(repository, str(error))
                raise  # the outbox tries again, and backs off
            enqueue(Task.SYNC_REPOSITORY, project_id)
        else:
            problems = _write_all(repository, texts)
        for row in ExportedFile.objects.filter(project__id=project_id):
            row.problem = problems.get(row.name, "")
            row.exported_at = row.exported_at if row.problem else clock.now()
            row.save(update_fields=["problem", "exported_at"])
    if problems:
        raise NotYet(pause)  # so that mending the file is all it takes


def _write_all(repository: Repository, texts: dict[str, str]) -> dict[str, str]:
    problems = {}
    for name, text in texts.items():
        try:
            write_exported(repository.git.root, name, text)
        except Unwritable as problem:
            problems[name] = str(problem)
    return problems


def _hold_all(repository: Repository, problem: str) -> None:
    for file in FILES:
        ExportedFile.objects.update_or_create(
            project=repository.project, name=file.name, defaults={"problem": problem.rstrip(".")}
        )
