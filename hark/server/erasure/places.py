"""Find every place that holds a text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.urls import reverse

from hark.common.digests import digest
from hark.common.text.sought import Sought
from hark.server.accounts.actor import Actor
from hark.server.erasure.patterns import without_patterns
from hark.server.erasure.tables import TABLES, Holder, Table
from hark.server.projects.models import Project
from hark.server.records.models import Record, Revision, RuleException
from hark.server.repos.messages import keep_bodies
from hark.server.repos.models import KeptBody, Repository
from hark.server.transfer.imports.models import Batch, Item
from hark.server.work.models import Session

_HOLDERS: dict[Holder, Any] = {
    "record": Record,
    "exception": RuleException,
    "session": Session,
    "import": Batch,
    "repository": Repository,
}


class Hit(NamedTuple):
    table: Table
    row_id: Any
    label: str
    context: str


@dataclass
class Place:
    """A record, a session or the like, and the columns of its rows that hold the text."""

    project: Project
    kind: Holder
    holder_id: Any
    hits: list[Hit] = field(default_factory=list)
    removals: list[str] = field(default_factory=list)  # the checks and paths that would go

    @cached_property
    def holder(self) -> Any:
        return _HOLDERS[self.kind].objects.get(pk=self.holder_id)

    @property
    def tick(self) -> str:
        """Return its checkbox's value. It changes with the removals, so none goes unannounced."""
        return f"{self.kind}:{self.holder_id}:{digest(self.removals)[:8]}"

    @property
    def contexts(self) -> dict[str, str]:
        return {hit.label: hit.context for hit in self.hits}

    @property
    def name(self) -> str:
        holder = self.holder
        match self.kind:
            case "record":
                return f"{holder.spec.noun.capitalize()} {holder.ref}"
            case "exception":
                return f"The exception to {holder.rule.ref}"
            case "session":
                return f"A session of {holder.user_name}, {holder.started_at:%Y-%m-%d}"
            case "import":
                return f"An import by {holder.author}, {holder.created_at:%Y-%m-%d}"
            case "repository":
                return f"What Hark has read of {holder.name or 'the repository'}"

    @property
    def url(self) -> str:
        match self.kind:
            case "exception":
                return str(self.holder.rule.get_absolute_url())
            case "session":
                return reverse("session", args=[self.project.code, self.holder_id])
            case "repository":
                return reverse("activity", args=[self.project.code])
            case _:
                return str(self.holder.get_absolute_url())


def find_places(
    actor: Actor, projects: Iterable[Project], sought: Sought, tables: Sequence[Table] = TABLES
) -> Iterator[Place]:
    """Yield the places that hold the text. No query names it, since a query may be logged."""
    if not sought.texts:
        return
    for project in projects:
        if any(table.model is KeptBody for table in tables):
            for repository in project.repositories.all():
                keep_bodies(repository, sought.is_in)
        places: dict[tuple[Holder, Any], Place] = {}
        for table in tables:
            rows = visible_rows(actor, table).filter(**{table.project: project})
            for holder_id, hit in hits_in(rows, table, sought):
                key = (table.holder, holder_id)
                places.setdefault(key, Place(project, *key)).hits.append(hit)
        for place in places.values():
            place.removals = removals_from(place, sought)
            yield place


def visible_rows(actor: Actor, table: Table) -> QuerySet[Any]:
    rows: QuerySet[Any] = table.model.objects.all()
    if table.model is Item:
        return rows.filter(Q(is_personal=False) | Q(batch__author=actor.user))
    return rows


def hits_in(rows: QuerySet[Any], table: Table, sought: Sought) -> Iterator[tuple[Any, Hit]]:
    """Yield each column of the rows that holds the text, with the id of its holder."""
    rows = rows.order_by().values_list("pk", table.holder_id, *table.columns)
    for row_id, holder_id, *values in rows.iterator(100):
        for label, value in zip(table.columns.values(), values, strict=True):
            if value and sought.is_in(value):
                yield holder_id, Hit(table, row_id, label, sought.context_in(value))


def removals_from(place: Place, sought: Sought) -> list[str]:
    """Describe what the text in force and any proposal would lose. Older revisions lose it too."""
    if place.kind != "record":
        return []
    changed = {hit.row_id for hit in place.hits if hit.table.model is Revision}
    record = Record.objects.select_related("revision", "pending").get(pk=place.holder_id)
    notes = []
    for revision in (record.revision, record.pending):
        if revision and revision.pk in changed:
            notes += without_patterns(revision.content, sought).notes
    return list(dict.fromkeys(notes))
