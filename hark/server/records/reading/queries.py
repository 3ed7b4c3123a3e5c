"""Reading records on behalf of an actor."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet

from hark.common import limits
from hark.common.errors import Invalid, NotFound
from hark.common.limits import MAX_COUNTED
from hark.common.text.plain import normalise
from hark.server.accounts.actor import Actor, Right
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import (
    Access,
    access_to,
    find_memory,
    list_projects,
    list_with_workspace_rules,
)
from hark.server.projects.models import Project
from hark.server.records.fields import CURATED, FIELDS
from hark.server.records.kinds import RULES, Kind, get_kind
from hark.server.records.models import (
    QUEUE_ORDER,
    Applicability,
    Original,
    Record,
    RecordQuerySet,
    Revision,
    Unjudged,
    Urgency,
    is_in_force,
    prefetch_citations,
)
from hark.server.records.policy import APPROVED, Acceptance
from hark.server.records.reach import Reach, reach_of
from hark.server.records.reading import areas
from hark.server.records.reading.refs import by_refs, find_record
from hark.server.repos.activity import newest_observed
from hark.server.repos.models import Observation

T = TypeVar("T")
M = TypeVar("M", bound=Model)

_SEARCHED_FIELDS = [name for name, field in FIELDS.items() if field.is_prose or name in CURATED]
_NOT_IN_THE_INBOX = {Urgency.FEED, Urgency.WITH_FEATURE, Urgency.SPARK, Urgency.WITH_AUTHOR}
NEEDS_A_PERSON = Q(state=Acceptance.PROPOSED, urgency__in=sorted({*Urgency} - _NOT_IN_THE_INBOX))
STATUSES = {
    "candidate": Q(pending__isnull=False),
    "accepted": Q(acceptance__in=APPROVED),
    "rejected": Q(acceptance=Acceptance.REJECTED),
    "all": Q(),
}


class Page(NamedTuple, Generic[T]):
    items: list[T]
    next_cursor: str | None


def get_record(access: Access, name: str) -> Record:
    """Find a record by id, ref or key, whatever its status."""
    access.require(Right.READ)
    if record := find_record(access.project.records.whole().reachable_by(access.actor), name):
        return record
    raise NotFound(
        f"{access.project.code} has no such record.",
        to_programs="Send its id, its key or a ref like D-12.",
    )


def find_workspace_rule(access: Access, name: str) -> Record | None:
    """Find a rule by ref or id. A one-project token gets only those that apply there."""
    reach = reach_of(access.project)
    if reach.shared is None:
        return None
    rules = reach.shared.records.whole()
    if access.actor.only_project:
        rules = rules.in_force().reaching(reach)
    return next(iter(by_refs(rules, [name.strip()])), None)


def get_record_by_id(actor: Actor, record_id: UUID) -> Record:
    project = list_with_workspace_rules(actor).filter(records=record_id).first()
    if project is None and actor.only_project:
        for token_project in list_projects(actor):
            if rule := find_workspace_rule(access_to(actor, token_project), str(record_id)):
                return rule
    project = project or find_memory(actor)
    records = project.records.whole() if project else Record.objects.none()
    if record := records.reachable_by(actor).filter(pk=record_id).first():
        return record
    raise NotFound("There is no such record, or you cannot reach it.")


def find_feature(project: Project, name: str) -> Record | None:
    """Find a feature by ref, id or key; or by name, if it is in force or awaits review."""
    features = project.records.filter(kind="feature").with_revisions()
    if feature := find_record(features, name):
        return feature
    wanted = normalise(name)
    titles = features.open().order_by("number").values_list("pk", "revision__title")
    return next((features.get(pk=pk) for pk, title in titles if normalise(title) == wanted), None)


def get_feature(project: Project, name: str, *, field: str = "feature") -> Record:
    feature = find_feature(project, name)
    if feature is None or feature.is_erased:
        advice = "Send a feature's name or ref; context_list with kind feature lists them."
        raise Invalid(
            f"{field}: {project.code} has no such feature.", field=field, to_programs=advice
        )
    return feature


def find_only_record(project: Project, kind: Kind) -> Record | None:
    """Return the record of a kind that a project has just one of, such as its phase."""
    return project.records.filter(kind=kind.name).not_erased().first()


def list_records(
    access: Access,
    *,
    kind: str = "",
    status: str = "",
    area: str = "",
    parent: str = "",
    since: datetime | None = None,
) -> RecordQuerySet:
    """List records, newest first. Without a status, list only those in force."""
    project = access.project
    access.require(Right.READ)
    if status and status not in STATUSES:
        raise Invalid(f"status must be one of: {', '.join(STATUSES)}.", field="status")
    records = project.records.whole().filter(STATUSES[status] if status else is_in_force())
    if kind:
        records = records.filter(kind=get_kind(kind).name)
    if area:
        limits.check_text("area", area, limits.TITLE)
        records = records.filter(revision__area_key__in=areas.keys_of(project, area))
    if parent:
        records = records.filter(feature=get_feature(project, parent).number)
    if since:
        records = records.filter(occurred_at__gte=since)
    return records.reachable_by(access.actor).order_by("-created_position")


def ended_rules(project: Project) -> RecordQuerySet:
    """Return the rules that were retired or superseded, the last to end first."""
    # The first condition adds nothing, but it is that of the index `record_by_ending`.
    ended = project.records.whole().filter(~Q(applicability=Applicability.CURRENT), kind__in=RULES)
    ended = ended.filter(applicability__in=[Applicability.RETIRED, Applicability.SUPERSEDED])
    return ended.order_by("-changed_position")


def holding_words(records: RecordQuerySet, query: str) -> RecordQuerySet:
    """Keep records with each word in some revision. This finds what is not in force, too."""
    limits.check_text("query", query, limits.PATH)
    for word in query.split()[:10]:
        fields = (Q(**{f"{name}__icontains": word}) for name in _SEARCHED_FIELDS)
        revisions = Revision.objects.filter(Q(*fields, _connector=Q.OR), record=OuterRef("pk"))
        records = records.filter(Exists(revisions))
    return records


def page_of(
    records: QuerySet[M], *, cursor: str, limit: int, by: str = "created_position"
) -> Page[M]:
    """Cut one page by a number that falls, so that writes between two calls shift nothing."""
    if cursor:
        if not re.fullmatch(r"[0-9]{1,15}", cursor):
            raise Invalid("cursor must be the one that the last page gave.", field="cursor")
        records = records.filter(**{f"{by}__lt": int(cursor)})
    items: list[Any] = list(records[: limit + 1])
    more = len(items) > limit
    return Page(items[:limit], str(getattr(items[limit - 1], by)) if more else None)


def list_workspace_rules(access: Access, *, kind: str = "") -> RecordQuerySet | None:
    """List the workspace's rules that reach the project, newest first."""
    reach = reach_of(access.project)
    rules = Record.objects.whole().in_force().reaching(reach).filter(project=reach.shared)
    if kind:
        rules = rules.filter(kind=get_kind(kind).name)
    return rules.select_related("project").order_by("-created_position") if reach.shared else None


