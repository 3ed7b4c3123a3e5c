"""Work on a repository with the `git` program. Nothing here uses the network."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from hark.common.checks.git import GitReader

# Left alone, git caches 96 MB of deltas for each thread while it reads a long history.
MEMORY_LIMITS = {"core.deltaBaseCacheLimit": "16m", "pack.threads": "1"}
_COMMAND = [
    "git",
    "--no-replace-objects",
    "-c",
    "protocol.allow=never",
    *(part for key, value in MEMORY_LIMITS.items() for part in ("-c", f"{key}={value}")),
]
_LOG = ["log", "--stdin", "-z", "--no-show-signature", "--no-ext-diff", "--no-color"]
_WITH_PATHS = ["--name-only", "--root", "--no-renames", "--diff-merges=first-parent"]
# Without context lines, a patch keeps its id when the lines around it change.
_PATCH_OPTIONS = ["-p", "-U0", "--no-renames", "--no-ext-diff", "--full-index"]
_LATEST_TIMESTAMP = 253_370_764_800  # the year 9999; git accepts dates that Python does not

Graph = dict[str, list[str]]  # the parents of each commit


class GitError(Exception):
    """git failed. The message is git's own."""


@dataclass
class LoggedCommit:
    sha: str
    at: datetime
    author: str
    subject: str
    paths: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Git:
    root: Path

    def top_level(self) -> Path:
        return Path(self.text("rev-parse", "--show-toplevel"))

    def operation_in_progress(self) -> str | None:
        return self.reader().operation_in_progress(self.text("rev-parse", "--absolute-git-dir"))

    @cached_property
    def clone_filter(self) -> str:
        """Return a partial clone's filter, such as tree:0. Hark never fetches what is missing."""
        pattern = r"^remote\..*\.partialclonefilter$"
        lines = self.run("config", "--get-regexp", pattern, may_fail=True).decode(errors="replace")
        return " ".join(line.rpartition(" ")[2] for line in lines.splitlines())

    def with_trees(self, commits: Iterable[str]) -> list[str]:
        """Return the commits whose files can be listed, which in a partial clone is not all."""
        commits = list(commits)
        if not (commits and "tree" in self.clone_filter):
            return commits
        trees = dict(map(str.split, self._log_fields(commits, "--no-walk", "--format=%H %T")))
        missing = self._missing_objects(commits)
        return [sha for sha in commits if trees[sha] not in missing]

    def _missing_objects(self, commits: list[str]) -> set[str]:
        """List what the commits lack, since an older git stops if asked for a missing object."""
        options = ["--objects", "--missing=print", "--quiet", "--no-walk"]
        lines = self._rev_list(commits, *options) if self.clone_filter else ()
        return {line[1:] for line in lines}

    def current_branch(self) -> str:
        return self.text("branch", "--show-current")

    def refs(self) -> dict[str, str]:
        """Map each branch and tag to its commit, and a symbolic ref to the ref that it names."""
        fields = "%(refname) %(symref) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
        refs = {}
        for line in self._output(
            "for-each-ref", f"--format={fields}", "refs/heads", "refs/remotes", "refs/tags"
        ):
            name, symbolic, kind, sha, peeled_kind, peeled = line.split(" ")
            if symbolic or "commit" in (kind, peeled_kind):
                refs[name] = symbolic or peeled or sha
        return refs

    def has_commits(self, shas: Iterable[str]) -> bool:
        shas = set(shas)
        return len(self.present(shas)) == len(shas)

    def present(self, shas: Collection[str]) -> list[str]:
        options = ["--ignore-missing", "--missing=allow-any", "--no-walk=unsorted"]
        return list(self._rev_list(shas, *options))

    def patch_ids(self, commits: Collection[str]) -> dict[str, str]:
        """Map commits to their patch ids. A hash may be followed by the one to compare it with."""
        if not commits:
            return {}
        diff = ["diff-tree", "--stdin", *_PATCH_OPTIONS]
        patches = self._stream(diff, _as_lines(commits), may_fail=True)
        ids = b"".join(self._stream(["patch-id", "--stable"], patches))
        return {sha: patch for patch, sha in map(str.split, ids.decode().splitlines())}

    def parents(self, tips: Collection[str], *, without: Collection[str]) -> Iterator[list[str]]:
        """Yield each commit that only `tips` reach, as its hash followed by its parents'."""
        return map(str.split, self._rev_list(_range(tips, without), "--parents"))

    def graph(self, tips: Collection[str], *, without: Collection[str]) -> Graph:
        return {sha: parents for sha, *parents in self.parents(tips, without=without)}

    def log(
        self, tips: Collection[str], *, without: Collection[str], options: Iterable[str] = ()
    ) -> Iterator[LoggedCommit]:
        """Yield the commits that only `tips` reach, oldest first."""
        span = _range(tips, without)
        if "tree" not in self.clone_filter:
            yield from self._log(span, [*_WITH_PATHS, *options])
            return
        pairs = [line[:2] for line in self.parents(tips, without=without)]
        listable = set(self.with_trees({sha for pair in pairs for sha in pair}))
        with_paths = {}
        comparable = [pair[0] for pair in pairs if listable.issuperset(pair)]
        with suppress(GitError):  # a folder further down may be missing too
            for commit in self._log(comparable, ["--no-walk", *_WITH_PATHS, *options]):
                with_paths[commit.sha] = commit
        yield from (with_paths.get(commit.sha, commit) for commit in self._log(span, []))

    def _log(self, revisions: list[str], options: list[str]) -> Iterator[LoggedCommit]:
        # A path never starts with a slash, so nothing in a commit can pose as a header.
        header = "--format=/%H%x00%ct%x00%an%x00%s"
        fields = self._log_fields(revisions, "--reverse", "--date-order", *options, header)
        commit = None
        for value in fields:
            if value.startswith("/"):
                if commit:
                    yield commit
                commit = LoggedCommit(value[1:], _time(next(fields)), next(fields), next(fields))
            elif commit and value.strip():
                commit.paths.append(value if commit.paths else value.removeprefix("\n"))
        if commit:
            yield commit

    def messages(
        self, tips: Collection[str], *, without: Collection[str], holding: str
    ) -> Iterator[tuple[str, str]]:
        """Yield the hash and message of each commit in the range that has a text, oldest first."""
        search = ["--fixed-strings", "--regexp-ignore-case", f"--grep={holding}"]
        span = _range(tips, without)
        for entry in self._log_fields(span, "--reverse", "--format=%H %B", *search):
            sha, _, message = entry.partition(" ")
            yield sha, message

    def bodies(
        self, commits: Collection[str], *, with_ancestors: bool = False
    ) -> Iterator[tuple[str, datetime, str]]:
        """Yield each commit's hash, its author's date, and its message without the subject."""
        walk = [] if with_ancestors else ["--no-walk"]
        for entry in self._log_fields(self.present(commits), "--format=%H %at %b", *walk):
            sha, seconds, body = entry.split(" ", 2)
            yield sha, _time(seconds), body

    def descendants(self, commit: str, *, up_to: Collection[str]) -> Graph:
        """Return the commits between this one and those others, each with all its parents."""
        lines = self._rev_list(_range(up_to, [commit]), "--ancestry-path", "--parents")
        return {sha: parents for sha, *parents in map(str.split, lines)}

    def is_ancestor(self, commit: str, of: str) -> bool:
        return not self.text("rev-list", "-1", commit, f"^{of}")

    def files(self, commit: str) -> Iterator[str]:
        return self._output("ls-tree", "-r", "-z", "--name-only", commit, separator=b"\0")

    def sizes(self, commit: str) -> dict[str, int]:
        """Return the size of each plain file, leaving out symbolic links and submodules."""
        missing = self._missing_objects([commit])
        blobs = {}
        for entry in self._output("ls-tree", "-r", "-z", commit, separator=b"\0"):
            facts, _, path = entry.partition("\t")
            mode, _, blob = facts.split()
            if mode.startswith("100") and blob not in missing:
                blobs[path] = blob
        sizes = self._output("cat-file", "--batch-check=%(objectsize)", lines=blobs.values())
        return dict(zip(blobs, map(int, sizes), strict=True))

    def blob(self, tree: str, path: str) -> bytes:
        return self.run("cat-file", "blob", f"{tree}:{path}")

    def merge(self, one: str, other: str) -> tuple[str, set[str]]:
        """Return the merged tree and its conflicts; no tree if the histories are unrelated."""
        options = ["--write-tree", "--name-only", "--no-messages", "-z"]
        output = self.run("merge-tree", *options, one, other, may_fail=True)
        tree, *conflicts = output.decode(errors="replace").rstrip("\0").split("\0")
        return tree, set(conflicts)

    def reader(self) -> GitReader:
        return GitReader(
            str(self.root), _COMMAND, self._environment(), has_gaps=bool(self.clone_filter)
        )

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        variables: dict[str, str] | None = None,
        may_fail: bool = False,
    ) -> bytes:
        """Return git's whole output as bytes. This is for small outputs only."""
        return b"".join(self._stream(arguments, [stdin], variables, may_fail=may_fail))

    def text(self, *arguments: str) -> str:
        return "\n".join(self._output(*arguments))

    def _rev_list(self, revisions: Collection[str], *options: str) -> Iterator[str]:
        if revisions:  # `--stdin` is last, since `--ignore-missing` holds only for what follows
            yield from self._output("rev-list", *options, "--stdin", lines=revisions)

    def _log_fields(self, revisions: Collection[str], *options: str) -> Iterator[str]:
        if revisions:  # given none, git would log HEAD
            arguments = [*_LOG, "--encoding=UTF-8", *options]
            yield from self._output(*arguments, lines=revisions, separator=b"\0")

    def _output(
        self, *arguments: str, lines: Iterable[str] = (), separator: bytes = b"\n"
    ) -> Iterator[str]:
        rest = b""
        for chunk in self._stream(arguments, _as_lines(lines)):
            *complete, rest = (rest + chunk).split(separator)
            yield from (value.decode(errors="replace") for value in complete)

    def _stream(
        self,
        arguments: Iterable[str],
        sent: Iterable[bytes],
        variables: dict[str, str] | None = None,
        *,
        may_fail: bool = False,
    ) -> Iterator[bytes]:
        """Yield git's output as it comes, so that a long history never sits in memory whole."""
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.writelines(sent)
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    [*_COMMAND, "-C", str(self.root), *arguments],
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    env=self._environment() | (variables or {}),
                )
            except OSError as error:
                raise GitError(f"git could not be started: {error.strerror}") from error
            with process:
                assert process.stdout is not None
                while chunk := process.stdout.read(65536):
                    yield chunk
            if process.returncode and not may_fail:
                stderr.seek(0)
                message = stderr.read(500).decode(errors="replace").strip().partition("\n")[0]
                raise GitError(message.removeprefix("fatal: ") or "git failed")

    def _environment(self) -> dict[str, str]:
        environment = {key: value for key, value in os.environ.items() if key[:4] != "GIT_"}
        # The ceiling stops git from using an enclosing repository when this one is gone.
        environment |= {"LC_ALL": "C", "GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        return environment | {"GIT_NO_LAZY_FETCH": "1"}


def ancestors(graph: Graph, tips: Collection[str]) -> Iterator[str]:
    """Yield the tips and their ancestors, as far as the graph holds them, nearest first."""
    queue = sorted(tips)
    seen = set(tips)
    for sha in queue:
        if sha in graph:
            yield sha
            queue += [parent for parent in graph[sha] if parent not in seen]
            seen.update(graph[sha])


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(max(int(seconds or 0), 0), _LATEST_TIMESTAMP), UTC)


def _as_lines(texts: Iterable[str]) -> Iterator[bytes]:
    return (f"{text}\n".encode() for text in texts)


def _range(tips: Collection[str], without: Collection[str]) -> list[str]:
    """Return the revisions that name what only `tips` reach, or none if that must be nothing."""
    if set(tips) <= set(without):
        return []
    return [*sorted(tips), *(f"^{sha}" for sha in sorted(without))]
