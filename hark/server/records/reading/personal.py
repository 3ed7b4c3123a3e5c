"""Personal memory: what one person's agents know about them, and nobody else's do."""

import re

from django.db.models import Q

from hark.server.accounts.actor import Right
from hark.server.projects.access import Access, get_access
from hark.server.projects.models import Project
from hark.server.records.models import Record, RecordQuerySet
from hark.server.records.reading.queries import find_workspace_rule, get_record
from hark.server.records.reading.refs import find_record, parse_ref


def _records(access: Access) -> RecordQuerySet:
    """Return the actor's personal records that bear on work in the project."""
    if access.memory is None:
        return Record.objects.none()
    return bearing_on(access.memory, access.project, only_tied=bool(access.actor.only_project))


def bearing_on(memory: Project, project: Project, *, only_tied: bool) -> RecordQuerySet:
    applies = Q(tied_to=project) if only_tied else Q(tied_to=project) | Q(tied_to=None)
    return memory.records.whole().filter(applies)


def in_force(access: Access) -> RecordQuerySet:
    return _records(access).in_force()


def find(access: Access, name: str) -> Record | None:
    if access.memory is None:
        return None
    records = _records(access)
    return find_record(records.filter(tied_to=access.project), name) or find_record(records, name)


def get_shared_or_own(access: Access, name: str) -> Record:
    access.require(Right.READ)
    shared = find_record(access.project.records.whole(), name)
    return (
        shared
        or find_workspace_rule(access, name)
        or find(access, name)
        or get_record(access, name)
    )


def get_from_anywhere(access: Access, name: str) -> Record:
    """Find a record here or, by a ref such as V-003/D-1, in any project the caller may see."""
    code, _, ref = name.strip().partition("/")
    is_qualified = re.fullmatch("[VvWw]-[0-9]{1,12}", code) and parse_ref(ref)
    if not is_qualified or find_record(access.project.records.all(), name):  # a key may look so
        return get_shared_or_own(access, name)
    other = get_access(access.actor, code)
    return find_workspace_rule(other, ref) or get_record(other, ref)