def page_of_both(
    records: RecordQuerySet, shared: RecordQuerySet | None, *, cursor: str, limit: int
) -> Page[Record]:
    """Page through the project's records, then the workspace's, whose cursors begin with W."""
    is_in_shared = shared is not None and cursor.startswith("W")
    page = Page[Record]([], None) if is_in_shared else page_of(records, cursor=cursor, limit=limit)
    if shared is None or page.next_cursor:
        return page
    if not (room := limit - len(page.items)):
        return page._replace(next_cursor="W" if shared.exists() else None)
    rest = page_of(shared, cursor=cursor[1:] if is_in_shared else "", limit=room)
    return Page([*page.items, *rest.items], rest.next_cursor and f"W{rest.next_cursor}")


def awaiting_review(project: Project) -> QuerySet[Revision]:
    """Return the proposals that need a person. Handoffs are not among them."""
    return project.revisions.filter(NEEDS_A_PERSON).order_by(*QUEUE_ORDER)


def count_awaiting(project: Project) -> int:
    """Count the proposals that need a person, up to `MAX_COUNTED`."""
    return 0 if project.is_archived else len(_awaiting(project=project.pk))


@compiled_query
def _awaiting(project: Param) -> QuerySet[Revision, int]:
    pending = Revision.objects.filter(NEEDS_A_PERSON, project=project)
    return pending.order_by().values_list("urgency", flat=True)[:MAX_COUNTED]


def capped_count(rows: QuerySet[Any]) -> int:
    """Count the rows, up to `MAX_COUNTED`."""
    return rows.order_by().values("pk")[:MAX_COUNTED].count()


def recent_work(
    reach: Reach, ships: Sequence[Record] | RecordQuerySet, *, limit: int, branch: str = ""
) -> list[Record | Observation]:
    """Return what the repository shows and the `described_ships` together, newest first."""
    work: list[Record | Observation] = [
        *ships[:limit],
        *newest_observed(reach.repositories, limit, branch=branch),
    ]
    return sorted(work, key=lambda row: row.at, reverse=True)[:limit]


def history(record: Record) -> QuerySet[Revision]:
    revisions = record.revisions.select_related("author", "decided_by", "base", "supersedes")
    citations = prefetch_citations("citations")
    return revisions.prefetch_related(citations).order_by("-number")


def original_of(revision: Revision) -> Original | None:
    """Return the document that the revision, or the nearest that led to it, was imported from."""
    record = revision.record
    if not record.key:
        return None
    edits = record.revisions.filter(by_agent=False, retires=False, state=Acceptance.ACCEPTED)
    verdicts = record.changes.filter(subject__in=edits.values("number"), verb="accepted")
    edited = verdicts.filter(pending=None).values(number=F("subject") - 1)
    # A proposed change that was passed over is no source of the text in force.
    was_amended = Q(state=Unjudged.REPLACED, number__in=edited)
    sources = record.revisions.filter(Q(base=None) | Q(state__in=APPROVED) | was_amended)
    earlier = sources.filter(number__lt=revision.number).exclude(state=Acceptance.REJECTED)
    originals = Original.objects.filter(Q(revision=revision) | Q(revision__in=earlier))
    return originals.exclude(text="").order_by("-revision__number").first()
