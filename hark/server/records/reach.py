"""Which records a call reads: its project's and its workspace's, as they hold in one place."""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from hark.server.projects.actions import workspace_rules_of
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.models import Record, RuleException
from hark.server.repos.names import Repo, has_several, repo_with_key, repos_of


@dataclass(frozen=True)
class Reach:
    project: Project
    repo: Repo | None  # None: wherever in the project they hold
    shared: Project | None  # which holds the workspace's rules
    excepted: frozenset[UUID]

    @property
    def projects(self) -> list[Project]:
        return [self.project, self.shared] if self.shared else [self.project]

    @property
    def repo_key(self) -> str | None:
        """Return the key to filter records by. It is None where every record holds."""
        return self.repo.key if self.repo and has_several(self.project) else None

    @property
    def repositories(self) -> list[UUID]:
        return [repo.id for repo in ([self.repo] if self.repo else repos_of(self.project))]

    def holds(self, record: Record) -> bool:
        is_here = record.repos is None or self.repo_key in (None, *record.repos)
        return is_here and record.pk not in self.excepted


def reach_of(project: Project, repo: str | None = None) -> Reach:
    """Return what a project reads in the repository with the key `repo`, or in any."""
    here = None if repo is None else repo_with_key(project, repo)
    if not project.is_ordinary:
        return Reach(project, here, None, frozenset())
    return Reach(project, here, *_shared(project.pk, project.workspace_id, project.reach_hash))


@lru_cache(maxsize=256)
def _shared(project: UUID, workspace: UUID, _as_of: str) -> tuple[Project | None, frozenset[UUID]]:
    shared = workspace_rules_of(workspace)
    if shared is None or not shared.is_reachable:
        return None, frozenset()
    exceptions = RuleException.objects.standing().filter(project=project)
    return shared, frozenset(exceptions.values_list("rule", flat=True))


def keys_of(project: Project, content: Content) -> list[str]:
    """Return the keys of the only repositories in which a text holds; none if it holds in all."""
    if not project.is_ordinary:
        return []
    if content.scope_repos:
        primary = repos_of(project)[0].name
        return ["" if name == primary else name for name in content.scope_repos]
    return [""] if content.has_paths else []


def repositories_of(project: Project, content: Content) -> list[UUID]:
    keys = keys_of(project, content)
    return [repo.id for repo in repos_of(project) if not keys or repo.key in keys]
