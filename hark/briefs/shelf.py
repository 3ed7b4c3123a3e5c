"""The records that one brief can draw on, read in as few and as narrow queries as will do."""

from collections.abc import Sequence
from functools import cached_property

from django.db.models import Count, QuerySet

from hark.accounts.actor import Actor
from hark.briefs.request import BriefRequest
from hark.projects.models import Project
from hark.records import ranking, search, visibility
from hark.records.models import Applicability, Record
from hark.records.policy import APPROVED, Acceptance
from hark.records.statements import Stated, stated

# Compiling a query costs more than running it, and the cost is by the column.
_COLUMNS = [
    *(
        "project",
        "kind",
        "number",
        "is_personal",
        "acceptance",
        "pinned",
        "occurred_at",
        "changed_position",
    ),
    *(f"revision__{name}" for name in ("title", "body", "rationale")),
]
_REPORT_COLUMNS = [
    *(f"revision__{name}" for name in ("what_changed", "whats_next", "watch_out_for", "branch")),
    *(f"revision__{name}" for name in ("do_instead", "is_draft", "may_conflict_with", "client")),
    *(
        "revision__author__name",
        "revision__author__email",
        "revision__first_author",
        "revision__lessons",
    ),
]


class Shelf:
    def __init__(self, actor: Actor, project: Project, request: BriefRequest) -> None:
        self.actor = actor
        self.project, self.request, self.sizes = project, request, request.sizes
        self.in_force = visibility.in_force(project)
        current = project.records.filter(applicability=Applicability.CURRENT)
        self._census = list(current.values_list("kind", "acceptance").annotate(Count("kind")))

    @cached_property
    def with_unreviewed(self) -> QuerySet[Record]:
        return self.in_force | visibility.unreviewed(self.project)

    @cached_property
    def in_its_files(self) -> list[Stated]:
        """The conventions that this agent loads from the repository."""
        return [each for each in stated(self.project) if each.is_loaded_by(self.request.agent)]

    def count(self, *kinds: str, acceptances: Sequence[str] = APPROVED) -> int:
        return sum(n for kind, state, n in self._census if kind in kinds and state in acceptances)

    def count_unreviewed(self, kind: str) -> int:
        is_shown = visibility.shows_unreviewed(self.project)
        return self.count(kind, acceptances=[Acceptance.PROPOSED]) if is_shown else 0

    def read(self, records: QuerySet[Record], limit: int, *, reports: bool = False) -> list[Record]:
        slim = records.select_related(None).prefetch_related(None)
        slim = slim.select_related("revision__author" if reports else "revision")
        return list(slim.only(*_COLUMNS, *(_REPORT_COLUMNS if reports else []))[:limit])

    def bearing_on_the_task(
        self, kinds: Sequence[str], limit: int, among: QuerySet[Record] | None = None
    ) -> list[Record]:
        task, paths = search.with_paths(self.request.task, self.request.paths)
        if not (task or paths) or not self.count(*kinds):
            return []
        matches = ranking.rank(self.project, text=task, paths=paths, kinds=kinds)
        return ranking.load(self.in_force if among is None else among, matches, limit)
