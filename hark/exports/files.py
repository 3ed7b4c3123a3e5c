"""The exported files' current text, stamped."""

from django.db.models import Max

from hark.accounts.actor import Right
from hark.exports.models import ExportedFile
from hark.exports.render import FILES, File
from hark.projects.access import Access
from hark.projects.models import Project
from hark.text import exported


def get_files(access: Access) -> dict[str, str]:
    access.require(Right.READ)
    return {file.name: current_text(access.project, file) for file in FILES}


def current_text(project: Project, file: File) -> str:
    """The stamp is remembered, and moves only when the text does."""
    row, _ = ExportedFile.objects.get_or_create(project=project, name=file.name)
    text = file.render(project)
    if (checksum := exported.checksum(text)) != row.checksum:
        records = project.records.filter(kind__in=file.kinds)
        row.checksum = checksum
        row.position = records.aggregate(last=Max("changed_position"))["last"] or 1
        row.save(update_fields=["checksum", "position"])
    event = project.chain.events.filter(position__gte=row.position).earliest("position")
    return exported.stamped(text, position=event.position, event_hash=event.hash)
