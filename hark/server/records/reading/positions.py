"""Where in a project's ledger each kind of record last changed, to key caches on."""

from typing import Any

from django.db.models import QuerySet, Subquery

from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records.models import Record


def last_changed(project: Project, kinds: tuple[str, ...]) -> list[int]:
    """Return a position for each of two or more kinds; 0 if none was ever in force."""
    return [position or 0 for position in _last_changed(kinds, project=project.pk)[0]]


@compiled_query
def _last_changed(kinds: tuple[str, ...], project: Param) -> QuerySet[Project, tuple[Any, ...]]:
    newest = Record.objects.filter(project=project).order_by("-changed_position")
    positions: list[Any] = [
        Subquery(newest.filter(kind=kind).values("changed_position")[:1]) for kind in kinds
    ]
    return Project.objects.filter(pk=project).values_list(*positions)
