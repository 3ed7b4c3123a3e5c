"""Try a rule's checks on the default branch, so that a reviewer sees false alarms beforehand."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from django.db.models import Q

from hark.checks.engine import Finding, check_change
from hark.checks.git import GitFailed, GitReader
from hark.ledger.gate import HARK_ITSELF, open_gate
from hark.ledger.models import digest
from hark.lib import clock
from hark.projects.models import Project
from hark.records.checking.branches import Branches
from hark.records.kinds import BRIEFED_RULES
from hark.records.models import CheckTrial, Record, Revision
from hark.records.policy import Acceptance
from hark.records.visibility import IN_FORCE
from hark.repos.git import GitError
from hark.repos.tree import Branch
from hark.text.plain import excerpt
from hark.text.secrets import scrub

T = TypeVar("T")

COMMITS = 200
SECONDS_FOR_HISTORY = 15
SECONDS_FOR_TODAY = 10
COMMITS_SHOWN = 10
FINDINGS_SHOWN = 3
TODAY_SHOWN = 10
REDONE_IN_FORCE = timedelta(days=1)  # a proposal's is redone whenever the branch moves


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
    revision = next((each for each in live if _is_due(each, _tip(branches.of(each)))), None)
    if revision is None:
        return False

    record = revision.record
    fingerprint = digest(revision.scoped_checks)
    tried = branches.of(revision)
    trial = CheckTrial(project=project, record=record, fingerprint=fingerprint, tip=_tip(tried))
    try:
        for branch in tried if trial.tip else []:
            with branch.git.reader() as git:
                _read_history(trial, revision, branch, git, share=1 / len(tried))
                _read_today(trial, revision, branch, git, share=1 / len(tried))
    except GitFailed as failure:
        trial.problem = excerpt(str(failure), 300)
    with open_gate(project.chain_id, actor=HARK_ITSELF):
        wanted = {digest(each.scoped_checks) for each in _live(project, Q(pk=record.pk))}
        earlier = CheckTrial.objects.filter(record=record)
        earlier.exclude(fingerprint__in=wanted - {fingerprint}).delete()
        if fingerprint in wanted:  # unless it was erased or judged meanwhile
            trial.save()
    return True


def _tip(branches: list[Branch]) -> str:
    """Of several, a digest."""
    try:
        tips = [branch.newest_tip for branch in branches]
    except GitError:  # the sync reports that
        return ""
    return digest(tips) if tips[1:] else "".join(tips)


def within(seconds: float, items: Iterable[T]) -> Iterator[T]:
    """Raises `TimeoutError` if items are left when the time is up."""
    deadline = time.monotonic() + seconds
    for item in items:
        if time.monotonic() > deadline:
            raise TimeoutError
        yield item


def _live(project: Project, only: Q | None = None) -> list[Revision]:
    rules = Record.objects.filter(only or Q(), project=project, kind__in=BRIEFED_RULES)
    is_live = Q(pk__in=rules.values("pending")) | Q(
        pk__in=rules.filter(IN_FORCE).values("revision")
    )
    revisions = Revision.objects.filter(is_live).exclude(checks=[]).select_related("record")
    return sorted(revisions, key=lambda each: each.state != Acceptance.PROPOSED)


def _is_due(revision: Revision, tip: str) -> bool:
    trial = revision.trial
    if trial is None or trial.tip == tip:
        return trial is None
    is_old = clock.now() - trial.tried_at > REDONE_IN_FORCE
    return revision.state == Acceptance.PROPOSED or is_old or not trial.tip


def _read_history(
    trial: CheckTrial, revision: Revision, branch: Branch, git: GitReader, *, share: float
) -> None:
    rules = [{"ref": revision.record.ref, "checks": revision.scoped_checks}]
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


def _read_today(
    trial: CheckTrial, revision: Revision, branch: Branch, git: GitReader, *, share: float
) -> None:
    checks = [each for each in revision.scoped_checks if {"forbid", "require"} & each.keys()]
    checks = [each for each in checks if not each.get("edit_only")]
    if not checks:
        return
    trial.breaking_today = trial.breaking_today or 0
    try:
        for file in within(SECONDS_FOR_TODAY * share, git.files(branch.newest_tip)):
            findings = check_change([{"ref": "", "checks": checks}], [file]).findings
            trial.breaking_today += len({each.line for each in findings})
            trial.today += map(_quoted, findings[: TODAY_SHOWN - len(trial.today)])
    except TimeoutError:
        trial.ran_out_of_time = True


def _quoted(finding: Finding) -> dict[str, str]:
    return {"place": finding.place, "text": excerpt(scrub(finding.text).text, 160)}
