"""Piece together what a session did, for the handoff that its agent did not write."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Max

from hark.server.records.fields import Content
from hark.server.records.models import Revision
from hark.server.records.reading.evidence import describe
from hark.server.repos.activity import FoundEvidence, find_evidence, observed_commits
from hark.server.repos.models import Commit
from hark.server.repos.names import repo_with_key
from hark.server.work.models import Activity, Session

LINES = 30
FILES = 100
STILL_BROKEN = " is still broken in "


def what_happened(session: Session) -> Content | None:
    """None if there is nothing to tell. After a handoff, only an edit or a write is new work."""
    activity = session.activity.all()
    writes = Revision.objects.filter(session_id=session.pk).exclude(record__kind="handoff")
    if handed_off_at := session.handed_off_at:
        activity = activity.filter(at__gt=handed_off_at)
        writes = writes.filter(created_at__gt=handed_off_at)
    seen = {kind: [each for each in activity if each.kind == kind] for kind in Activity.Kind}
    edited = [each.value for each in seen[Activity.Kind.EDIT]]
    written = list(writes.select_related("record").order_by("created_at")[:LINES])
    if handed_off_at and not edited and not written:
        return None

    commits, commit_paths = _commits(session, [each.value for each in seen[Activity.Kind.COMMIT]])
    tests = {each.value: each.result for each in seen[Activity.Kind.TEST]}  # the last run counts
    changed = list(dict.fromkeys([*edited, *commit_paths]))
    done = [
        *([f"Edited {_some(list(dict.fromkeys(edited)))}"] if edited else []),
        *commits,
        *(f"Ran {runner}: {result or 'unknown'}" for runner, result in tests.items()),
        *map(_mention, written),
    ]
    broken = left_broken(session)
    if not (done or broken):
        return None
    failing = [f"The last run of {name} failed" for name in tests if tests[name] == "failed"]
    return Content(
        body="\n".join(done) or "Changed files through the shell",
        what_changed="\n".join(changed[:FILES]),
        watch_out_for="\n".join([*broken, *failing]),
    )


def left_broken(session: Session) -> list[str]:
    """The checks that the agent's changes still broke when it last stopped."""
    last = session.activity.filter(kind=Activity.Kind.BROKEN).last()
    places = (line.partition(" ") for line in (last.value.splitlines() if last else []))
    return [f"{ref}{STILL_BROKEN}{path}" for ref, _, path in places]


def _commits(session: Session, captured: list[str]) -> tuple[list[str], list[str]]:
    """Lines for the commits that hooks saw or, without hooks, that the branch gained meanwhile."""
    project = session.project
    if session.harness:
        found = {sha: find_evidence(project, sha, session.repo) for sha in captured[-LINES:]}
    else:
        # Commits up to the branch's last handoff have been told already, if not by this session.
        told = project.records.filter(
            kind="handoff",
            revision__is_draft=False,
            revision__branch=session.branch,
            revision__repo=session.repo,
        ).aggregate(at=Max("occurred_at"))
        started = session.started_at.replace(microsecond=0)  # git counts whole seconds
        start = max(started, told["at"] or started)
        end = session.last_seen_at + timedelta(seconds=settings.HARK_SESSION_IDLE_SECONDS)
        recent = observed_commits([repo_with_key(project, session.repo).id], branch=session.branch)
        commits = list(recent.filter(at__range=(start, end))[:LINES])
        found = {commit.sha: FoundEvidence(commit) for commit in reversed(commits)}
    lines = [
        f"Commit {describe(project, each) if each else sha[:8]}" for sha, each in found.items()
    ]
    sources = [each.source for each in found.values() if each]
    return lines, [path for each in sources if isinstance(each, Commit) for path in each.paths]


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if paths[3:] else "")


def _mention(revision: Revision) -> str:
    """By ref alone: a quotation would carry a proposal past review, and outlive an erasure."""
    record = revision.record
    verb = "Closed" if revision.finishes else "Proposed to retire" if revision.retires else "Wrote"
    return f"{verb} {record.ref} ({record.spec.noun})"
