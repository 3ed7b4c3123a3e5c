"""Find the violations that the agent wrote in one clone, and that are still there.

The agent writes in *steps*: each commit that it makes by hand, and what is uncommitted. A step
is judged without what was there at the start, and without what a merge, rebase or stash brought
in. A violation is reported if some step wrote it, and a *tip* still has it: a working tree, or a
branch that holds one of those commits.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import zip_longest
from typing import NamedTuple

from hark.client import git_files
from hark.client.hooks import reflog
from hark.client.hooks.reflog import Move
from hark.client.hooks.stop.baseline import Baseline, changed_at
from hark.common.checks import others_work
from hark.common.checks.changes import Change, Read, file_reader
from hark.common.checks.engine import Finding, Report, Rule, check_change
from hark.common.checks.git import Blob, GitReader, Status
from hark.common.checks.others_work import OthersWork, without_others_work


class Tree(NamedTuple):
    git: GitReader
    baseline: Baseline
    status: Status
    visits: list[list[float]] | None  # None where the agent works, and does not only visit
    where: str

    def is_the_agents(self, moment: float, *, slack: float) -> bool:
        return self.visits is None or any(
            start - slack <= moment <= min(end, default=moment) for start, *end in self.visits
        )


class Step(NamedTuple):
    changes: list[Change]
    others: list[OthersWork]
    exists: Callable[[str], bool]  # whether a path is there after it


class Tip(NamedTuple):
    commit: str
    where: str
    tree: Tree | None = None


class OwnChanges:
    def __init__(self, trees: list[Tree], credited: list[str]) -> None:
        """`credited` are commits of the agent's whose worktree may be gone, with its reflog."""
        self.git = git = trees[0].git  # commits read the same from any worktree
        self.trees = trees
        self.prefix = trees[0].baseline.prefix
        self.moves = [self._moves_of(tree) for tree in trees]
        logged = [move.new for moves in self.moves for move in moves]
        unlogged = [sha for sha in credited if not any(new.startswith(sha) for new in logged)]
        self.moves += [
            [Move(git.commit_named(f"{commit}^"), commit, "commit", "", 0)]
            for commit in filter(None, map(git.commit_named, unlogged))
        ]
        self.made_here = [
            move.new
            for moves in self.moves
            for move in moves
            if move.is_handmade or move.is_replay or move.is_amendment
        ]

    def check(self, rules: Sequence[Rule]) -> Report:
        paths = {change.path for step in self._steps for change in self._own_changes(step)}
        findings: list[Finding] = []
        skipped = set[str]()
        for tip in self._tips() if paths else []:
            report = check_change(rules, self._with_prefix(self._up_to(tip, paths)))
            skipped.update(report.skipped)
            squashed = check_change(rules, self._with_prefix(self._squashed(tip, paths))).findings
            for candidates in (report.findings, [finding for finding in squashed if finding.text]):
                known = {finding.identity for finding in findings}
                new = [finding for finding in candidates if finding.identity not in known]
                findings += [finding._replace(where=tip.where) for finding in new]
        written = self._written_violations(rules) if findings else set()
        # Files that belong together may come in different steps, so only a tip can tell.
        findings = [
            finding
            for finding in findings
            if "together" in finding.check or finding.identity in written
        ]
        return Report(findings, sorted(skipped))

    def has_moved_unlogged(self) -> bool:
        """Return whether HEAD moved without a reflog, so that commits have no known author."""
        return any(
            tree.status.head != (moves[-1].new if moves else tree.baseline.notes["head"])
            for tree, moves in zip(self.trees, self.moves, strict=False)
            if tree.visits is None
        )

    def _moves_of(self, tree: Tree) -> list[Move]:
        git_dir = git_files.git_dir(tree.baseline.top)
        moves = reflog.moves_since(git_dir, tree.baseline.reflog_position)
        return [move for move in moves if tree.is_the_agents(move.time, slack=1)]

    @cached_property
    def _steps(self) -> list[Step]:
        steps = []
        for moves, tree in zip_longest(self.moves, self.trees):
            taken_back: list[OthersWork] = []
            for move in moves:
                if move.action == "reset" and move.old not in ("", move.new):
                    # What those commits held may be in the working tree now.
                    taken_back.append(OthersWork(self.git.since_the_fork(move.new, move.old)))
                elif move.is_handmade:
                    others = [*self._brought_in_by(move), *taken_back]
                    changes = self.git.between(move.old, move.new)
                    steps.append(Step(changes, others, self._in_commit(move.new)))
            if tree:
                steps.append(self._uncommitted_step(tree, taken_back))
        return steps

    def _uncommitted_step(self, tree: Tree, taken_back: list[OthersWork]) -> Step:
        root = tree.baseline.root
        changes = [
            Change(path, self.git.reader(blob), self._working_file(tree, path))
            for path, blob in tree.status.dirty.items()
            if tree.is_the_agents(changed_at(os.path.join(root, path)), slack=0.05)
        ]
        git_dir = git_files.git_dir(tree.baseline.top)
        arriving = others_work.being_brought_in(tree.git, git_dir)
        return Step(
            changes, [*arriving, *taken_back], lambda path: os.path.lexists(f"{root}/{path}")
        )

    def _brought_in_by(self, move: Move) -> list[OthersWork]:
        if move.action == "commit (merge)":
            parents = self.git.run("rev-parse", f"{move.new}^@").split()
            return [
                OthersWork(self.git.since_the_fork(parents[0], parent), arrives_now=True)
                for parent in parents[1:]
            ]
        originals = self._originals(move.new) if move.is_replay else []
        return [others_work.commit_as_work(self.git, commit) for commit in originals]

    def _originals(self, copy: str) -> list[str]:
        """Return others' commits that this may be a copy of: they have its author and date."""
        log = ["log", "--no-show-signature", "--format=%H%x00%at %ae%x00%s"]
        _, author, subject = self.git.run(*log, "-1", copy).rstrip("\n").split("\0")
        since = f"--since=@{author.split()[0]} +0000"
        subjects = {}
        for line in self.git.run(*log, "--all", "--reflog", since).split("\n")[:-1]:
            commit, its_author, its_subject = line.split("\0")
            if its_author == author and commit not in self.made_here:
                subjects[commit] = its_subject
        return [commit for commit in subjects if subjects[commit] == subject] or list(subjects)

    def _own_changes(self, step: Step) -> list[Change]:
        others = [*step.others, *self._at_the_start(step.changes)]
        shared = {change.path for work in others for change in work.changes}
        changes = without_others_work(step.changes, others)
        return [change for change in changes if change.path not in shared or change.versions()]

    def _written_violations(self, rules: Sequence[Rule]) -> set[str]:
        """Return the identities of the violations that any step wrote.

        A violation that is only edited or moved counts as old, so the agent's own are taken out
        of what each step started from. Twice, since steps of different worktrees are in no order.
        """
        written: dict[str, Finding] = {}
        for step in self._steps * (2 if self.moves[1:] else 1):
            written_lines = {finding.text.strip() for finding in written.values() if finding.text}
            changes = [
                change._replace(before=others_work.without_lines(change.before, written_lines))
                for change in without_others_work(self._own_changes(step), self._stashed)
            ]
            findings = check_change(rules, self._with_prefix(changes)).findings
            others = [*step.others, *self._at_the_start([])]
            kept = others_work.without_renamed_lines(findings, step.changes, others, step.exists)
            written.update((finding.identity, finding) for finding in kept)
        return {
            identity
            for identity, finding in written.items()
            if (finding.path, finding.text.strip()) not in self._displaced_lines
        }

    def _at_the_start(self, later: list[Change]) -> list[OthersWork]:
        """Return what was uncommitted at the start. A stash can carry it to any branch."""
        after = {change.path: change.after for change in later}
        actions = {move.action for moves in self.moves for move in moves}
        has_stayed = not self.trees[1:] and all(action.startswith("commit") for action in actions)
        changes = [
            Change(
                path,
                self.git.reader(Blob(*note["committed"])),
                tree.baseline.noted_file(path, after.get(path)),
            )
            for tree in self.trees
            for path, note in tree.baseline.notes["files"].items()
        ]
        return [OthersWork(changes, is_certain=has_stayed)]

    @cached_property
    def _displaced_lines(self) -> set[tuple[str, str]]:
        """Return what others added in commits that were amended or reset. Any step may have it."""
        options = ["--no-merges", "--max-count=20"]
        commits = {
            commit
            for moves in self.moves
            for move in moves
            if move.old not in ("", move.new) and (move.is_amendment or move.action == "reset")
            for commit in self.git.run("rev-list", *options, move.old, f"^{move.new}").split()
        }
        return {
            (self.prefix + change.path, line)
            for commit in commits.difference(self.made_here)
            for change in others_work.commit_as_work(self.git, commit).changes
            for line in others_work.added_lines(change)
        }

    @cached_property
    def _stashed(self) -> list[OthersWork]:
        """Return the stashes that were there at the start. A third parent has untracked files."""
        work = []
        first = min((tree.baseline for tree in self.trees), key=lambda baseline: baseline.made_at)
        for stash in first.notes["stashes"]:
            if parents := self.git.run("rev-parse", f"{stash}^@", may_fail=True).split():
                work.append(OthersWork(self.git.between(parents[0], stash)))
                work += [OthersWork(self.git.between("", parent)) for parent in parents[2:]]
        return work

    def _tips(self) -> Iterator[Tip]:
        yield from (Tip(tree.status.head, tree.where, tree) for tree in self.trees)
        if not self.made_here:
            return
        contains = [f"--contains={commit}" for commit in self.made_here]
        form = "--format=%(objectname) %(refname:lstrip=1) %(symref)"
        listed = self.git.run("for-each-ref", form, *contains, "refs/heads", "refs/remotes")
        refs = {
            ref: commit
            for commit, ref, *symbolic in map(str.split, listed.splitlines())
            if not symbolic
        }
        checked_out = {f"heads/{tree.status.branch}" for tree in self.trees}
        for ref, commit in refs.items():
            kind, _, name = ref.partition("/")
            # What was pushed counts too, unless the local branch goes on from it.
            is_followed = kind == "remotes" and f"heads/{name.partition('/')[2]}" in refs
            if ref not in checked_out and not is_followed:
                yield Tip(commit, f"on the branch {name}")

    def _up_to(self, tip: Tip, paths: set[str]) -> list[Change]:
        """Return how the paths changed, since the newest history without the agent's commits."""
        base, *other_bases = self._bases(tip.commit) or [""]
        committed = self.git.between(base, tip.commit) if base != tip.commit else []
        changes = {change.path: change for change in committed}
        if tip.tree:
            for path, blob in tip.tree.status.dirty.items():
                before = changes[path].before if path in changes else self.git.reader(blob)
                changes[path] = Change(path, before, self._working_file(tip.tree, path))
        wanted = [changes[path] for path in paths & changes.keys()]
        others = [
            OthersWork(self.git.since_the_fork(base, other_base), arrives_now=True)
            for other_base in other_bases
        ]
        return without_others_work(wanted, [*others, *self._at_the_start(wanted)])

    @cached_property
    def _oldest_commit(self) -> str:
        """Return the first commit that was made here, or the last that all of those build on."""
        if not self.made_here:
            return ""
        return self.git.run("merge-base", "--octopus", *self.made_here, may_fail=True).strip()

    def _squashed(self, tip: Tip, paths: set[str]) -> list[Change]:
        """Return what a squash may have brought: the agent's lines, without its commits."""
        if not (tip.tree and self._oldest_commit):
            return []
        parent = f"{self._oldest_commit}^"
        fork = self.git.run("merge-base", tip.commit, parent, may_fail=True).strip()
        landed = self.git.between(fork, tip.commit) if fork else []
        return [
            change._replace(after=self._working_file(tip.tree, change.path))
            for change in landed
            if change.path in paths
        ]

    def _bases(self, tip: str) -> list[str]:
        if not (tip and self.made_here):
            return [tip]
        options = ["--parents", "--topo-order", "--reverse", tip]
        if self._oldest_commit:
            options += ["--not", f"{self._oldest_commit}^@"]
        listed = self.git.run("rev-list", *options)
        descendants = set[str]()
        bases = set[str]()
        for commit, *parents in map(str.split, listed.splitlines()):
            if commit in self.made_here or not descendants.isdisjoint(parents):
                descendants.add(commit)
                bases.update(parent for parent in parents if parent not in descendants)
        if len(bases) > 1:
            return self.git.run("merge-base", "--independent", *sorted(bases)).split()
        return list(bases) if descendants else [tip]

    def _working_file(self, tree: Tree, path: str) -> Read | None:
        read = file_reader(os.path.join(tree.baseline.root, path))
        return others_work.without_conflict_marks(read) if path in tree.status.in_conflict else read

    def _in_commit(self, commit: str) -> Callable[[str], bool]:
        paths = cache(lambda: set(self.git.fields("ls-tree", "-r", "-z", "--name-only", commit)))
        return lambda path: path in paths()

    def _with_prefix(self, changes: list[Change]) -> list[Change]:
        return [change._replace(path=self.prefix + change.path) for change in changes]
