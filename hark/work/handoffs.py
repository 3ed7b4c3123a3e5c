"""End a session with a handoff, and find the handoff that the next one should get."""

from django.db import transaction
from django.db.models import QuerySet

from hark import clock
from hark.accounts.actor import Actor
from hark.errors import Invalid, NotFound
from hark.projects.models import Project
from hark.records import visibility
from hark.records.content import Content
from hark.records.kinds import KINDS
from hark.records.models import Applicability, Record
from hark.records.policy import Acceptance
from hark.records.proposal import Proposal
from hark.records.propose import Written, earlier_attempt, propose
from hark.records.queries import get_record
from hark.work import sessions
from hark.work.models import Ending, Session
from hark.work.sessions import Hint


@transaction.atomic
def end_session(
    actor: Actor,
    project: Project,
    content: Content,
    hint: Hint,
    *,
    supersedes: str = "",
    idempotency_key: str = "",
) -> Written:
    session = sessions.bound_to(actor, project, hint)
    if session:  # locked before the gate, as the idle sweep does, or the two could deadlock
        session.refresh_from_db(from_queryset=Session.objects.select_for_update())
    if not content.body.strip():
        raise Invalid("what_i_did must not be empty. To end without a handoff, call close_session.")
    old = get_record(actor, project, supersedes) if supersedes else None
    if old and old.kind != "handoff":
        raise Invalid("supersedes names an earlier handoff. For a rule, call supersede_decision.")
    proposal = Proposal(
        kind=KINDS["handoff"],
        content=content,
        untitled=True,
        revises=open_draft(session) if session else None,
        supersedes=old,
    )
    origin = sessions.origin(actor, project, session, call="end", idempotency_key=idempotency_key)
    written = propose(actor, project, proposal, origin)
    # A retry that names no session has joined whichever is left open, which is not its own.
    if session and (hint or not written.is_repeat):
        _hand_off(Session.objects.filter(pk=session.pk), written.record)
    return written


@transaction.atomic
def confirm_draft(
    actor: Actor, project: Project, corrections: Content, hint: Hint, *, idempotency_key: str = ""
) -> Written:
    """Adopt the session's own draft, or else the person's newest, as an ordinary handoff."""
    session = sessions.bound_to(actor, project, hint)
    origin = sessions.origin(
        actor, project, session, call="confirm", idempotency_key=idempotency_key
    )
    if earlier := earlier_attempt(actor, project, origin):
        return earlier[0]
    drafts = visibility.everything(project).filter(
        pending__is_draft=True, pending__author=actor.user
    )
    draft = (open_draft(session) if session else None) or newest(drafts, origin.branch)
    if draft is None:
        raise NotFound("You have no draft handoff here. To write a handoff, call end_session.")
    proposal = Proposal(
        kind=draft.spec,
        content=corrections.over(draft.revision.content),
        untitled=True,
        revises=draft,
        base_revision=draft.revision.number,
    )
    _hand_off(Session.objects.filter(handoff=draft, ending=Ending.STOPPED), draft)
    return propose(actor, project, proposal, origin)


def list_handoffs(project: Project) -> QuerySet[Record]:
    """The feed that people read: drafts and unreviewed ones too, newest first."""
    handoffs = visibility.everything(project).filter(
        kind="handoff", applicability=Applicability.CURRENT
    )
    return handoffs.exclude(acceptance=Acceptance.REJECTED).order_by("-occurred_at", "-number")


def newest(handoffs: QuerySet[Record], branch: str) -> Record | None:
    """The newest handoff of the branch, else the newest of all."""
    handoffs = handoffs.order_by("-occurred_at", "-number")
    return (branch and handoffs.filter(revision__branch=branch).first()) or handoffs.first()


def open_draft(session: Session) -> Record | None:
    handoff = session.handoff
    return handoff if handoff and handoff.pending and handoff.pending.is_draft else None


def _hand_off(ended: QuerySet[Session], handoff: Record) -> None:
    ended.update(ending=Ending.HANDED_OFF, handoff=handoff, last_seen_at=clock.now())
