"""What a repository shows: its commits and tags, in its own words."""

import re
from typing import NamedTuple, NotRequired, TypedDict

from django.db.models import Q, QuerySet

from hark.projects.models import Project
from hark.repos.models import BranchCommit, Commit, Tag

_HASH = re.compile(r"(?:https?://\S+/commits?/)?([0-9a-f]{7,64})(?:[/?#]\S*)?", re.IGNORECASE)
_EVIDENCE_URL = re.compile(
    r"https?://[^\s<>()\[\]\"']{1,200}?"
    r"/(?:commits?/[0-9a-f]{7,64}|(?:pull|merge_requests)/\d{1,12}|releases/[\w./-]{0,80}\w)"
)


class Found(NamedTuple):
    commit: Commit
    tag: str = ""


class CommitJSON(TypedDict):
    sha: str
    date: str
    subject: str
    author: str
    merged: bool
    acceptance: str
    label: str
    tags: NotRequired[list[str]]


def commit_json(commit: Commit) -> CommitJSON:
    result: CommitJSON = {
        "sha": commit.sha,
        "date": commit.committed_at.isoformat(),
        "subject": commit.subject,
        "author": commit.author,
        "merged": commit.merged,
        "acceptance": "observed",
        "label": "Observed",
    }
    if tags := commit.tag_names:
        result["tags"] = tags
    return result


def observed_commits(project: Project, *, branch: str = "") -> QuerySet[Commit]:
    """The default branch's commits, and the unmerged ones of `branch`, newest first."""
    shown = Q(merged=True)
    if branch:
        shown |= Q(pk__in=BranchCommit.objects.filter(branch=branch).values("commit"))
    return Commit.objects.filter(shown, repository_id=project.pk, is_work=True)


def observed_tags(project: Project) -> QuerySet[Tag]:
    tags = Tag.objects.filter(commit__repository_id=project.pk, commit__merged=True)
    return tags.select_related("commit").order_by("-commit__committed_at", "-name")


def find_evidence(project: Project, cited: str) -> Found | None:
    """Resolve a hash, an unambiguous prefix of one, a commit's URL or a tag's name."""
    if match := _HASH.fullmatch(cited):
        prefix = match[1].lower()
        # A range, unlike LIKE, uses the index on both databases.
        commits = Commit.objects.filter(
            repository_id=project.pk, sha__gte=prefix, sha__lte=prefix.ljust(64, "f")
        )
        matches = list(commits.filter(is_work=True, removed=False).order_by()[:2])
        if len(matches) == 1:
            return Found(matches[0])
    tags = Tag.objects.filter(commit__repository_id=project.pk, name=cited)
    tag = tags.select_related("commit").first()
    return Found(tag.commit, tag.name) if tag else None


def evidence_urls(text: str) -> list[str]:
    """The URLs in a text that name a commit, a pull request or a release."""
    return _EVIDENCE_URL.findall(text)
