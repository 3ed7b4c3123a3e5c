"""Find the commits on the default branch that broke a check, and which of those still stand."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import Count, F, Max, QuerySet
from django.db.models.functions import Coalesce

from hark.common.checks.changes import Change
from hark.common.checks.engine import check_change, is_in_scope
from hark.common.checks.git import GitFailed, GitReader
from hark.common.checks.others_work import OthersWork, without_others_work
from hark.common.digests import digest
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import HARK_ITSELF, open_gate
from hark.server.projects.models import Project
from hark.server.records.checking.branches import Branches
from hark.server.records.checking.trials import MAX_COMMITS, SECONDS_FOR_HISTORY, within
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Breach, CheckWatch, Record
from hark.server.repos.git import GitError
from hark.server.repos.models import Commit
from hark.server.repos.tree import Branch

MAX_PLACES = 5
MAX_UNMENDED = 20  # the newest, of one rule
RECENT = timedelta(days=30)


def follow(rule: Record) -> None:
    """Watch a changed rule's checks, keeping its past breaches. Call with the gate open."""
    checks = rule.revision.scoped_checks if rule.is_in_force else []
    watch = _watch.first(record=rule.pk)
    if (watch.fingerprint if watch else digest([])) == digest(checks):
        return
    watch = watch or CheckWatch(record=rule, project_id=rule.project_id)
    if checks and watch.fingerprint in ("", digest([])):  # what has landed until now is not bound
        branches = Branches(rule.project).of(rule.revision)
        watch.since = clock.now().replace(microsecond=0)  # git counts whole seconds
        watch.tips = sorted(tip for branch in branches for tip in branch.tips_at_this_moment())
        syncs = [branch.repository.synced_at for branch in branches if branch.repository.is_remote]
        watch.unseen_from = min(filter(None, syncs), default=watch.since).replace(microsecond=0)
    watch.fingerprint = digest(checks)
    watch.broken_at = [
        path for path in watch.broken_at if any(is_in_scope(check, path) for check in checks)
    ]
    watch.save()
    watch.breaches.update(is_mended=False)  # by other checks, they may stand again
    enqueue(Task.FIND_BREACHES, rule.project_id)
    enqueue(Task.CHECK_WARNINGS, rule.project_id)


@compiled_query
def _watch(record: Param) -> QuerySet[CheckWatch]:
    return CheckWatch.objects.filter(record=record)


def breaches_of(rule: Record) -> QuerySet[Breach]:
    on_the_branch = Breach.objects.filter(watch__record=rule, commit__merged=True)
    return on_the_branch.select_related("commit", "watch").order_by("-commit__at", "-commit_id")


def being_broken(*projects: Project) -> QuerySet[CheckWatch]:
    """Return the rules, the workspace's among them, that these projects' commits are breaking."""
    watches = CheckWatch.objects.exclude(broken_at=[]).filter(
        breaches__commit__repository__project__in=projects,
        breaches__is_mended=False,
        breaches__commit__merged=True,
        breaches__found_at__gte=clock.now() - RECENT,
    )
    counted = watches.annotate(commits=Count("breaches"), last_at=Max("breaches__found_at"))
    return counted.select_related("record__project", "record__revision").order_by("-last_at")


def find_breaches(project: Project) -> None:
    branches = Branches(project)
    watches = CheckWatch.objects.filter(project=project)
    rules = project.records.in_force().filter(kind__in=BRIEFED_RULES).exclude(revision__checks=[])
    for pk in rules.exclude(pk__in=watches.values("record")).values_list("pk", flat=True):
        with open_gate(project.chain_id, actor=HARK_ITSELF):  # it came from an archive
            follow(Record.objects.get(pk=pk))
    watches = watches.filter(record__in=rules).select_related("record__revision")
    groups: dict[object, list[CheckWatch]] = {}
    for watch in watches:
        if (tips := branches.tips_for(watch.record.revision)) and tips != watch.tips:
            groups.setdefault((*watch.tips, "to", *tips), []).append(watch)
    # The sync reports a repository that cannot be read, and the next commit brings a new try.
    for group in groups.values():
        revision = group[0].record.revision
        with suppress(GitFailed, GitError):
            breaches = []
            for branch in branches.of(revision):
                breaches += _new_breaches(branch, group)
            _save_breaches(project, group, breaches, branches.tips_for(revision))
    for watch in watches.filter(breaches__is_mended=False).distinct():
        with suppress(GitFailed, GitError):
            _note_what_stands(watch, branches.of(watch.record.revision))


