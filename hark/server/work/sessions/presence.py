"""Who has changed which files, in which checkout, and has not had that merged yet."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import combinations
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet

from hark.common.digests import digest
from hark.common.text import exported
from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.repos.models import Commit, Repository
from hark.server.work.models import Activity, Session

LASTS = timedelta(days=7)
MAX_SESSIONS = 100  # those that changed a file most lately
MAX_PATHS = 200  # of one piece of work
MAX_COMMITS = 5000
_LOCK_FILES = (
    *(".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"),
    *("go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved"),
)


@dataclass
class Work:
    """What one session has changed on one branch of one checkout."""

    session: Session
    repo: str
    checkout: str
    branch: str
    paths: dict[str, datetime] = field(default_factory=dict)  # each with its last change
    commits: dict[str, datetime] = field(default_factory=dict)

    @property
    def newest_paths(self) -> list[str]:
        return list(self.paths)[:3]

    def is_apart_from(self, other: "Work") -> bool:
        """Say whether neither sees the other's changes. `hooks.others` judges alike."""
        if self.session == other.session or self.repo != other.repo:
            return False
        are_open = self.session.is_open and other.session.is_open
        return self.branch != other.branch or (are_open and self.checkout != other.checkout)


def tag(project: Project) -> str:
    """Return a text that changes whenever `unmerged_work` may."""
    sessions = _recent(project.pk).aggregate(
        Max("edited_at"), all=Count("pk"), open=Count("pk", filter=Q(ending=""))
    )
    synced = project.repositories.aggregate(Max("synced_at")) if sessions["all"] else None
    return digest([sessions, synced, project.erased_position, project.trust_level])[:16]


def _recent(project_id: UUID) -> QuerySet[Session]:
    return Session.objects.filter(project=project_id, edited_at__gt=clock.now() - LASTS)


@lru_cache(maxsize=32)
def unmerged_work(project_id: UUID, _tag: str) -> list[Work]:
    """Return the work of open sessions, and what others left on branches. Every hook asks."""
    works = _edited(project_id)
    linked = Repository.objects.filter(project=project_id).exclude(location="")
    for repository in linked if works else ():
        if its_own := [work for work in works if work.repo == repository.key]:
            _compare_with(repository, its_own)
    # Without a repository, Hark cannot know that a finished session's work is unmerged.
    default_branches = {repository.key: repository.default_branch for repository in linked}
    for work in works:
        newest = sorted(work.paths.items(), key=lambda pair: pair[1], reverse=True)
        work.paths = dict([pair for pair in newest if may_collide(pair[0])][:MAX_PATHS])
    return [
        work
        for work in works
        if work.paths
        if work.session.is_open
        or work.branch not in ("", default_branches.get(work.repo, work.branch))
    ]


def overlaps(works: list[Work]) -> list[tuple[Work, Work, list[str]]]:
    """Return each pair of works that have changed the same files, with those files."""
    return [
        (one, other, shared)
        for one, other in combinations(works, 2)
        if (shared := sorted(one.paths.keys() & other.paths.keys())) and one.is_apart_from(other)
    ]


def may_collide(path: str) -> bool:
    """Everybody changes a lock file, and a tool settles the conflict."""
    return not (path.endswith(_LOCK_FILES) or exported.is_harks(path))


def _edited(project_id: UUID) -> list[Work]:
    newest = _recent(project_id).select_related("user").order_by("-edited_at")[:MAX_SESSIONS]
    sessions = {session.pk: session for session in newest}
    activity = Activity.objects.filter(
        session__in=sessions,
        kind__in=[Activity.Kind.EDIT, Activity.Kind.COMMIT],
        at__gt=clock.now() - LASTS,
    )
    columns = ("session", "repo", "checkout", "branch", "kind", "value")
    works: dict[tuple[str, ...], Work] = {}
    for session, *place, kind, value, at in (
        activity.order_by().values_list(*columns).annotate(Max("at"))
    ):
        work = works.setdefault((session, *place), Work(sessions[session], *place))
        (work.paths if kind == Activity.Kind.EDIT else work.commits)[value] = at
    return sorted(works.values(), key=lambda work: list(sessions).index(work.session.pk))


def _compare_with(repository: Repository, works: list[Work]) -> None:
    """Add the files of each work's commits, and take out what has merged or was given up."""
    recent = repository.commits.filter(at__gte=clock.now() - LASTS).select_related("became")
    commits = list(recent[:MAX_COMMITS])
    by_sha = {commit.sha: commit for commit in commits}
    requests = repository.publications.filter(merged=True, at__gte=clock.now() - LASTS)
    merged_heads = set(requests.values_list("head_sha", flat=True))
    by_branch = defaultdict[str, list[Commit]](list)
    for commit in commits:
        by_branch[commit.branch or repository.default_branch].append(commit)
    for work in works:
        own = [by_sha[sha] for sha in work.commits if sha in by_sha]
        for commit in own:
            for path in commit.paths:
                work.paths[path] = max(work.paths.get(path, commit.at), commit.at)
        if merged_at := [at for sha, at in work.commits.items() if sha in merged_heads]:
            work.paths = {path: at for path, at in work.paths.items() if at > max(merged_at)}
        on_its_branch = [*own, *by_branch[work.branch]]
        settled = [commit for commit in on_its_branch if _has_merged(commit)]
        if not on_its_branch and not work.session.is_open:
            # Hark never saw the branch, so it may have merged between two looks.
            settled = (
                [] if repository.has_branch(work.branch) else by_branch[repository.default_branch]
            )
        elif not work.session.is_open and not repository.has_branch(work.branch):
            work.paths = {}  # it has merged, or was deleted
        for commit in settled:
            for path in work.paths.keys() & commit.paths:
                if work.paths[path].replace(microsecond=0) <= commit.at:
                    del work.paths[path]


def _has_merged(commit: Commit) -> bool:
    return commit.merged or bool(commit.became and commit.became.merged)
