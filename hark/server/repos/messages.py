"""What a commit's message says below its subject, and which pull request brought the commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from hark.common import limits
from hark.common.text.plain import clip, printable
from hark.common.text.secrets import scrub
from hark.common.text.stories import pull_request_in
from hark.server.repos.git import GitError
from hark.server.repos.models import Commit, KeptBody, Publication, Repository

MAX_MERGES_TRIED = 50  # after a commit, for the one that brought it


class Message(NamedTuple):
    body: str
    written_at: datetime  # the author's date, which an amend and a rebase leave as it is


def read_messages(repository: Repository, commits: Sequence[Commit]) -> dict[str, Message]:
    """Ask git, since few bodies are ever wanted. A commit that git has lost is left out."""
    kept = dict(KeptBody.objects.filter(commit__in=commits).values_list("commit__sha", "text"))
    messages = {}
    if repository.location:
        with suppress(GitError):
            for sha, at, body in repository.git.bodies([commit.sha for commit in commits]):
                messages[sha] = Message(kept.get(sha, _shown(body)), at)
    return messages


def keep_bodies(repository: Repository, holds_a_secret: Callable[[str], bool]) -> None:
    """Store the bodies that hold a text, so that it can be erased from what Hark shows."""
    tips = repository.synced_refs.tips if repository.location else set()
    with suppress(GitError):
        for sha, _, body in repository.git.bodies(tips, with_ancestors=True):
            if holds_a_secret(body) and (commit := repository.commits.filter(sha=sha).first()):
                KeptBody.objects.get_or_create(commit=commit, defaults={"text": _shown(body)})


def _shown(body: str) -> str:
    return clip(scrub(printable(body[: 2 * limits.TEXT])).text.strip(), limits.TEXT)


def pull_request_of(commit: Commit, *, searches: bool) -> dict[str, str] | None:
    """Go by the forge, or else by git's subjects. With `searches`, look for a merge commit too."""
    requests = commit.repository.publications.filter(kind=Publication.Kind.PULL_REQUEST)
    if request := requests.filter(Q(merge_sha=commit.sha) | Q(head_sha=commit.sha)).first():
        return {"name": request.name, "subject": request.subject, "url": request.url}
    named = pull_request_in(commit.subject)
    if named or not (searches and commit.merged and commit.repository.location):
        return named
    merge = _merge_that_brought(commit)
    return pull_request_of(merge, searches=False) if merge else None


def _merge_that_brought(commit: Commit) -> Commit | None:
    """Return the first merge that descends from the commit, but not by its first parent."""
    repository = commit.repository
    is_a_merge = Q(subject__startswith="Merge ") | Q(
        sha__in=repository.publications.filter(at__gte=commit.at).values("merge_sha")
    )
    later = repository.commits.filter(is_a_merge, merged=True, at__gte=commit.at)
    merges = {merge.sha: merge for merge in later.order_by("at", "pk")[:MAX_MERGES_TRIED]}
    try:
        descendants = repository.git.descendants(commit.sha, up_to=merges)
    except GitError:
        return None
    for sha, merge in merges.items():
        first_parent = descendants.get(sha, [commit.sha])[0]
        if first_parent != commit.sha and first_parent not in descendants:
            return merge
    return None
