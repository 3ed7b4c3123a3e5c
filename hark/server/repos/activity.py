"""What a repository shows: its commits and tags, in its own words."""

import re
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import unquote
from uuid import UUID

from django.db.models import Q, QuerySet, prefetch_related_objects

from hark.common.text.globs import Paths
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.repos.forges import publication_in
from hark.server.repos.models import BranchCommit, Commit, Observation, Publication, Tag
from hark.server.repos.names import repos_of

MAX_COMMITS_SEARCHED = 2000

_PULL_REQUEST_NUMBER = re.compile(r"[#!](\d{1,12})")
_HASH = re.compile(r"(?:https?://\S+/commits?/)?([0-9a-f]{7,64})(?:[/?#]\S*)?", re.IGNORECASE)
_EVIDENCE_URL = re.compile(
    r"https?://[^\s<>()\[\]\"']{1,200}?"
    r"/(?:commits?/[0-9a-f]{7,64}|(?:pull|merge_requests)/\d{1,12}|releases/[\w./-]{0,80}\w)"
)


class FoundEvidence(NamedTuple):
    source: Observation
    tag: str = ""


def observation_json(source: Observation) -> dict[str, Any]:
    result: dict[str, Any] = {
        "date": source.at.isoformat(),
        "subject": source.subject,
        "author": source.author,
        "merged": source.merged,
        "acceptance": "observed",
        "label": "Observed",
    }
    if isinstance(source, Publication):
        return {"name": source.name, "url": source.url, **result}
    result = {"sha": source.sha, **result}
    if tags := source.tag_names:
        result["tags"] = tags
    return result


def repository_ids(project: Project) -> list[UUID]:
    return [repo.id for repo in repos_of(project)]


def observed_commits(repositories: Param, *, branch: Param = "") -> QuerySet[Commit]:
    """Return the default branches' commits, and the unmerged ones of `branch`, newest first."""
    shown = Q(merged=True)
    if branch:
        on_branch = BranchCommit.objects.filter(branch=branch).values("commit")
        shown |= Q(pk__in=on_branch, became=None)
    # Without `id`, the lookup would refuse the placeholders of a compiled query.
    return Commit.objects.filter(shown, repository__id__in=repositories, is_work=True)


def observed_publications(repositories: Param) -> QuerySet[Publication]:
    return Publication.objects.filter(repository__id__in=repositories, merged=True)


def newest_observed(repositories: list[UUID], limit: int, *, branch: str) -> list[Observation]:
    """Return the newest `limit` pull requests and releases, and the newest `limit` commits."""
    commits = _newest_commits(limit, repositories=repositories, branch=branch or None)
    prefetch_related_objects(commits, "tags")
    return [*_newest_publications(limit, repositories=repositories), *commits]


@compiled_query
def _newest_commits(limit: int, repositories: Param, branch: Param) -> QuerySet[Commit]:
    return observed_commits(repositories, branch=branch)[:limit]


@compiled_query
def _newest_publications(limit: int, repositories: Param) -> QuerySet[Publication]:
    return observed_publications(repositories)[:limit]


def commits_touching(
    repositories: list[UUID], patterns: list[str], *, since: datetime
) -> list[Commit]:
    recent = observed_commits(repositories).filter(at__gte=since.replace(microsecond=0))
    return list(touching(recent, patterns))


def touching(commits: QuerySet[Commit], patterns: list[str]) -> QuerySet[Commit]:
    """Keep those of the newest commits that changed a file which one of the patterns covers."""
    rows = commits.values_list("pk", "paths")[:MAX_COMMITS_SEARCHED] if patterns else []
    covered = Paths(path for _, paths in rows for path in paths).covered_by(patterns)
    return commits.filter(pk__in=[pk for pk, paths in rows if not covered.isdisjoint(paths)])


def observed_tags(repositories: list[UUID]) -> QuerySet[Tag]:
    tags = Tag.objects.filter(commit__repository__in=repositories, commit__merged=True)
    return tags.select_related("commit").order_by("-commit__at", "-name")


def find_evidence(project: Project, cited: str, first: str | None) -> FoundEvidence | None:
    """Resolve a hash or its prefix, a commit's URL, a tag, a pull request or a release.

    The repository whose key is `first` is searched before the others.
    """
    repos = sorted(repos_of(project), key=lambda repo: repo.key != (first or ""))
    for repo in repos:
        if evidence := _find_in(repo.id, cited):
            return evidence
    return None


def _find_in(repository: UUID, cited: str) -> FoundEvidence | None:
    live = Publication.objects.filter(repository_id=repository, removed=False)
    if match := _PULL_REQUEST_NUMBER.fullmatch(cited):
        pull_request = live.filter(kind=Publication.Kind.PULL_REQUEST, key=match[1]).first()
        return FoundEvidence(pull_request) if pull_request else None
    if named := publication_in(cited):  # numbers and tags repeat everywhere, so the URL counts
        url, key = named
        for publication in live.filter(key=key):
            if url.lower() in _urls_of(publication):
                return FoundEvidence(publication)
        return None
    match = _HASH.fullmatch(cited)
    if match and (commit := _commit_starting(repository, match[1].lower())):
        return FoundEvidence(commit)
    tags = Tag.objects.filter(commit__repository_id=repository, name=cited)
    tag = tags.select_related("commit").first()
    return FoundEvidence(tag.commit, tag.name) if tag else None


def _commit_starting(repository: UUID, prefix: str) -> Commit | None:
    """Return the one commit with this prefix or, if it was squashed or rebased, what it became."""
    span = (prefix, prefix.ljust(64, "f"))  # a range, unlike LIKE, uses the index on both databases
    commits = Commit.objects.filter(repository_id=repository, is_work=True).order_by()
    is_reachable = Q(removed=False) | Q(became__merged=True)
    matches = list(commits.filter(is_reachable, sha__range=span).select_related("became")[:2])
    if not matches:  # its branch may have come and gone between two looks
        merged = Publication.objects.filter(repository_id=repository, head_sha__range=span)
        matches = list(commits.filter(sha__in=merged.values("merge_sha"), merged=True)[:2])
    if len(matches) != 1:
        return None
    became = matches[0].became
    return became if became and became.merged and not matches[0].merged else matches[0]


def _urls_of(publication: Publication) -> set[str]:
    """Return its URL under the linked name, and under the repository's new name if it has one."""
    repository = publication.repository
    url = unquote(publication.url).lower()
    if not (renamed := repository.forge_state.get("pulls", {}).get("home")):
        return {url}
    return {url, url.replace(repository.remote.home.lower(), renamed.lower(), 1)}


def has_merged(repository: UUID, branch: str) -> bool:
    """Say whether the last commit seen on a branch has reached the default one, in any way."""
    seen = Commit.objects.filter(repository_id=repository, branch=branch, branch__gt="")
    last = seen.order_by("-pk").values_list("merged", "became__merged").first()
    return any(last or ())


def evidence_urls(text: str) -> list[str]:
    """Return the URLs in a text that name a commit, a pull request or a release."""
    return _EVIDENCE_URL.findall(text)
