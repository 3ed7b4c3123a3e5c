"""The files on a branch of a repository, now and in the past."""

from datetime import UTC, datetime
from functools import cached_property

from hark.repos.models import Repository
from hark.repos.refs import Refs
from hark.text import globs


class Branch:
    def __init__(self, repository: Repository, name: str = "") -> None:
        """Without a name, the default branch."""
        self.git = repository.git
        self.tips = sorted(
            Refs(repository.refs or {}).branches.get(name or repository.default_branch, [])
        )

    @cached_property
    def files(self) -> set[str]:
        return {path for tip in self.tips for path in self.git.files(tip)}

    @cached_property
    def newest_tip(self) -> str:
        """A checkout has its own branch and its remote's, and either may be ahead."""
        return self.git.text("rev-list", "-1", *self.tips) if self.tips else ""

    @cached_property
    def sizes(self) -> dict[str, int]:
        return self.git.sizes(self.newest_tip) if self.tips else {}

    def read(self, path: str) -> bytes:
        return self.git.blob(self.newest_tip, path)

    def has_a_file_in(self, patterns: list[str]) -> bool:
        return any(globs.covers(pattern, path) for pattern in patterns for path in self.files)

    def last_touched(self, patterns: list[str]) -> datetime | None:
        specs = [
            f":(glob){plain}{ending}"
            for pattern in patterns
            for plain in globs.spelled_out(pattern)
            for ending in ("", "/**")
            if ".." not in plain.split("/")
        ]
        if not self.tips or not specs:
            return None
        seconds = self.git.text("log", "-1", "--format=%ct", *self.tips, "--", *specs)
        return datetime.fromtimestamp(int(seconds), UTC) if seconds else None
