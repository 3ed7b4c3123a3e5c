"""Try a rule's checks on the default branch, so that a reviewer sees false alarms beforehand."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import product
from typing import TypeVar

from django.db.models import Q

from hark.common.checks.changes import Change
from hark.common.checks.definition import Check
from hark.common.checks.engine import Finding, check_change
from hark.common.checks.git import GitFailed, GitReader
from hark.common.digests import digest
from hark.common.text.plain import excerpt
from hark.common.text.secrets import ERASED, scrub
from hark.common.text.sought import Sought, in_place_of_marks
from hark.server.core import clock
from hark.server.core.ledger.gate import HARK_ITSELF, open_gate
from hark.server.projects.models import Project
from hark.server.records.checking.branches import Branches
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import CheckTrial, RecordQuerySet, Revision
from hark.server.records.policy import Acceptance
from hark.server.repos.git import GitError
from hark.server.repos.tree import Branch

T = TypeVar("T")

MAX_COMMITS = 200
SECONDS_FOR_HISTORY = 15
SECONDS_FOR_TODAY = 10
MAX_COMMITS_SHOWN = 10
MAX_FINDINGS_SHOWN = 3
MAX_TODAY_SHOWN = 10
HISTORY_REREAD = timedelta(days=1)  # of a rule in force. All else is redone when the branch moves
SHARE_WHILE_WAITING = 0.2  # of the seconds, for a trial that a person is waiting for


def attach_trials(revisions: list[Revision]) -> None:
    """Give each revision that has checks the stored trial of those checks, if there is one."""
    with_checks = [revision for revision in revisions if revision.checks]
    stored = CheckTrial.objects.filter(record__in=[revision.record_id for revision in with_checks])
    trials = {(trial.record_id, trial.fingerprint): trial for trial in stored}
    for revision in with_checks:
        revision.trial = trials.get((revision.record_id, digest(revision.scoped_checks)))


def run_next_trial(project: Project) -> bool:
    """Run one trial that is due, a proposal's first. Return whether there was one."""
    branches = Branches(project)
    revisions = _live_revisions(project.records.all())
    attach_trials(revisions)
    for revision in revisions:
        if revision.trial is None or revision.trial.today_tips != _tips(branches.of(revision)):
            _save_trial(project, revision, _current_trial(revision, branches.of(revision)))
            return True
    return False


def _current_trial(revision: Revision, branches: list[Branch]) -> CheckTrial:
    trial = revision.trial
    if trial and _needs_only_today(revision, trial, branches):
        with suppress(GitFailed):  # its last tip has gone
            _follow_today(trial, revision.scoped_checks, branches)
            return trial
    return try_on(branches, revision.scoped_checks)


def _save_trial(project: Project, revision: Revision, trial: CheckTrial) -> None:
    trial.project = project
    trial.record = revision.record
    trial.fingerprint = digest(revision.scoped_checks)
    with open_gate(project.chain_id, actor=HARK_ITSELF):
        rule = project.records.filter(pk=revision.record_id)
        wanted = {digest(live.scoped_checks) for live in _live_revisions(rule)}
        earlier = CheckTrial.objects.filter(record=revision.record)
        _erase_again(trial, earlier)
        earlier.exclude(fingerprint__in=wanted - {trial.fingerprint}).delete()
        if trial.fingerprint in wanted:  # unless it was erased or judged meanwhile
            trial.save()


def _erase_again(trial: CheckTrial, earlier: Iterable[CheckTrial]) -> None:
    """Git keeps a secret that was erased from a quote. Know it again by the quote's place."""
    marked = [quote for old in earlier for quote in _quotes_of(old) if ERASED in quote["text"]]
    sought = Sought(
        secret
        for old, new in product(marked, _quotes_of(trial))
        if old["place"] == new["place"]
        for secret in in_place_of_marks(old["text"], new["text"])
    )
    trial.flagged, trial.today = sought.replaced_in([trial.flagged, trial.today])


def _quotes_of(trial: CheckTrial) -> list[dict[str, str]]:
    return [*trial.today, *(quote for commit in trial.flagged for quote in commit["findings"])]


def try_on(branches: list[Branch], checks: list[Check], *, share: float = 1) -> CheckTrial:
    """Return an unsaved trial. `share` is how much of the usual time it may take."""
    tips = _tips(branches)
    trial = CheckTrial(tip=digest(tips) if len(tips) > 1 else "".join(tips), today_tips=tips)
    if not trial.tip:
        return trial
    try:
        for branch in branches:
            with branch.git.reader() as git:
                _read_history(trial, checks, branch, git, share=share / len(branches))
                if of_content := _of_content(checks):
                    files = git.files(branch.newest_tip)
                    _count_today(trial, of_content, files, share=share / len(branches))
    except GitFailed as failure:
        trial.problem = excerpt(str(failure), 300)
    return trial


