"""A project's repositories by name, and which of them a checkout is."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from hark.common.errors import Invalid
from hark.common.text.for_agents import quoted
from hark.common.text.plain import excerpt
from hark.common.text.remotes import find_repo_index, remote_name
from hark.server.projects.models import Project
from hark.server.repos.models import Repository

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
MAX_REPOSITORIES = 100


class Repo(NamedTuple):
    id: UUID
    key: str  # empty for the primary
    name: str
    remote: str


def repos_of(project: Project) -> Sequence[Repo]:
    """Return a project's repositories, linked or not. The primary is first, even without a row."""
    return _repos(project.pk, project.reach_hash) if project.is_ordinary else [_unnamed(project.pk)]


@lru_cache(maxsize=256)
def _repos(project_id: UUID, _as_of: str) -> tuple[Repo, ...]:
    rows = Repository.objects.filter(project=project_id).only("project", "name", "known_as")
    repos = {row.key: Repo(row.pk, row.key, row.name, row.known_as) for row in rows}
    return (repos.pop("", _unnamed(project_id)), *repos.values())


def _unnamed(project_id: UUID) -> Repo:
    return Repo(project_id, "", "", "")


def has_several(project: Project) -> bool:
    return len(repos_of(project)) > 1


def repo_with_key(project: Project, key: str | None) -> Repo:
    repos = repos_of(project)
    return next((repo for repo in repos if repo.key == key), repos[0])


def shown_name(project: Project, key_or_id: str | UUID) -> str:
    """Return a repository's name, or nothing where the project has only one."""
    if not has_several(project):
        return ""
    return next((repo.name for repo in repos_of(project) if key_or_id in (repo.key, repo.id)), "")


def of_checkout(project: Project, signs: Sequence[str]) -> Repo:
    """Recognise a checkout by its remotes and its .hark/repo. An unknown one is the primary."""
    repos = repos_of(project)
    return repos[find_repo_index([(repo.name, repo.remote) for repo in repos], signs) or 0]


def find_by_name_or_url(project: Project, text: str) -> Repo:
    """Find a repository by a remote's URL, or by a name, which must exist."""
    if "/" in text or ":" in text:
        return of_checkout(project, [remote_name(text)])
    return get_by_name(project, text, field="repo")


def get_by_name(project: Project, name: str, *, field: str) -> Repo:
    repos = [repo for repo in repos_of(project) if repo.name]
    for repo in repos:
        if repo.name == name.strip().lower():
            return repo
    known = f"It has: {', '.join(repo.name for repo in repos)}." if repos else "It has none yet."
    problem = f"{field}: {project.code} has no repository called {quoted(excerpt(name, 40))}."
    raise Invalid(f"{problem} {known}", field=field)


def checked_name(name: str) -> str:
    name = name.strip().lower()
    if not NAME.fullmatch(name):
        rule = "up to 40 letters, digits, dots, hyphens and underscores, such as web"
        raise Invalid(f"A repository's name has {rule}.", field="name")
    return name
