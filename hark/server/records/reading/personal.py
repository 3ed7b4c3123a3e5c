"""Personal memory: what one person's agents know about them, and nobody else's do."""

import re

from django.db.models import Q

from hark.server.accounts.actor import Right
from hark.server.projects.access import Access, get_access
from hark.server.records.models import Record, RecordQuerySet
from hark.server.records.reading.queries import find_workspace_rule, get_record
from hark.server.records.reading.refs import find_record, parse_ref


def applies_in(access: Access) -> Q:
    """The personal records that bear on work in a project."""
    return Q(tied_to=access.project) | (Q() if access.actor.only_project else Q(tied_to=None))


def in_force(access: Access) -> RecordQuerySet:
    memory = access.memory
    records = memory.records.whole().in_force() if memory else Record.objects.none()
    return records.filter(applies_in(access))


def find(access: Access, name: str) -> Record | None:
    memory = access.memory
    if memory is None:
        return None
    records = memory.records.whole().filter(applies_in(access))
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
    """Also by a ref such as V-003/D-1, of any project that the caller may see."""
    code, _, ref = name.strip().partition("/")
    is_qualified = re.fullmatch("[VvWw]-[0-9]{1,12}", code) and parse_ref(ref)
    if not is_qualified or find_record(access.project.records.all(), name):  # a key may look so
        return get_shared_or_own(access, name)
    other = get_access(access.actor, code)
    return find_workspace_rule(other, ref) or get_record(other, ref)