def _tips(branches: list[Branch]) -> list[str]:
    try:
        return [branch.newest_tip for branch in branches]
    except GitError:  # the sync reports that
        return []


def within(seconds: float, items: Iterable[T]) -> Iterator[T]:
    """Yield the items, and raise `TimeoutError` if any are left when the time is up."""
    deadline = time.monotonic() + seconds
    for item in items:
        if time.monotonic() > deadline:
            raise TimeoutError
        yield item


def _live_revisions(records: RecordQuerySet) -> list[Revision]:
    """Return the revisions with checks that are pending or in force, the pending ones first."""
    rules = records.filter(kind__in=BRIEFED_RULES)
    is_live = Q(pk__in=rules.values("pending")) | Q(pk__in=rules.in_force().values("revision"))
    revisions = Revision.objects.filter(is_live).exclude(checks=[]).select_related("record")
    return sorted(revisions, key=lambda revision: revision.state != Acceptance.PROPOSED)


def _needs_only_today(revision: Revision, trial: CheckTrial, branches: list[Branch]) -> bool:
    is_recent = clock.now() - trial.tried_at < HISTORY_REREAD
    is_comparable = len(trial.today_tips) == len(_tips(branches)) > 0 and not trial.problem
    return revision.state != Acceptance.PROPOSED and is_recent and is_comparable


def _read_history(
    trial: CheckTrial, checks: list[Check], branch: Branch, git: GitReader, *, share: float
) -> None:
    commits = git.commits("--no-merges", f"--max-count={MAX_COMMITS}", branch.newest_tip)
    try:
        for sha, changes in within(SECONDS_FOR_HISTORY * share, commits):
            findings = run_checks(checks, changes)
            trial.commits_read += 1
            trial.commits_flagged += bool(findings)
            if findings and len(trial.flagged) < MAX_COMMITS_SHOWN:
                commit = branch.repository.commits.filter(sha=sha).first()
                trial.flagged.append(
                    {
                        "sha": sha,
                        "subject": commit.subject if commit else "",
                        "findings": [*map(_quoted, findings[:MAX_FINDINGS_SHOWN])],
                        "more": len(findings[MAX_FINDINGS_SHOWN:]),
                    }
                )
    except TimeoutError:
        trial.ran_out_of_time = True


def run_checks(checks: list[Check], changes: Iterable[Change]) -> list[Finding]:
    return check_change([{"ref": "", "checks": checks}], changes).findings


def reads_lines(check: Check) -> bool:
    return "forbid" in check or "require" in check


def _of_content(checks: list[Check]) -> list[Check]:
    """Keep the checks that a file breaks by what it holds, whatever came before."""
    return [check for check in checks if reads_lines(check) and not check.get("edit_only")]


def _count_today(
    trial: CheckTrial, checks: list[Check], files: Iterable[Change], *, share: float = 1
) -> None:
    """Update today's count: take off each file's old findings, and add its new ones."""
    count = trial.breaking_today or 0
    try:
        for file in within(SECONDS_FOR_TODAY * share, files):
            old = run_checks(checks, [Change(file.path, None, file.before)]) if file.before else []
            new = run_checks(checks, [Change(file.path, None, file.after)]) if file.after else []
            count += len({finding.line for finding in new}) - len({finding.line for finding in old})
            gone = {finding.place for finding in old}
            kept = [quote for quote in trial.today if quote["place"] not in gone]
            trial.today = [*kept, *map(_quoted, new[:MAX_TODAY_SHOWN])][:MAX_TODAY_SHOWN]
    except TimeoutError:
        trial.ran_out_of_time = True
    trial.breaking_today = max(count, 0)


def _follow_today(trial: CheckTrial, checks: list[Check], branches: list[Branch]) -> None:
    """Bring today's count up to the branches' tips, reading only the files that changed."""
    for old_tip, branch in zip(trial.today_tips, branches, strict=True):
        if of_content := _of_content(checks):
            with branch.git.reader() as git:
                _count_today(trial, of_content, git.between(old_tip, branch.newest_tip))
    trial.today_tips = _tips(branches)


def _quoted(finding: Finding) -> dict[str, str]:
    return {"place": finding.place, "text": excerpt(scrub(finding.text).text, 160)}
