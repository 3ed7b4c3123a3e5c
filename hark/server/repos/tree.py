"""The files on a branch of a repository, now and in the past."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from hark.common.text import globs
from hark.server.repos.git import GitError
from hark.server.repos.models import Repository
from hark.server.repos.refs import Refs


class Branch:
    def __init__(self, repository: Repository, name: str = "") -> None:
        """Open the named branch or, without a name, the default one."""
        self.repository = repository
        self.git = repository.git
        self.name = name or repository.default_branch
        self.tips = sorted(repository.synced_refs.tips_of(self.name))

    def tips_at_this_moment(self) -> list[str]:
        """Return a linked folder's tips as they are now, or a forge's as of the last sync."""
        if not self.repository.is_remote:
            with suppress(GitError):
                return sorted(Refs(self.git.refs()).tips_of(self.name))
        return self.tips

    def keep_to(self, commit: str) -> None:
        """While a checkout's own branch and its remote's differ, read one that has this commit."""
        if len(self.tips) > 1 and commit and self.git.has_commits([commit]):
            self.tips = [tip for tip in self.tips if self.git.is_ancestor(commit, tip)] or self.tips

    @cached_property
    def files(self) -> set[str]:
        return {path for tip in self.git.with_trees(self.tips) for path in self.git.files(tip)}

    @cached_property
    def newest_tip(self) -> str:
        """Return the later of a checkout's own branch and its remote's."""
        tips = self.git.with_trees(self.tips)
        if len(tips) > 1:  # dates can tie or be wrong, so they only settle a divergence
            tips = self.git.text("merge-base", "--independent", *tips).split()
        return self.git.text("rev-list", "-1", *tips) if tips else ""

    @cached_property
    def sizes(self) -> dict[str, int]:
        return self.git.sizes(self.newest_tip) if self.newest_tip else {}

    def read(self, path: str) -> bytes:
        return self.git.blob(self.newest_tip, path)

    def has_a_file_in(self, patterns: list[str]) -> bool:
        return self._present.has_any(patterns)

    def last_touched(self, path: str) -> datetime | None:
        if not self.tips or path.startswith("/") or ".." in path.split("/"):
            return None
        if "tree" in self.git.clone_filter:  # git cannot follow a path through missing trees
            log = self.git.log(self.tips, without=[])
            return max((commit.at for commit in log if path in commit.paths), default=None)
        seconds = self.git.text("log", "-1", "--format=%ct", *self.tips, "--", f":(literal){path}")
        return datetime.fromtimestamp(int(seconds), UTC) if seconds else None

    def last_removal_in(self, patterns: list[str]) -> datetime | None:
        removed = self._removed.covered_by(patterns)
        return max((self._removed_at[path] for path in removed), default=None)

    @cached_property
    def _present(self) -> globs.Paths:
        return globs.Paths(self.files)

    @cached_property
    def _removed(self) -> globs.Paths:
        return globs.Paths(self._removed_at)

    @cached_property
    def _removed_at(self) -> dict[str, datetime]:
        """Map each deleted path to its date, so that one walk of the history serves every rule."""
        removals = self.git.log(self.tips, without=[], options=["--diff-filter=D"])
        return {path: commit.at for commit in removals for path in commit.paths}
