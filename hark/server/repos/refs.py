"""Make sense of a repository's refs: its branches, its tags and which branch is the default."""

from dataclasses import dataclass
from functools import cached_property

ORIGIN = "refs/remotes/origin/"


@dataclass(frozen=True)
class Refs:
    targets: dict[str, str]

    @property
    def tips(self) -> set[str]:
        return {target for target in self.targets.values() if not target.startswith("refs/")}

    @property
    def tags(self) -> dict[str, str]:
        return {
            name.removeprefix("refs/tags/"): sha
            for name, sha in self.targets.items()
            if name.startswith("refs/tags/")
        }

    @cached_property
    def branches(self) -> dict[str, set[str]]:
        """Map each branch to its tips. A branch and its namesake on origin count as one."""
        branches: dict[str, set[str]] = {}
        for name, target in self.targets.items():
            for prefix in ("refs/heads/", ORIGIN):
                if name.startswith(prefix) and not target.startswith("refs/"):
                    branches.setdefault(name.removeprefix(prefix), set()).add(target)
        return branches

    def tips_of(self, branch: str) -> set[str]:
        return self.branches.get(branch, set())

    def default_branch(self, *fallbacks: str) -> str:
        named_by_origin = self.targets.get(f"{ORIGIN}HEAD", "").removeprefix(ORIGIN)
        choices = (named_by_origin, "main", "master", *fallbacks)
        return next((choice for choice in choices if choice in self.branches), "")
