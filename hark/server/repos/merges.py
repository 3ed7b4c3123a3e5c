"""Follow squashed and rebased work to the commit that it became on the default branch."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from hark.server.repos.models import Commit, Repository
from hark.server.repos.refs import Refs

NEWEST = 300  # each of the unmerged commits, and of the default branch's, are compared
_NO_PATCH = "-"  # of a commit that changes nothing


class _Graph(NamedTuple):
    """The commits that the default branch lacks, each with its parents."""

    parents: dict[str, list[str]]

    def ancestors(self, sha: str) -> list[str]:
        """Itself first, and then by nearness."""
        found = [sha] if sha in self.parents else []
        seen = set(found)
        for each in found:
            new = [p for p in self.parents[each] if p in self.parents and p not in seen]
            seen.update(new)
            found += new
        return found

    def fork(self, sha: str) -> str | None:
        """The commit of the default branch that it was last brought up to date with."""
        outside = (p for each in self.ancestors(sha) for p in self.parents[each])
        return next((parent for parent in outside if parent not in self.parents), None)


def follow_merges(repository: Repository) -> bool:
    """The forge's word counts first, and then equal patches. Say whether any was found."""
    unmerged = repository.commits.filter(merged=False, is_work=True).exclude(became__merged=True)
    waiting = {each.sha: each for each in unmerged.order_by("-pk")[:NEWEST]}
    main = Refs(repository.refs or {}).branches.get(repository.default_branch)
    if not (waiting and main):
        return False
    git = repository.git
    present = git.present(waiting)
    graph = _Graph(
        {sha: rest for sha, *rest in git.parents(present, without=main)} if present else {}
    )
    landed = list(repository.commits.filter(merged=True).order_by("-pk")[:NEWEST])
    _fill_patches(repository, graph, waiting.values(), landed)
    by_patch = {each.patch: each for each in landed if each.patch not in ("", _NO_PATCH)}

    def same_change(commit: Commit, patch: str) -> Commit | None:
        twin = by_patch.get(patch)
        # Work that is done again after a revert has an old twin, which it descends from.
        is_old = twin and commit.sha in graph.parents and git.is_ancestor(twin.sha, commit.sha)
        return None if is_old else twin

    rebased = {sha: same_change(each, each.patch) for sha, each in waiting.items()}
    squashed = {sha: same_change(each, each.branch_patch) for sha, each in waiting.items()}
    became: dict[str, Commit] = {}
    for head, merge in [*_by_the_forge(repository, waiting), *reversed(squashed.items())]:
        for sha in graph.ancestors(head) or [head]:
            if merge and sha in waiting:
                became.setdefault(sha, rebased[sha] or merge)
    became = {sha: twin for sha, twin in rebased.items() if twin} | became
    for sha, commit in became.items():
        waiting[sha].became = commit
    Commit.objects.bulk_update([waiting[sha] for sha in became], ["became"], batch_size=100)
    return bool(became)


def _by_the_forge(repository: Repository, heads: Iterable[str]) -> list[tuple[str, Commit]]:
    on_main = repository.commits.filter(merged=True)
    requests = repository.publications.filter(
        Exists(on_main.filter(sha=OuterRef("merge_sha"))), head_sha__in=list(heads)
    )
    pairs = requests.order_by("at").values_list("head_sha", "merge_sha")
    return [(head, on_main.get(sha=merge)) for head, merge in pairs]


def _fill_patches(
    repository: Repository, graph: _Graph, waiting: Iterable[Commit], landed: list[Commit]
) -> None:
    """Each is worked out once, and outlasts the commit's objects."""
    git = repository.git
    on_a_branch = [each for each in waiting if not each.branch_patch and each.sha in graph.parents]
    alone = [each for each in [*on_a_branch, *landed] if not each.patch]
    patches = git.patch_ids(each.sha for each in alone)
    forks = {each.sha: graph.fork(each.sha) for each in on_a_branch}
    whole = git.patch_ids(f"{sha} {fork}" for sha, fork in forks.items() if fork)
    for commit in alone:
        commit.patch = patches.get(commit.sha, _NO_PATCH)
    for commit in on_a_branch:
        commit.branch_patch = whole.get(commit.sha, _NO_PATCH)
    Commit.objects.bulk_update({*alone, *on_a_branch}, ["patch", "branch_patch"], batch_size=100)
