"""Load the records for one brief, in few queries and with only the columns that it needs."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Any
from uuid import UUID

from django.db.models import Count, QuerySet

from hark.common.text import globs
from hark.common.text.mentions import TASK_READ
from hark.common.text.words import terms
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import Access
from hark.server.records import brief_groups
from hark.server.records.kinds import BRIEFED_RULES, RULES, UNREVIEWED_KINDS
from hark.server.records.models import Record
from hark.server.records.policy import Acceptance
from hark.server.records.reach import Reach, reach_of
from hark.server.records.reading.instruction_files import LoadedConvention, stated
from hark.server.records.search import finding
from hark.server.records.search.ranking import Match, Ranker
from hark.server.repos.models import Commit
from hark.server.telling.cache import ledger_head, until_next_write
from hark.server.telling.request import BriefRequest
from hark.server.work.models import Activity, Moment, Session, Told

CHANGED_PATHS = 60
RECENT_SESSIONS = 5
SESSIONS_COUNTED = 20
CLOSE = 0.42

_COLUMNS = [
    "project",
    "kind",
    "number",
    "is_personal",
    "is_workspace_wide",
    "repos",
    "acceptance",
    "applicability",
    "pinned",
    "pending",
    *(f"revision__{name}" for name in ("title", "directive", "body", "rationale")),
]
_REPORT_COLUMNS = [
    "occurred_at",
    "branch",
    "brief_group",
    "revision__author__name",
    "revision__author__email",
    *(f"revision__{name}" for name in ("what_changed", "whats_next", "watch_out_for", "lessons")),
    *(
        f"revision__{name}"
        for name in ("may_conflict_with", "declared_conflicts", "names_rejected_of")
    ),
    *(
        f"revision__{name}"
        for name in ("do_instead", "client", "first_author", "repo", "session_id", "branch")
    ),
]
_REPORTS = (*UNREVIEWED_KINDS, brief_groups.DRAFT, "ship")
_BY_WEIGHT = (brief_groups.RULE, "skill")


class RecordLoader:
    def __init__(self, access: Access, request: BriefRequest, session: Session | None) -> None:
        self.access = access
        self.session = session
        self.project = access.project
        self.reach = reach_of(access.project, access.repo or "")
        self.repo = access.repo or ""
        self.is_one_of_several = self.reach.repo_key is not None
        self.request = request
        self.sizes = request.sizes
        # First, so that whatever changes while the brief is read counts as news
        self.head, self.position = ledger_head(chain=access.project.chain_id)[0]
        self._tallies = brief_groups.tallies(project=access.project.pk)
        if self.is_one_of_several:
            self._tallies += _tallies_elsewhere(self.head, access.project.pk, self.repo)

    @cached_property
    def in_instruction_files(self) -> list[LoadedConvention]:
        """The conventions that this agent loads from the repository."""
        return [
            each
            for each in stated(self.project, self.repo)
            if each.is_loaded_by(self.request.agent)
        ]

    @cached_property
    def words(self) -> set[str]:
        """Of the task and the paths."""
        request = self.request
        return set(terms(" ".join([request.task[:TASK_READ], *request.paths[:20]])))

    @cached_property
    def paths(self) -> list[str]:
        return [*self.request.paths, *globs.paths_in(self.request.task)]

    @cached_property
    def changed_on_branch(self) -> list[str]:
        return _changed_on(self.reach, self.request.branch) if self.request.branch else []

    def count(self, *names: str, in_force: bool = True, unreviewed: bool = False) -> int:
        unreviewed = unreviewed and self.project.shows_unreviewed
        return sum(
            count
            for name, acceptance, count in self._tallies
            if name in names and (unreviewed if acceptance == Acceptance.PROPOSED else in_force)
        )

    def newest(
        self,
        name: str,
        limit: int,
        *,
        in_force: bool = True,
        unreviewed: bool = False,
        branch: str | None = None,
    ) -> list[Record]:
        """Of rules and skills, the pinned come first."""
        if not self.count(name, in_force=in_force, unreviewed=unreviewed):
            return []
        unreviewed = unreviewed and self.project.shows_unreviewed
        place = {"project": self.project.pk, "branch": branch, "repo": self.reach.repo_key}
        return _newest(name, limit, in_force, unreviewed, **place)

    def count_with_shared(self, *names: str) -> int:
        return self.count(*names) + sum(self._shared(name, 0)[0] for name in names)

    def newest_with_shared(self, name: str, limit: int) -> list[Record]:
        """The pinned first. Then the project's own take two places for each of the workspace's."""
        own = self.newest(name, limit)
        shared = self._shared(name, limit)[1]
        mixed = chain(*zip_longest(own[::2], own[1::2], shared)) if shared else own
        return sorted(filter(None, mixed), key=lambda each: not each.pinned)[:limit]

    def _shared(self, name: str, limit: int) -> tuple[int, list[Record]]:
        shared = self.reach.shared
        if shared is None:
            return 0, []
        return _of_workspace(self.project.reach_hash, shared.pk, self.reach.excepted, name, limit)

    def relevant_to_task(
        self, kinds: Sequence[str], limit: int, besides: Collection[UUID] = ()
    ) -> list[Record]:
        matches = (each.id for each in self._matches if each.kind in kinds)
        return _load(matches, limit, besides, reports="attempt" in kinds)

    def close_to_task(self, kinds: Sequence[str]) -> set[UUID]:
        """Those that cover a path, or bear on the task not much less than the best does."""
        matches = [each for each in self._matches if each.kind in kinds]
        least = CLOSE * max((each.bearing for each in matches), default=0)
        return {each.id for each in matches if each.by_path or each.bearing > least}

    def likely_needed(self, limit: int, besides: Collection[UUID]) -> list[Record]:
        """With no task: the rules that cover what the branch has changed, then the most needed."""
        project = self.project
        paths = self.changed_on_branch
        covering = Ranker(self.reach, "", paths).rank(BRIEFED_RULES) if paths else []
        needed = [
            pk for pk, _ in Counter(_lately_needed(project=project.pk)).most_common(limit * 2)
        ]
        besides = {*besides, *self.reach.excepted}
        found = _load(
            dict.fromkeys([*(each.id for each in covering), *needed]),
            limit * (1 + self.is_one_of_several),
            besides,
        )
        return [each for each in found if self.reach.holds(each)][:limit]

    @cached_property
    def _matches(self) -> list[Match]:
        task, paths = finding.with_paths(self.request.task, self.request.paths)
        kinds = [
            *RULES,
            *(["attempt", "note", "preference"] if self.request.mode == "code" else []),
        ]
        return Ranker(self.reach, task, paths).for_a_task(kinds) if task or paths else []


def _load(
    ranked: Iterable[UUID], limit: int, besides: Collection[UUID], *, reports: bool = False
) -> list[Record]:
    ids = list(islice((pk for pk in ranked if pk not in besides), limit))
    found = {each.pk: each for each in _by_ids(reports, ids=ids)} if ids else {}
    return [found[pk] for pk in ids if pk in found]


@until_next_write
def _of_workspace(
    rules: UUID, excepted: frozenset[UUID], name: str, limit: int
) -> tuple[int, list[Record]]:
    """How many there are in a group, and the newest. Its key is the project's `reach_hash`."""
    records = Record.objects.filter(project=rules, brief_group=name).exclude(pk__in=excepted)
    return records.count(), list(narrow(records.order_by("-pinned", "-changed_position"))[:limit])


