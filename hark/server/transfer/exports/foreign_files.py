"""An export is held while someone else's text is in its place. A person says what becomes of it."""

from uuid import UUID

from hark.common.errors import Conflict, Unwritable
from hark.common.formats import ownership
from hark.common.formats.working_tree import WorkingTree
from hark.server.accounts.actor import Right
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.projects.access import Access
from hark.server.repos.git import GitError
from hark.server.repos.models import Repository
from hark.server.transfer.exports.files import files_of
from hark.server.transfer.exports.remote import read_exported

_CHANGED = "That file no longer holds the export, or has changed. Look at it again."


def folder_of(repository: Repository) -> WorkingTree:
    git = repository.git
    return WorkingTree(git.root, lambda *arguments: git.run(*arguments).decode(errors="replace"))


def allow_replacing(access: Access, repository: Repository, name: str, *, checksum: str) -> None:
    """Let the export replace the text with this checksum, which the person was told of."""
    with access.gate(Right.MANAGE):
        access.require_open()
        held = files_of(repository).filter(name=name, foreign=checksum).exclude(foreign="")
        if not held.update(may_replace=checksum):
            raise Conflict(_CHANGED)
        enqueue(Task.EXPORT_FILES, repository.pk)


def read_foreign_file(access: Access, repository: Repository, name: str) -> bytes:
    access.require(Right.MANAGE)
    if not files_of(repository).filter(name=name).exclude(foreign=""):
        raise Conflict(_CHANGED)
    try:
        is_remote = repository.is_remote
        return read_exported(repository, name) if is_remote else folder_of(repository).read(name)
    except (Unwritable, GitError) as error:
        raise Conflict(f"{name} cannot be read: {error}.") from None


def note_imported(repository: Repository, name: str, content: bytes, batch_id: UUID) -> None:
    checksum = ownership.checksum(name, content)
    files_of(repository).filter(name=name).update(imported=checksum, imported_in=batch_id)
