"""Personal memory: what one person's agents know about them, and nobody else's do."""

from dataclasses import replace

from django.db.models import Q, QuerySet

from hark.accounts.actor import Actor, Right
from hark.base.errors import Conflict, Invalid, NotFound
from hark.projects.access import changing, find_memory, require
from hark.projects.actions import open_memory
from hark.projects.models import Project
from hark.records import visibility
from hark.records.kinds import PERSONAL, get_kind
from hark.records.models import Record
from hark.records.reading.queries import get_record, reachable_by
from hark.records.reading.refs import find_record
from hark.records.search import ranking
from hark.records.writing import edits, transitions
from hark.records.writing.request import Origin
from hark.records.writing.result import WriteResult
from hark.records.writing.writer import write_record


def applies_in(actor: Actor, project: Project) -> Q:
    """The personal records that bear on work in a project."""
    return (Q(tied_to=None) | Q(tied_to=project)) & reachable_by(actor)


def in_force(actor: Actor, project: Project) -> QuerySet[Record]:
    memory = find_memory(actor)
    records = visibility.in_force(memory) if memory else Record.objects.none()
    return records.filter(applies_in(actor, project))


def find(actor: Actor, project: Project, name: str) -> Record | None:
    memory = find_memory(actor)
    if memory is None:
        return None
    records = visibility.everything(memory).filter(applies_in(actor, project))
    return find_record(records.filter(tied_to=project), name) or find_record(records, name)


def get_shared_or_own(actor: Actor, project: Project, name: str) -> Record:
    require(actor, Right.READ, project)
    shared = find_record(visibility.everything(project), name)
    return shared or find(actor, project, name) or get_record(actor, project, name)


def search_own(actor: Actor, project: Project, query: str, *, limit: int) -> list[Record]:
    memory = find_memory(actor)
    if memory is None:
        return []
    holding = set(in_force(actor, project).values_list("pk", flat=True))
    matches = ranking.Ranker(memory, query).rank(PERSONAL)
    return ranking.load(memory, [match for match in matches if match.id in holding], limit)


def is_meant_for_memory(actor: Actor, project: Project, entry: edits.Entry) -> bool:
    """An entry that does not say is personal if what it corrects is, or if it is a preference."""
    if entry.personal is not None:
        return entry.personal
    if entry.revises:
        return get_shared_or_own(actor, project, entry.revises).is_personal
    kind = get_kind(entry.kind).name
    if entry.key and (own := find(actor, project, entry.key)) and own.kind == kind:
        return True
    return entry.only_here or kind == "preference"


def remember(actor: Actor, project: Project, entry: edits.Entry, *, retry_key: str) -> WriteResult:
    """Write while at work in `project`. The write names no session, since a team reads those."""
    require(actor, Right.READ, project)
    actor.require_among(Right.PROPOSE, actor.narrowed(set(Right)))
    memory = open_memory(actor)
    tied_to = project.pk if entry.only_here or actor.only_project else None
    if entry.key and not tied_to and (known := find(actor, project, entry.key)):
        tied_to = known.tied_to_id
    if entry.revises:  # one key may name a record in each project, and one for all
        if (own := find(actor, project, entry.revises)) is None:
            raise NotFound("Your personal memory has no such record for this project.")
        entry = replace(entry, revises=own.ref)
    request = edits.entry_request(actor, memory, replace(entry, conflicts_with=[]))
    origin = Origin(idempotency_key=retry_key and f"{project.pk}:{actor.only_project}:{retry_key}")
    return write_record(actor, memory, replace(request, tied_to=tied_to), origin)


def tie(actor: Actor, record: Record, *, to: Project | None) -> None:
    if not record.is_personal:
        raise Invalid("Only a personal record can be tied to a project.")
    with changing(actor, Right.REVIEW, record.project) as gate:
        record = record.project.records.get(pk=record.pk)
        rivals = record.project.records.filter(key=record.key, tied_to=to).exclude(key="")
        if rival := rivals.exclude(pk=record.pk).first():
            raise Conflict(f"{rival.ref} has the same key there.")
        transitions.tie(gate, record, to=to)
