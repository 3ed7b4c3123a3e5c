"""What a repository shows: its commits and tags, in its own words."""

import re
from datetime import datetime
from typing import NamedTuple, NotRequired, TypedDict
from urllib.parse import unquote

from django.db.models import Q, QuerySet, prefetch_related_objects

from hark.lib.compiled_queries import Param, compiled_query
from hark.projects.models import Project
from hark.repos.forges import publication_in
from hark.repos.models import BranchCommit, Commit, Observation, Publication, Tag
from hark.text.globs import Paths

COMMITS_SEARCHED = 2000

_PULL_REQUEST_NUMBER = re.compile(r"#(\d{1,12})")
_HASH = re.compile(r"(?:https?://\S+/commits?/)?([0-9a-f]{7,64})(?:[/?#]\S*)?", re.IGNORECASE)
_EVIDENCE_URL = re.compile(
    r"https?://[^\s<>()\[\]\"']{1,200}?"
    r"/(?:commits?/[0-9a-f]{7,64}|(?:pull|merge_requests)/\d{1,12}|releases/[\w./-]{0,80}\w)"
)


class FoundEvidence(NamedTuple):
    source: Observation
    tag: str = ""


class ObservationJSON(TypedDict):
    sha: NotRequired[str]
    name: NotRequired[str]
    url: NotRequired[str]
    date: str
    subject: str
    author: str
    merged: bool
    acceptance: str
    label: str
    tags: NotRequired[list[str]]


def observation_json(source: Observation) -> ObservationJSON:
    result: ObservationJSON = {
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


def observed_commits(project: Project, *, branch: str = "") -> QuerySet[Commit]:
    """The default branch's commits, and the unmerged ones of `branch`, newest first."""
    return _commits(project.pk, branch)


def _commits(project: Param, branch: Param) -> QuerySet[Commit]:
    shown = Q(merged=True)
    if branch:
        shown |= Q(pk__in=BranchCommit.objects.filter(branch=branch).values("commit"))
    return Commit.objects.filter(shown, repository_id=project, is_work=True)


def observed_publications(project: Project) -> QuerySet[Publication]:
    return _publications(project.pk)


def _publications(project: Param) -> QuerySet[Publication]:
    return Publication.objects.filter(repository_id=project, merged=True)


def newest_observed(project: Project, limit: int, *, branch: str) -> list[Observation]:
    """As many as `limit` of each: pull requests and releases, and commits."""
    commits = _newest_commits(limit, project=project.pk, branch=branch or None)
    prefetch_related_objects(commits, "tags")
    return [*_newest_publications(limit, project=project.pk), *commits]


@compiled_query
def _newest_commits(limit: int, project: Param, branch: Param) -> QuerySet[Commit]:
    return _commits(project, branch)[:limit]


@compiled_query
def _newest_publications(limit: int, project: Param) -> QuerySet[Publication]:
    return _publications(project)[:limit]


def commits_touching(project: Project, patterns: list[str], *, since: datetime) -> list[Commit]:
    recent = observed_commits(project).filter(at__gte=since.replace(microsecond=0))
    commits = list(recent[:COMMITS_SEARCHED])
    covered = Paths(path for commit in commits for path in commit.paths).covered_by(patterns)
    return [commit for commit in commits if not covered.isdisjoint(commit.paths)]


def observed_tags(project: Project) -> QuerySet[Tag]:
    tags = Tag.objects.filter(commit__repository_id=project.pk, commit__merged=True)
    return tags.select_related("commit").order_by("-commit__at", "-name")


def find_evidence(project: Project, cited: str) -> FoundEvidence | None:
    """Resolve a hash, an unambiguous prefix of one, a commit's URL, a tag's name, or a
    pull request or release. Those two have numbers and names everywhere, so the whole URL counts.
    """
    live = Publication.objects.filter(repository_id=project.pk, removed=False)
    if match := _PULL_REQUEST_NUMBER.fullmatch(cited):
        pull_request = live.filter(kind=Publication.Kind.PULL_REQUEST, key=match[1]).first()
        return FoundEvidence(pull_request) if pull_request else None
    if named := publication_in(cited):
        url, key = named
        same = (each for each in live.filter(key=key) if unquote(each.url).lower() == url.lower())
        return next(map(FoundEvidence, same), None)
    if match := _HASH.fullmatch(cited):
        prefix = match[1].lower()
        # A range, unlike LIKE, uses the index on both databases.
        commits = Commit.objects.filter(
            repository_id=project.pk, sha__gte=prefix, sha__lte=prefix.ljust(64, "f")
        )
        matches = list(commits.filter(is_work=True, removed=False).order_by()[:2])
        if len(matches) == 1:
            return FoundEvidence(matches[0])
    tags = Tag.objects.filter(commit__repository_id=project.pk, name=cited)
    tag = tags.select_related("commit").first()
    return FoundEvidence(tag.commit, tag.name) if tag else None


def evidence_urls(text: str) -> list[str]:
    """The URLs in a text that name a commit, a pull request or a release."""
    return _EVIDENCE_URL.findall(text)
