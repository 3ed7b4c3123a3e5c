"""Load the records for one brief, in few queries and with only the columns that it needs."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django.db.models import Count, QuerySet

from hark.common.text import globs
from hark.common.text.mentions import MAX_TASK_LENGTH
from hark.common.text.words import terms
from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.cache import ledger_head, until_next_write
from hark.server.projects.access import Access
from hark.server.records import brief_groups
from hark.server.records.kinds import BRIEFED_RULES, UNREVIEWED_KINDS
from hark.server.records.models import Record
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.reading.instruction_files import LoadedConvention, stated_conventions
from hark.server.records.reading.queries import count_awaiting
from hark.server.records.search import finding
from hark.server.records.search.ranking import Match, Ranker
from hark.server.repos.models import Commit
from hark.server.telling.budget import interleave
from hark.server.telling.request import BriefRequest
from hark.server.work.models import Activity, Session
from hark.server.work.sessions.receipts import brief_call

MAX_CHANGED_PATHS = 60
MAX_PINNED = 150
SESSIONS_READ_FOR_EDITS = 5
# An agent that asks is told weaker matches than one that has only been given a prompt.
RULE_THRESHOLD = 0.25
RULE_CLOSENESS = 0.6
REPORT_THRESHOLD = 0.4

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
    "place",
    "source_changed",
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
_REPORT_GROUPS = (*UNREVIEWED_KINDS, brief_groups.DRAFT, "ship")
_PINNABLE_GROUPS = (brief_groups.RULE, "skill")


class RecordLoader:
    """The inputs of a brief's parts. A `group` is one of `records.brief_groups`."""

    def __init__(self, access: Access, request: BriefRequest, session: Session | None) -> None:
        self.access = access
        self.session = session
        self.project = access.project
        self.repo = access.repo or ""
        self.reach = reach_of(self.project, self.repo)
        self.has_several_repos = self.reach.repo_key is not None
        self.request = request
        self.sizes = request.sizes
        # First, so that whatever changes while the brief is read counts as news
        self.head, self.position, self.ledger_problems = ledger_head(chain=self.project.chain_id)[0]
        self.open_candidates = count_awaiting(self.project)
        self._tallies = brief_groups.tallies(project=self.project.pk)
        if self.has_several_repos:
            self._tallies += _tallies_elsewhere(self.head, self.project.pk, self.repo)

    @cached_property
    def in_instruction_files(self) -> list[LoadedConvention]:
        """Return the conventions that this agent loads from the repository."""
        conventions = stated_conventions(self.project, self.repo)
        return [loaded for loaded in conventions if loaded.is_loaded_by(self.request.agent)]

    @cached_property
    def words(self) -> set[str]:
        """Return the search terms of the task and the paths."""
        return set(terms(" ".join([self.request.task[:MAX_TASK_LENGTH], *self.request.paths[:20]])))

    @cached_property
    def paths(self) -> list[str]:
        return [*self.request.paths, *globs.paths_in(self.request.task)]

    @cached_property
    def changed_on_branch(self) -> list[str]:
        """Return the paths that the branch's recent sessions and unmerged commits have changed."""
        repo, branch = self.reach.repo, self.request.branch
        if not (repo and branch):
            return []
        committed = chain(*_unmerged_paths(repository=repo.id, branch=branch))
        edited = _edited_paths(project=self.project.pk, repo=repo.key, branch=branch)
        return list(dict.fromkeys([*edited, *committed]))[:MAX_CHANGED_PATHS]

    def count(self, *groups: str, in_force: bool = True, unreviewed: bool = False) -> int:
        unreviewed = unreviewed and self.project.shows_unreviewed
        return sum(
            count
            for group, acceptance, count in self._tallies
            if group in groups and (unreviewed if acceptance == Acceptance.PROPOSED else in_force)
        )

    def newest(
        self,
        group: str,
        limit: int,
        *,
        in_force: bool = True,
        unreviewed: bool = False,
        branch: str | None = None,
    ) -> list[Record]:
        """Return a group's newest records, but pinned rules first, and steps in their order."""
        if not self.count(group, in_force=in_force, unreviewed=unreviewed):
            return []
        unreviewed = unreviewed and self.project.shows_unreviewed
        place = {"project": self.project.pk, "branch": branch, "repo": self.reach.repo_key}
        return _newest(group, limit, in_force, unreviewed, **place)

    def pinned_rules(self) -> list[Record]:
        pinned = _pinned(project=self.project.pk, repo=self.reach.repo_key)
        return pinned + [rule for rule in self._shared(brief_groups.RULE)[0] if rule.pinned]

    def count_with_shared(self, group: str) -> int:
        return self.count(group) + self._shared(group)[1]

    def newest_with_shared(self, group: str, limit: int) -> list[Record]:
        """Return the project's newest, which take two places for each of the workspace's."""
        records = self.newest(group, limit)
        return interleave(records[::2], records[1::2], self._shared(group)[0])[:limit]

    def _shared(self, group: str) -> tuple[list[Record], int]:
        if (workspace := self.reach.shared) is None:
            return [], 0
        where = (self.project.reach_hash, workspace.pk, self.reach.excepted)
        return _newest_shared(*where, group, self.sizes.rules)

    def relevant_rules(self, besides: Collection[UUID]) -> list[Record]:
        """Return the rules that bear on the task, then those that cover the branch's changes."""
        matches = self._bearing(BRIEFED_RULES, RULE_THRESHOLD, RULE_CLOSENESS)
        limit = max(self.sizes.rules_for_a_task, sum(match.by_path for match in matches))
        rules = _load((match.id for match in matches), min(limit, self.sizes.rules), besides)
        if self.changed_on_branch:
            covering = Ranker(self.reach, "", self.changed_on_branch).rank(BRIEFED_RULES)
            rules += _load((match.id for match in covering), self.sizes.rules_for_a_task, besides)
        return list(dict.fromkeys(rules))

    def relevant_to_task(self, *kinds: str) -> list[Record]:
        """Return the few failed attempts, notes, preferences or skills that bear on the task."""
        return [record for record in self._relevant_besides_rules if record.kind in kinds]

    @cached_property
    def _relevant_besides_rules(self) -> list[Record]:
        groups = ("attempt", "note", "preference", "skill")
        kinds = [group for group in groups if self.count(group)]
        kinds += ["skill"] if self.reach.shared else []
        matches = self._bearing(kinds, REPORT_THRESHOLD, RULE_CLOSENESS) if kinds else []
        few = self.sizes.listed // 2
        attempts = [match.id for match in matches if match.kind == "attempt"][:few]
        others = [match.id for match in matches if match.kind != "attempt"][:few]
        return _load([*attempts, *others], few * 2, (), reports=bool(attempts))

    @cached_property
    def last_start(self) -> datetime | None:
        """Return when this agent's last session in this repository that had a brief began."""
        if (session := self.session) is None:
            return None
        columns = ("project_id", "user_id", "client", "harness", "repo")
        same = {column: getattr(session, column) for column in columns}
        return _earlier_starts.first(pk=session.pk, before=session.started_at, **same)

    def _bearing(self, kinds: Sequence[str], threshold: float, closeness: float) -> list[Match]:
        if not self.request.has_a_task:
            return []
        if self.request.is_full:
            threshold = closeness = 0
        return self._ranker.for_a_task(kinds, threshold=threshold, closeness=closeness)

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self.reach, *finding.with_paths(self.request.task, self.request.paths))


