"""Close a handoff's "D-1 is still broken in…" once that is no longer so."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.db.models import QuerySet

from hark.common.checks.changes import Change, Read, file_reader
from hark.common.checks.definition import Check
from hark.common.checks.engine import check_change, is_in_scope
from hark.common.checks.git import GitFailed, GitReader
from hark.server.core.ledger.gate import HARK_ITSELF, open_gate
from hark.server.projects.models import Project
from hark.server.records.checking.breaches import find_breaches
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import CheckWatch, Closure, HandoffLine, Record
from hark.server.records.reach import reach_of
from hark.server.repos.actions import linked_repository
from hark.server.repos.git import GitError
from hark.server.repos.tree import Branch
from hark.server.work.plan import warnings
from hark.server.work.sessions.recap import STILL_BROKEN

MAX_BRANCHES = 30  # the newest


def warnings_of_broken_checks(project: Project) -> QuerySet[HandoffLine]:
    return warnings.standing(project).filter(text__contains=STILL_BROKEN)


def close_mended_warnings(project: Project) -> None:
    lines = list(warnings_of_broken_checks(project).select_related("handoff__revision"))
    if not lines:
        return
    reach = reach_of(project)
    for holder in reach.projects:
        find_breaches(holder)
    rules = Record.objects.reaching(reach).filter(
        kind__in=BRIEFED_RULES, pk__in=CheckWatch.objects.values("pk")
    )
    by_ref = {rule.ref: rule for rule in rules}
    for line in lines:
        ref, _, path = line.text.partition(STILL_BROKEN)
        with suppress(GitError, GitFailed):  # the sync reports that
            if ref in by_ref and not _may_be_broken(project, line, by_ref[ref], path):
                _close(project, line)


def _may_be_broken(project: Project, line: HandoffLine, rule: Record, path: str) -> bool:
    """Look on the default branch, and in work that has not reached it."""
    in_force = Record.objects.in_force().reaching(reach_of(project, line.repo))
    checks = [check for check in rule.revision.scoped_checks if is_in_scope(check, path)]
    repository = linked_repository(project, line.repo)
    if not (checks and in_force.filter(pk=rule.pk).exists()):
        return False
    if repository is None or not (default := Branch(repository)).tips:
        return True
    if path in CheckWatch.objects.get(pk=rule.pk).broken_at:
        return True
    with repository.git.reader() as git:
        versions = _unlanded_versions(git, default.newest_tip, path, is_remote=repository.is_remote)
        if any(_breaks(checks, path, before, after) for before, after in versions):
            return True
    # A forge does not show what is uncommitted, so there the file must have changed since.
    touched = default.last_touched(path)
    has_changed = touched is not None and touched >= line.written_at.replace(microsecond=0)
    return repository.is_remote and not has_changed


def _unlanded_versions(
    git: GitReader, tip: str, path: str, *, is_remote: bool
) -> Iterator[tuple[Read | None, Read | None]]:
    """Yield the file before and after what each branch, stash and working tree has done to it."""
    options = ["--sort=-committerdate", f"--count={MAX_BRANCHES}", "--format=%(objectname)"]
    heads = git.run("for-each-ref", *options, f"--no-merged={tip}", "refs/heads", "refs/remotes")
    for head in heads.split():
        fork = git.run("merge-base", tip, head, may_fail=True).strip()
        yield git.file_at(fork or tip, path), git.file_at(head, path)
    if is_remote:
        return
    stashes = ["--walk-reflogs", "--ignore-missing", f"--max-count={MAX_BRANCHES}", "refs/stash"]
    for stash in git.run("rev-list", *stashes, "--").split():
        stashed = git.file_at(stash, path) or git.file_at(f"{stash}^3", path)
        yield git.file_at(f"{stash}^", path), stashed
    landed = git.file_at(tip, path)
    for field in git.fields("worktree", "list", "--porcelain", "-z"):
        if field.startswith("worktree "):
            root = Path(field.removeprefix("worktree ")).resolve()
            file = (root / path).resolve()
            if file.is_relative_to(root):  # an agent wrote the path, which may lead out of the tree
                yield landed, file_reader(str(file))


def _breaks(checks: list[Check], path: str, before: Read | None, after: Read | None) -> bool:
    rules = [{"ref": "", "checks": checks}]
    return bool((before or after) and check_change(rules, [Change(path, before, after)]).findings)


def _close(project: Project, line: HandoffLine) -> None:
    with open_gate(project.chain_id, actor=HARK_ITSELF) as gate:
        same = warnings.standing(project).filter(handoff=line.handoff_id, key=line.key)
        if current := same.first():
            warnings.note_outcome(gate, current, Closure.Outcome.MENDED, "Hark")