@until_next_write
def _tallies_elsewhere(project: UUID, repo: str) -> list[tuple[str, str, int]]:
    """Negative, to be added to the project's."""
    scoped = _scoped_tallies(project=project)
    return [(name, acceptance, -n) for name, repos, acceptance, n in scoped if repo not in repos]


@compiled_query
def _scoped_tallies(project: Param) -> QuerySet[Any, tuple[Any, ...]]:
    scoped = Record.objects.filter(project=project, repos__isnull=False)
    columns = ("brief_group", "repos", "acceptance")
    counted: QuerySet[Any, Any] = scoped.values(*columns).annotate(n=Count("*"))
    return counted.values_list(*columns, "n")


@compiled_query
def _lately_needed(project: Param) -> QuerySet[Told, UUID]:
    """A brief tells what is often needed, and a search much that is not, so neither counts."""
    sessions = Session.objects.filter(project=project).order_by("-started_at")[:SESSIONS_COUNTED]
    told = Told.objects.rules_in_full().filter(receipt__session__in=sessions)
    unasked = told.exclude(moment__in=[Moment.BRIEF, Moment.SEARCH, Moment.LIST, Moment.NEWS])
    return unasked.order_by("-pk").values_list("record", flat=True)


def _changed_on(reach: Reach, branch: str) -> list[str]:
    assert reach.repo is not None
    committed = chain(*_unmerged_paths(repository=reach.repo.id, branch=branch))
    edited = _edited_paths(project=reach.project.pk, repo=reach.repo.key, branch=branch)
    return list(dict.fromkeys([*edited, *committed]))[:CHANGED_PATHS]


@compiled_query
def _unmerged_paths(repository: Param, branch: Param) -> QuerySet[Commit, list[str]]:
    commits = Commit.objects.filter(
        repository_id=repository, branches__branch=branch, merged=False, became=None
    )
    return commits.values_list("paths", flat=True)[:CHANGED_PATHS]


@compiled_query
def _edited_paths(project: Param, repo: Param, branch: Param) -> QuerySet[Activity, str]:
    sessions = Session.objects.filter(project=project, repo=repo, branch=branch).order_by(
        "-started_at"
    )
    edits = Activity.objects.filter(session__in=sessions[:RECENT_SESSIONS], kind=Activity.Kind.EDIT)
    return edits.order_by("-at").values_list("value", flat=True)[:CHANGED_PATHS]


def narrow(records: QuerySet[Record], *, reports: bool = False) -> QuerySet[Record]:
    slim = records.select_related(None).prefetch_related(None)
    slim = slim.select_related("revision__author" if reports else "revision")
    return slim.only(*_COLUMNS, *(_REPORT_COLUMNS if reports else []))


@compiled_query
def _newest(
    name: str,
    limit: int,
    in_force: bool,
    unreviewed: bool,
    project: Param,
    branch: Param,
    repo: Param,
) -> QuerySet[Record]:
    visible = Record.objects.briefed(in_force=in_force, unreviewed=unreviewed)
    records = visible.in_repo(repo).filter(project=project, brief_group=name)
    records = records.filter(branch=branch) if branch else records
    order = ("-pinned", "-changed_position") if name in _BY_WEIGHT else ("-occurred_at", "-number")
    return narrow(records.order_by(*order), reports=name in _REPORTS)[:limit]


@compiled_query
def _by_ids(reports: bool, ids: Param) -> QuerySet[Record]:
    return narrow(Record.objects.in_force().filter(pk__in=ids), reports=reports)
