"""Stop a session whose agent left without a word, and draft the handoff that it did not write."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max

from hark.accounts.actor import Actor, Right
from hark.projects.access import require
from hark.projects.models import Project
from hark.records.content import Content
from hark.records.evidence import describe
from hark.records.kinds import KINDS
from hark.records.models import Revision
from hark.records.policy import Acceptance
from hark.records.proposal import Origin, Proposal
from hark.records.propose import propose
from hark.repos.actions import refresh
from hark.repos.activity import Found, observed_commits
from hark.work import sessions
from hark.work.handoffs import open_draft
from hark.work.models import Ending, Session
from hark.work.sessions import Hint

LINES = 30


def stop_session(actor: Actor, project: Project, hint: Hint) -> Session | None:
    session = sessions.bound_to(actor, project, hint)
    return stop(session) if session else None


def leave_for(actor: Actor, project: Project, hint: Hint) -> Session | None:
    """Stop the caller's session on another project, so that it can start one on this."""
    require(actor, Right.READ, project)
    session = sessions.find(actor, hint)
    if session is None or session.project == project:
        return None
    return stop(session, may_draft=actor.can_write)


def stop(session: Session, *, may_draft: bool = True) -> Session | None:
    """Return the stopped session, or None if it had ended or has been active since it was read."""
    refresh(session.project)
    agent = Actor(user=session.user, client=session.client, can_write=session.can_write)
    with transaction.atomic():
        unchanged = Session.objects.filter(
            pk=session.pk, ending="", last_seen_at=session.last_seen_at
        )
        if not unchanged.update(ending=Ending.STOPPED):
            return None
        session.ending = Ending.STOPPED
        may_draft = may_draft and Right.PROPOSE in agent.rights_in(session.project.workspace_id)
        if may_draft and (content := _what_happened(session)):
            proposal = Proposal(
                kind=KINDS["handoff"],
                content=content,
                untitled=True,
                revises=open_draft(session),
                is_draft=True,
            )
            origin = Origin(session_id=session.pk, branch=session.branch)
            session.handoff = propose(agent, session.project, proposal, origin).record
            session.save(update_fields=["handoff"])
    return session


def _what_happened(session: Session) -> Content | None:
    handoffs = session.project.records.filter(kind="handoff", revision__is_draft=False)
    writes = Revision.objects.filter(session_id=session.pk).exclude(record__kind="handoff")
    own_handoff = handoffs.filter(revision__session_id=session.pk).aggregate(at=Max("occurred_at"))
    if own_handoff["at"]:
        writes = writes.filter(created_at__gt=own_handoff["at"])

    # Commits up to the branch's last handoff have been told already, if not by this session.
    told = handoffs.filter(revision__branch=session.branch).aggregate(at=Max("occurred_at"))
    started = session.started_at.replace(microsecond=0)  # git counts whole seconds
    start = max(started, told["at"] or started)
    end = session.last_seen_at + timedelta(seconds=settings.HARK_SESSION_IDLE_SECONDS)
    recent = observed_commits(session.project, branch=session.branch)
    commits = list(recent.filter(committed_at__range=(start, end))[:LINES])[::-1]

    done = [
        *(f"Commit {describe(Found(each))}" for each in commits),
        *map(_mention, writes.select_related("record").order_by("created_at")[:LINES]),
    ]
    changed = list(dict.fromkeys(path for commit in commits for path in commit.paths))[:LINES]
    return Content(body="\n".join(done), what_changed="\n".join(changed)) if done else None


def _mention(revision: Revision) -> str:
    """Quote only accepted text: briefs show drafts, and would carry a proposal past review."""
    record = revision.record
    verb = "Proposed to retire" if revision.retires else "Wrote"
    title = f": “{revision.title}”" if revision.state == Acceptance.ACCEPTED else ""
    return f"{verb} {record.ref} ({record.spec.noun}){title}"