def _new_breaches(branch: Branch, watches: list[CheckWatch]) -> list[Breach]:
    """Check the new commits. A merge is one change, so what its branch mended is no breach."""
    last_tips = branch.git.present(watches[0].tips)
    span = [*branch.tips, *(f"^{tip}" for tip in last_tips)]
    options = ["--first-parent", f"--max-count={MAX_COMMITS}"]
    breaches = []
    with suppress(TimeoutError), branch.git.reader() as git:
        for sha, changes in within(SECONDS_FOR_HISTORY, git.commits(*options, *span)):
            commit = branch.repository.commits.filter(sha=sha).first()
            binding = {
                watch.record.ref: watch
                for watch in watches
                if commit and _landed_in_force(commit, watch, was_watched=bool(last_tips))
            }
            if git.commit_named(f"{sha}^2"):  # its second parent may be the branch's own past
                past = [OthersWork(git.since_the_fork(f"{sha}^", tip), True) for tip in last_tips]
                changes = without_others_work(changes, past)
            findings = check_change(map(_as_rule, binding.values()), changes).findings
            for ref in {finding.ref for finding in findings}:
                places = [finding.place for finding in findings if finding.ref == ref]
                facts = {"findings": len(places), "places": places[:MAX_PLACES]}
                breaches.append(Breach(watch=binding[ref], commit=commit, **facts))
    return breaches


def _landed_in_force(commit: Commit, watch: CheckWatch, *, was_watched: bool) -> bool:
    """Whether a new commit is bound by the checks. Its date counts only where Hark was away."""
    is_older_than_the_gap = watch.unseen_from is not None and commit.at < watch.unseen_from
    return commit.at >= watch.since or (was_watched and is_older_than_the_gap)


def _save_breaches(
    project: Project, watches: list[CheckWatch], breaches: list[Breach], tips: list[str]
) -> None:
    with open_gate(project.chain_id, actor=HARK_ITSELF):
        for watch in watches:
            if _unchanged(watch).update(tips=tips, unseen_from=F("since")):
                of_watch = [breach for breach in breaches if breach.watch_id == watch.pk]
                Breach.objects.bulk_create(of_watch, ignore_conflicts=True)


def _note_what_stands(watch: CheckWatch, branches: list[Branch]) -> None:
    unmended = breaches_of(watch.record).filter(is_mended=False)
    standing: dict[int, set[str]] = {}
    for branch in branches:
        with branch.git.reader() as git:
            for breach in unmended.filter(commit__repository=branch.repository)[:MAX_UNMENDED]:
                standing[breach.pk] = _still_broken(git, watch, breach, branch.newest_tip)
    with open_gate(watch.record.project.chain_id, actor=HARK_ITSELF):
        paths = sorted({path for paths in standing.values() for path in paths})
        if _unchanged(watch).update(broken_at=paths):
            mended = [pk for pk, paths in standing.items() if not paths]
            first_seen = Coalesce("mended_at", clock.now())
            Breach.objects.filter(pk__in=mended).update(is_mended=True, mended_at=first_seen)
            Breach.objects.filter(pk__in=standing, is_mended=False).update(mended_at=None)


def _still_broken(git: GitReader, watch: CheckWatch, breach: Breach, tip: str) -> set[str]:
    """Return the paths at which the tip still has a finding that the commit brought."""
    rules = [_as_rule(watch)]
    before = git.commit_named(f"{breach.commit.sha}^")
    brought = check_change(rules, git.between(before, breach.commit.sha)).findings
    paths = {finding.path for finding in brought}
    since = git.between(before, tip) if brought else []
    if any(git.file_at(tip, path) is None for path in paths):  # it may have been renamed
        paths |= {change.path for change in since if change.before is None}
    report = check_change(rules, since)
    return paths.intersection(report.skipped) | {  # what cannot be read is not known to be mended
        finding.path
        for finding in report.findings
        if finding.path in paths
        if "protect" not in finding.check or not _is_restored(git, watch, finding.path, tip)
    }


def _is_restored(git: GitReader, watch: CheckWatch, path: str, tip: str) -> bool:
    """Whether a protected file was changed back, which mends it although it is a change."""
    breaches = breaches_of(watch.record)[:MAX_COMMITS]
    shas = [breach.commit.sha for breach in breaches if path in breach.places]
    first = git.run("merge-base", "--octopus", *shas, may_fail=True).strip()
    change = Change(path, git.file_at(f"{first}^", path), git.file_at(tip, path))
    return bool(first) and change.versions() is None


def _as_rule(watch: CheckWatch) -> dict[str, Any]:
    return {"ref": watch.record.ref, "checks": watch.record.revision.scoped_checks}


def _unchanged(watch: CheckWatch) -> QuerySet[CheckWatch]:
    return CheckWatch.objects.filter(pk=watch.pk, since=watch.since, fingerprint=watch.fingerprint)
