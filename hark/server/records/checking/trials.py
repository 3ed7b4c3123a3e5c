"""Try a rule's checks on the default branch, so that a reviewer sees false alarms beforehand."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from django.db.models import Q

from hark.common.checks.changes import Change, Read
from hark.common.checks.definition import Check
from hark.common.checks.engine import Finding, check_change
from hark.common.checks.git import GitFailed, GitReader
from hark.common.text.plain import excerpt
from hark.common.text.secrets import scrub
from hark.server.core import clock
from hark.server.core.ledger.gate import HARK_ITSELF, open_gate
from hark.server.core.ledger.models import digest
from hark.server.projects.models import Project
from hark.server.records.checking.branches import Branches
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import CheckTrial, Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.repos.git import GitError
from hark.server.repos.tree import Branch

T = TypeVar("T")

COMMITS = 200
SECONDS_FOR_HISTORY = 15
SECONDS_FOR_TODAY = 10
COMMITS_SHOWN = 10
FINDINGS_SHOWN = 3
TODAY_SHOWN = 10
HISTORY_REREAD = timedelta(days=1)  # of a rule in force. All else is redone when the branch moves
SHARE_WHILE_WAITING = 0.2  # of the seconds, for a trial that a person is waiting for


def with_trials(revisions: list[Revision]) -> list[Revision]:
    tried = [each for each in revisions if each.checks]
    found = CheckTrial.objects.filter(record__in=[each.record_id for each in tried])
    trials = {(trial.record_id, trial.fingerprint): trial for trial in found}
    for each in tried:
        each.trial = trials.get((each.record_id, digest(each.scoped_checks)))
    return revisions


def run_next_trial(project: Project) -> bool:
    """Proposals come first. False if none was due."""
    branches = Branches(project)
    live = with_trials(_live(project))
    revision = next((each for each in live if _is_due(each, branches.of(each))), None)
    if revision is None:
        return False
    record = revision.record
    fingerprint = digest(revision.scoped_checks)
    tried = branches.of(revision)
    trial = revision.trial
    if trial and _needs_only_today(revision, trial, tried):
        try:
            _follow_today(trial, revision.scoped_checks, tried)
        except GitFailed:  # its last tip has gone
            trial = None
    else:
        trial = None
    trial = trial or try_on(tried, revision.scoped_checks)
    trial.project, trial.record, trial.fingerprint = project, record, fingerprint
    with open_gate(project.chain_id, actor=HARK_ITSELF):
        wanted = {digest(each.scoped_checks) for each in _live(project, Q(pk=record.pk))}
        earlier = CheckTrial.objects.filter(record=record)
        earlier.exclude(fingerprint__in=wanted - {fingerprint}).delete()
        if fingerprint in wanted:  # unless it was erased or judged meanwhile
            trial.save()
    return True


def try_on(branches: list[Branch], checks: list[Check], *, share: float = 1) -> CheckTrial:
    """The trial is not saved. `share` is how much of the usual time it may take."""
    tips = _tips(branches)
    tip = digest(tips) if tips[1:] else "".join(tips)
    trial = CheckTrial(tip=tip, today_tips=tips)
    try:
        for branch in branches if tip else []:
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
    """Raises `TimeoutError` if items are left when the time is up."""
    deadline = time.monotonic() + seconds
    for item in items:
        if time.monotonic() > deadline:
            raise TimeoutError
        yield item


def _live(project: Project, only: Q | None = None) -> list[Revision]:
    rules = Record.objects.filter(only or Q(), project=project, kind__in=BRIEFED_RULES)
    is_live = Q(pk__in=rules.values("pending")) | Q(pk__in=rules.in_force().values("revision"))
    revisions = Revision.objects.filter(is_live).exclude(checks=[]).select_related("record")
    return sorted(revisions, key=lambda each: each.state != Acceptance.PROPOSED)


def _is_due(revision: Revision, branches: list[Branch]) -> bool:
    return revision.trial is None or revision.trial.today_tips != _tips(branches)


def _needs_only_today(revision: Revision, trial: CheckTrial, branches: list[Branch]) -> bool:
    is_recent = clock.now() - trial.tried_at < HISTORY_REREAD
    is_comparable = len(trial.today_tips) == len(_tips(branches)) > 0 and not trial.problem
    return revision.state != Acceptance.PROPOSED and is_recent and is_comparable


def _read_history(
    trial: CheckTrial, checks: list[Check], branch: Branch, git: GitReader, *, share: float
) -> None:
    rules = [{"ref": "", "checks": checks}]
    commits = git.commits("--no-merges", f"--max-count={COMMITS}", branch.newest_tip)
    try:
        for sha, changes in within(SECONDS_FOR_HISTORY * share, commits):
            findings = check_change(rules, changes).findings
            trial.commits_read += 1
            trial.commits_flagged += bool(findings)
            if findings and len(trial.flagged) < COMMITS_SHOWN:
                known = branch.repository.commits.filter(sha=sha).first()
                trial.flagged.append(
                    {
                        "sha": sha,
                        "subject": known.subject if known else "",
                        "findings": [*map(_quoted, findings[:FINDINGS_SHOWN])],
                        "more": len(findings[FINDINGS_SHOWN:]),
                    }
                )
    except TimeoutError:
        trial.ran_out_of_time = True


def findings_in(path: str, read: Read | None, checks: list[Check]) -> list[Finding]:
    """What a file breaks by what it holds."""
    rules = [{"ref": "", "checks": _of_content(checks)}]
    return check_change(rules, [Change(path, None, read)]).findings if read else []


def _of_content(checks: list[Check]) -> list[Check]:
    """Those that a file breaks by what it holds, whatever came before."""
    return [c for c in checks if {"forbid", "require"} & c.keys() and not c.get("edit_only")]


def _count_today(
    trial: CheckTrial, checks: list[Check], files: Iterable[Change], *, share: float = 1
) -> None:
    """A file's old version is taken off the count, and its new one added."""
    count = trial.breaking_today or 0
    try:
        for file in within(SECONDS_FOR_TODAY * share, files):
            old = findings_in(file.path, file.before, checks)
            new = findings_in(file.path, file.after, checks)
            count += len({each.line for each in new}) - len({each.line for each in old})
            gone = {each.place for each in old}
            kept = [each for each in trial.today if each["place"] not in gone]
            trial.today = [*kept, *map(_quoted, new[:TODAY_SHOWN])][:TODAY_SHOWN]
    except TimeoutError:
        trial.ran_out_of_time = True
    trial.breaking_today = max(count, 0)


def _follow_today(trial: CheckTrial, checks: list[Check], branches: list[Branch]) -> None:
    """Only the files that have changed are read."""
    for old_tip, branch in zip(trial.today_tips, branches, strict=True):
        if of_content := _of_content(checks):
            with branch.git.reader() as git:
                _count_today(trial, of_content, git.between(old_tip, branch.newest_tip))
    trial.today_tips = _tips(branches)


def _quoted(finding: Finding) -> dict[str, str]:
    return {"place": finding.place, "text": excerpt(scrub(finding.text).text, 160)}