def narrow(records: QuerySet[Record], *, reports: bool = False) -> QuerySet[Record]:
    """Select only the columns that a brief shows. It shows more of `reports`."""
    slim = records.select_related(None).prefetch_related(None)
    slim = slim.select_related("revision__author" if reports else "revision")
    return slim.only(*_COLUMNS, *(_REPORT_COLUMNS if reports else []))


def _load(
    ranked: Iterable[UUID], limit: int, besides: Collection[UUID], *, reports: bool = False
) -> list[Record]:
    ids = list(islice((pk for pk in ranked if pk not in besides), limit))
    by_id = {record.pk: record for record in _by_ids(reports, ids=ids)} if ids else {}
    return [by_id[pk] for pk in ids if pk in by_id]


@until_next_write
def _newest_shared(
    workspace: UUID, excepted: frozenset[UUID], group: str, limit: int
) -> tuple[list[Record], int]:
    """Return the newest and their total. Pass the project's `reach_hash` for the ledger's head."""
    records = Record.objects.filter(project=workspace, brief_group=group).exclude(pk__in=excepted)
    return list(narrow(records.order_by("-pinned", "-changed_position"))[:limit]), records.count()


@until_next_write
def _tallies_elsewhere(project: UUID, repo: str) -> list[tuple[str, str, int]]:
    """Count what holds only in other repositories, as negatives to add to the project's tallies."""
    counts = _counts_by_repos(project=project)
    return [(group, acceptance, -n) for group, repos, acceptance, n in counts if repo not in repos]


