"""Export a project into its linked repositories."""

from hark.common.errors import Unwritable
from hark.common.formats import ownership
from hark.common.formats.ownership import Foreign
from hark.common.text import exported
from hark.server.core import clock
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import NotYet, enqueue
from hark.server.projects.models import REACHABLE, Project
from hark.server.repos.actions import queue_export
from hark.server.repos.git import GitError
from hark.server.repos.models import Repository
from hark.server.repos.sync import repository_lease, sync
from hark.server.transfer.exports import linked_folder
from hark.server.transfer.exports.files import current_texts, files_of, owner_of_files
from hark.server.transfer.exports.foreign_files import folder_of
from hark.server.transfer.exports.models import ExportedFile
from hark.server.transfer.exports.remote import Problems, push_export
from hark.server.transfer.exports.render import FILES

RETRY_PROBLEM_SECONDS = 30
RETRY_REMOTE_PROBLEM_SECONDS = 120


def export_everywhere(project_id: str) -> None:
    for project in Project.objects.filter(pk=project_id):
        queue_export(project)


def export_repository(repository_id: str) -> None:
    exporting = Repository.objects.filter(export=True, project__state__in=REACHABLE)
    repository = exporting.filter(pk=repository_id).first()
    if repository is None or (repository.project.is_archived and not _owes_an_erasure(repository)):
        return
    sync(repository)
    with repository_lease(repository_id) as renew:
        if not exporting.filter(pk=repository.pk, location=repository.location).exists():
            return  # it was unlinked, or linked elsewhere, during the sync
        pause = RETRY_REMOTE_PROBLEM_SECONDS if repository.is_remote else RETRY_PROBLEM_SECONDS
        if repository.sync_error:
            _hold_all(repository, f"the repository cannot be read: {repository.sync_error}")
            raise NotYet(pause)
        if repository.is_remote and not repository.default_branch:
            _hold_all(repository, "the repository has no commit to build on yet")
            raise NotYet(pause)
        repository.project.refresh_from_db()
        position = repository.project.chain.position
        texts = current_texts(repository.project, repository.key)
        if repository.is_remote:
            try:
                problems = push_export(repository, texts, renew)
            except GitError as error:
                _hold_all(repository, str(error))
                raise  # the outbox tries again, and backs off
            enqueue(Task.SYNC_REPOSITORY, repository_id)
        else:
            erases = _owes_an_erasure(repository)
            texts = _to_write_now(repository, texts, erases=erases)
            problems = _write_all(repository, texts, erases=erases)
        _note_outcome(repository, texts, problems, position)
    if problems:
        raise NotYet(pause)  # so that mending the file is all it takes


def _owes_an_erasure(repository: Repository) -> bool:
    """Say whether a file that Hark wrote may hold text that has since been erased."""
    written = files_of(repository).exclude(exported_at=None)
    return written.filter(exported_position__lt=repository.project.erased_position).exists()


def _to_write_now(repository: Repository, texts: dict[str, str], *, erases: bool) -> dict[str, str]:
    """Return the texts to write now: all, those whose file has had a problem, or none."""
    rows = {row.name: row for row in files_of(repository)}
    for name, text in texts.items():
        if name in rows or (text and not exported.is_rule_file(name)):
            wanted = linked_folder.version_of_text(name, text)
            rows[name] = _save_file(repository, name, wanted=wanted)
    is_asked_for = erases or any(
        row.is_asked_for or (row.foreign and row.foreign == row.may_replace)
        for row in rows.values()
    )
    has_changed = any(row.wanted != row.written and not row.problem for row in rows.values())
    if not (is_asked_for or has_changed):
        held = {name for name, row in rows.items() if row.problem}
        if exported.DECISIONS in held:  # or its change would show that the rule files are due
            held.update(filter(exported.is_rule_file, texts))
        texts = {name: text for name, text in texts.items() if name in held}
    if texts and (operation := repository.git.operation_in_progress()):
        _hold_all(repository, f"a {operation} is in progress; Hark waits until it is over")
        raise NotYet
    if texts and not is_asked_for and linked_folder.obstacle(repository):
        files_of(repository).filter(foreign="").update(problem="")
        linked_folder.look_at_folder(repository)
        if files_of(repository).exclude(problem="").exists():
            raise NotYet(RETRY_PROBLEM_SECONDS)
        return {}
    return texts


def _write_all(repository: Repository, texts: dict[str, str], *, erases: bool) -> Problems:
    problems = {}
    owner = owner_of_files(repository)
    folder = folder_of(repository)
    left_over = folder.left_over(texts, owner) if exported.DECISIONS in texts else []
    for name, text in (texts | dict.fromkeys(left_over, "")).items():
        try:
            folder.write(name, text, owner, erases=erases)
        except Unwritable as problem:
            problems[name] = problem
    return problems


def _note_outcome(
    repository: Repository, texts: dict[str, str], problems: Problems, position: int
) -> None:
    # A rule's file has a row only while it has a problem, since there may be thousands.
    with_a_row = {name for name, text in texts.items() if text and not exported.is_rule_file(name)}
    with_a_row.update(problems)
    for row in files_of(repository):
        is_left_over = exported.is_rule_file(row.name) and exported.DECISIONS in texts
        if row.name not in with_a_row and (row.name in texts or is_left_over):
            row.delete()
    for name in sorted(with_a_row):
        problem = problems.get(name)
        foreign = ownership.checksum(name, problem.content) if isinstance(problem, Foreign) else ""
        outcome: dict[str, object] = {"problem": str(problem or ""), "foreign": foreign}
        if problem is None:
            outcome["exported_at"] = clock.now()
            outcome["exported_position"] = position
            outcome["written"] = linked_folder.version_of_text(name, texts[name])
        _save_file(repository, name, waits_because="", is_asked_for=False, **outcome)


def _hold_all(repository: Repository, problem: str) -> None:
    for file in FILES:
        _save_file(repository, file.name, problem=problem.rstrip("."), foreign="")


def _save_file(repository: Repository, name: str, **fields: object) -> ExportedFile:
    row, _ = ExportedFile.objects.update_or_create(
        project=repository.project, repo=repository.key, name=name, defaults=fields
    )
    return row
