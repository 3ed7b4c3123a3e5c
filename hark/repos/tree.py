"""The files on a repository's default branch, now and in the past."""

from datetime import UTC, datetime
from functools import cached_property

from hark.repos.models import Repository
from hark.repos.refs import Refs
from hark.text import globs


class DefaultBranch:
    def __init__(self, repository: Repository) -> None:
        self.git = repository.git
        self.tips = sorted(Refs(repository.refs or {}).branches.get(repository.default_branch, []))

    @cached_property
    def files(self) -> set[str]:
        return {path for tip in self.tips for path in self.git.files(tip)}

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
