"""Stop a session whose agent did not end it, and draft a handoff for it."""

from django.db import transaction

from hark.server.accounts.actor import Actor, Right
from hark.server.projects.access import Access, access_to
from hark.server.records.kinds import KINDS
from hark.server.records.writing.request import WriteRequest
from hark.server.repos.actions import refresh
from hark.server.work.models import Ending, Session
from hark.server.work.sessions import lifecycle
from hark.server.work.sessions.lifecycle import CallInfo
from hark.server.work.sessions.recap import what_happened


def stop_session(access: Access, call_info: CallInfo) -> Session | None:
    session = lifecycle.bound_to(access, call_info)
    return stop(session) if session else None


def leave_for(access: Access, call_info: CallInfo) -> None:
    """Stop the caller's session on another project, so that it can start one on this."""
    access.require(Right.READ)
    session = lifecycle.find(access.actor, call_info)
    if session and session.project != access.project:
        stop(session, may_draft=access.actor.can_write)


def stop(session: Session, *, may_draft: bool = True) -> Session | None:
    """Return the stopped session, or None if it had ended or has been active since it was read."""
    refresh(session.project, session.repo)
    actor = Actor(user=session.user, can_write=session.can_write, service=session.first_user)
    access = access_to(actor, session.project)
    with transaction.atomic():
        unchanged = Session.objects.filter(pk=session.pk, last_seen_at=session.last_seen_at)
        if not unchanged.filter(ending="").update(ending=Ending.STOPPED):
            return None
        session.ending = Ending.STOPPED
        may_draft = may_draft and Right.PROPOSE in access.rights
        if may_draft and (content := what_happened(session)):
            request = WriteRequest(
                kind=KINDS["handoff"],
                content=content,
                untitled=True,
                revises=session.open_draft,
                is_draft=True,
            )
            session.handoff = lifecycle.write_as_agent(access, session, request).record
            session.save(update_fields=["handoff"])
    return session