@compiled_query
def _counts_by_repos(project: Param) -> QuerySet[Record, tuple[str, Any, str, int]]:
    scoped = Record.objects.filter(project=project, repos__isnull=False)
    return scoped.values_list("brief_group", "repos", "acceptance").annotate(n=Count("*"))


@compiled_query
def _earlier_starts(pk: Param, before: Param, **same: Param) -> QuerySet[Session, datetime]:
    briefed = Session.objects.filter(receipts__call__in=[brief_call("code"), brief_call("plan")])
    earlier = briefed.filter(started_at__lte=before, **same).exclude(pk=pk)
    return earlier.order_by("-started_at").values_list("started_at", flat=True)[:1]


@compiled_query
def _unmerged_paths(repository: Param, branch: Param) -> QuerySet[Commit, list[str]]:
    commits = Commit.objects.filter(
        repository_id=repository, branches__branch=branch, merged=False, became=None
    )
    return commits.values_list("paths", flat=True)[:MAX_CHANGED_PATHS]


@compiled_query
def _edited_paths(project: Param, repo: Param, branch: Param) -> QuerySet[Activity, str]:
    sessions = Session.objects.filter(project=project, repo=repo, branch=branch)
    recent = sessions.order_by("-started_at")[:SESSIONS_READ_FOR_EDITS]
    edits = Activity.objects.filter(session__in=recent, kind=Activity.Kind.EDIT)
    return edits.order_by("-at").values_list("value", flat=True)[:MAX_CHANGED_PATHS]


@compiled_query
def _newest(
    group: str, limit: int, in_force: bool, unreviewed: bool, **place: Param
) -> QuerySet[Record]:
    visible = Record.objects.briefed(in_force=in_force, unreviewed=unreviewed)
    records = visible.in_repo(place["repo"]).filter(project=place["project"], brief_group=group)
    if place["branch"]:
        records = records.filter(branch=place["branch"])
    if group in _PINNABLE_GROUPS:
        records = records.order_by("-pinned", "-changed_position")
    elif group == "next_up" and in_force:  # the plan is worked from its start
        records = records.in_plan_order()
    else:
        records = records.order_by("-occurred_at", "-number")
    return narrow(records, reports=group in _REPORT_GROUPS)[:limit]


@compiled_query
def _pinned(project: Param, repo: Param) -> QuerySet[Record]:
    rules = Record.objects.in_repo(repo).filter(project=project, brief_group=brief_groups.RULE)
    # With a bare `pinned=True`, SQLite would not use that column of the index.
    return narrow(rules.filter(pinned__in=[1]).order_by("-changed_position"))[:MAX_PINNED]


@compiled_query
def _by_ids(reports: bool, ids: Param) -> QuerySet[Record]:
    return narrow(Record.objects.in_force().filter(pk__in=ids), reports=reports)
