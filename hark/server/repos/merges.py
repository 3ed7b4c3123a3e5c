"""Follow squashed and rebased work to the commit that it became on the default branch."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef

from hark.server.repos.git import Git, Graph, ancestors
from hark.server.repos.models import Commit, Repository

MAX_COMPARED = 300  # of the newest unmerged commits, and as many of the default branch's
_NO_PATCH = "-"  # of a commit that changes nothing


def follow_merges(repository: Repository) -> bool:
    """Set `became` from the forge's word, or else from equal patches. Say whether any was set."""
    newest = repository.commits.order_by("-pk")
    work = newest.filter(merged=False, is_work=True).exclude(became__merged=True)
    unmerged = {commit.sha: commit for commit in work[:MAX_COMPARED]}
    main = repository.synced_refs.tips_of(repository.default_branch)
    if not (unmerged and main):
        return False
    git = repository.git
    graph = git.graph(git.present(unmerged), without=main)
    merged = list(newest.filter(merged=True)[:MAX_COMPARED])
    _store_patch_ids(git, graph, unmerged.values(), merged)
    by_patch = {commit.patch: commit for commit in merged if commit.patch not in ("", _NO_PATCH)}

    def twin_of(sha: str, patch: str) -> Commit | None:
        twin = by_patch.get(patch)
        # Work that is done again after a revert has an old twin, which it descends from.
        is_old = twin and sha in graph and git.is_ancestor(twin.sha, sha)
        return None if is_old else twin

    rebased = {sha: twin_of(sha, commit.patch) for sha, commit in unmerged.items()}
    squashed = {sha: twin_of(sha, commit.branch_patch) for sha, commit in unmerged.items()}
    became = {sha: twin for sha, twin in rebased.items() if twin}
    for head, merge in [*_pull_request_merges(repository, unmerged), *reversed(squashed.items())]:
        for sha in [head, *ancestors(graph, [head])]:
            if merge and sha in unmerged:
                became.setdefault(sha, merge)

    for sha, commit in became.items():
        unmerged[sha].became = commit
    Commit.objects.bulk_update([unmerged[sha] for sha in became], ["became"], batch_size=100)
    return bool(became)


def _pull_request_merges(repository: Repository, heads: Iterable[str]) -> list[tuple[str, Commit]]:
    on_main = repository.commits.filter(merged=True)
    requests = repository.publications.filter(
        Exists(on_main.filter(sha=OuterRef("merge_sha"))), head_sha__in=list(heads)
    )
    pairs = requests.order_by("at").values_list("head_sha", "merge_sha")
    return [(head, on_main.get(sha=merge)) for head, merge in pairs]


def _store_patch_ids(
    git: Git, graph: Graph, unmerged: Iterable[Commit], merged: list[Commit]
) -> None:
    """Store the patch ids that are missing, so that they outlast the commits' objects."""
    on_a_branch = [commit for commit in unmerged if not commit.branch_patch and commit.sha in graph]
    without_patch = [commit for commit in [*on_a_branch, *merged] if not commit.patch]
    patches = git.patch_ids([commit.sha for commit in without_patch])
    forks = {commit.sha: _fork_point(graph, commit.sha) for commit in on_a_branch}
    branch_patches = git.patch_ids([f"{sha} {fork}" for sha, fork in forks.items() if fork])
    for commit in without_patch:
        commit.patch = patches.get(commit.sha, _NO_PATCH)
    for commit in on_a_branch:
        commit.branch_patch = branch_patches.get(commit.sha, _NO_PATCH)
    changed = {*without_patch, *on_a_branch}
    Commit.objects.bulk_update(changed, ["patch", "branch_patch"], batch_size=100)


def _fork_point(graph: Graph, sha: str) -> str | None:
    """Return the commit of the default branch that this one was last brought up to date with."""
    parents = (parent for ancestor in ancestors(graph, [sha]) for parent in graph[ancestor])
    return next((parent for parent in parents if parent not in graph), None)
