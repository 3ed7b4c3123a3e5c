"""What a checkout has changed since a base, as git tells it."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from hark.cli.common import Exit, Failure
from hark.cli.repo_info import git

LARGEST_NEW_FILE = 1024 * 1024


class Diff:
    """From where the branch left the base to the working tree, files not yet added included."""

    def __init__(self, root: Path, base: str | None) -> None:
        self.root = root
        for name in [base] if base else ["origin/HEAD", "origin/main", "main", "master"]:
            self.base = name
            self.base_commit = git(
                root, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
            )
            if self.base_commit:
                break
        else:
            raise Failure(f"git does not know the base {self.base}. Give --base.", Exit.USAGE)
        self.fork = git(root, "merge-base", self.base_commit, "HEAD")
        if not self.fork:
            advice = "Fetch more history; in GitHub Actions, set fetch-depth: 0."
            raise Failure(f"git cannot tell where this left {self.base}. {advice}", Exit.USAGE)
        self.untracked = self._names("ls-files", "--others", "--exclude-standard", "-z")
        changed = self._names("diff", "--name-only", "--no-renames", "--relative", "-z", self.fork)
        moves = self._names(
            "diff", "--name-status", "-M", "--diff-filter=R", "--relative", "-z", self.fork
        )
        self.moved_from = dict(zip(moves[2::3], moves[1::3], strict=True))
        self.paths = sorted({*changed, *self.untracked})

    def at_base(self, name: str) -> str:
        return self._output("show", f"{self.base_commit}:./{name}", may_fail=True)

    def added_lines(self, path: str) -> Iterator[tuple[int, str]]:
        if path in self.untracked:
            file = self.root / path
            if file.is_file() and not file.is_symlink() and file.stat().st_size < LARGEST_NEW_FILE:
                yield from enumerate(file.read_bytes().decode(errors="replace").split("\n"), 1)
            return
        options = ["--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "-M"]
        names = [f":(literal){name}" for name in (path, self.moved_from.get(path)) if name]
        number = 0
        for line in self._output("diff", *options, self.fork, "--", *names).split("\n"):
            if hunk := re.match(r"@@ -\S+ \+(\d+)", line):
                number = int(hunk[1])
            elif number and line.startswith(("+", " ")):
                if line.startswith("+") and "\0" not in line:
                    yield number, line[1:]
                number += 1

    def _names(self, *arguments: str) -> list[str]:
        return [name for name in self._output(*arguments).split("\0") if name]

    def _output(self, *arguments: str, may_fail: bool = False) -> str:
        result = subprocess.run(
            ["git", "-C", self.root, *arguments], capture_output=True, check=False
        )
        if result.returncode and not may_fail:  # silence would read as "nothing has changed"
            reason = result.stderr.decode(errors="replace").strip()
            raise Failure(f"git cannot tell what has changed. It says: {reason}", Exit.USAGE)
        return result.stdout.decode(errors="replace")
