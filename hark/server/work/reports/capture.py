"""Store the events that hooks send. They may arrive late, or twice."""

import re
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from hark.common import limits
from hark.common.errors import Conflict, Invalid
from hark.common.formats.closing_message import read_closing_message
from hark.common.text.plain import excerpt, items
from hark.common.text.secrets import scrub
from hark.server.accounts.actor import Right
from hark.server.core import clock
from hark.server.projects.access import Access
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.writing.request import WriteRequest
from hark.server.repos.actions import refresh
from hark.server.work.models import Activity, Ending, Session
from hark.server.work.plan.closing import add_evidence, proof_for_ending
from hark.server.work.sessions import lifecycle, log, receipts
from hark.server.work.sessions.lifecycle import CallInfo
from hark.server.work.sessions.proposing import Answer, note_written, propose_typed, typed_request
from hark.server.work.sessions.recap import left_broken, what_happened

_PLACE = re.compile(r"[A-Z-]+-[0-9]+ .")
_CHANGES = {Activity.Kind.EDIT, Activity.Kind.COMMIT}


@dataclass(frozen=True, kw_only=True)
class HookEvent:
    id: str
    kind: str
    # In seconds, so that the client's clock need not be right. A slow delivery dates it late.
    age: float
    value: str = ""
    result: str = ""
    moment: str = ""  # at which something was told
    replaces: str = ""  # a commit that was amended, rebased or taken back
    reason: str = ""  # of a rule that the user typed


TYPED = ("convention", "decision")  # the event's value is the rule
PROPOSED = "proposed"  # its value is the ref of a rule that the agent wrote to
EVENT_KINDS = [*Activity.Kind.values, *TYPED, PROPOSED]


def capture(
    access: Access, call_info: CallInfo, events: list[HookEvent], *, branch: str, checkout: str = ""
) -> dict[str, Answer]:
    """Store the events, and return what became of those that propose a rule, by their ids."""
    actor = access.actor
    access.require(Right.PROPOSE)
    if not access.project.is_ordinary:
        raise Invalid(f"{access.project.code} holds a workspace's rules, and has no sessions.")
    branch = lifecycle.clean_branch(branch)
    now = clock.now()
    for event in events:
        limits.check_text("value", event.value)
        limits.check_text("reason", event.reason)
    answers = {}
    kinds = {event.kind for event in events}
    if Activity.Kind.END in kinds:
        refresh(access.project, access.repo)  # so that the handoff has its commits' own words
    with lifecycle.locking_user(actor):
        by_id = {uuid.uuid5(actor.user.pk, event.id): event for event in events}
        known = set(Activity.objects.filter(pk__in=by_id).values_list("pk", flat=True))
        if known == set(by_id):
            return {}
        session = _session(access, call_info, branch)
        place = {"repo": access.repo or "", "checkout": checkout, "branch": branch}
        if kinds & _CHANGES:
            session.edited_at = now
        for pk, event in by_id.items():
            at = now - timedelta(seconds=event.age)
            if event.kind in TYPED:
                request = typed_request(event.kind, event.value, event.reason)
                answers[event.id] = propose_typed(access, session, request, pk=pk, at=at)
            elif event.kind == PROPOSED:
                answers[event.id] = note_written(access, session, event.value, at=at)
            elif pk not in known and not _rewrite_commit(session, event):
                activity = session.activity.create(
                    pk=pk,
                    kind=event.kind,
                    value=_kept_value(event),
                    result=event.result,
                    at=at,
                    **(place if event.kind in _CHANGES else {}),
                )
                _update_session(access, session, activity, event.value)
                if event.kind == Activity.Kind.TOLD:
                    keys = event.value.split()[: limits.LIST_ITEMS]
                    receipts.note_keys(session, event.moment, keys, activity.at)
        times = ["handed_off_at", "last_seen_at", "edited_at"]
        session.save(update_fields=["branch", "ending", "handoff", *times])
        if kinds != {Activity.Kind.TOLD}:
            log.update(session)
    if Activity.Kind.END in kinds:
        agent, origin = lifecycle.as_its_agent(access, session)
        add_evidence(agent, origin, session, proof_for_ending(session, closes=False))
    return answers


def _rewrite_commit(session: Session, event: HookEvent) -> bool:
    """Put a commit in the place of the one it replaces. Return whether the event is dealt with."""
    if event.kind != Activity.Kind.COMMIT or not event.replaces:
        return False
    commits = session.activity.filter(kind=Activity.Kind.COMMIT)
    old = commits.filter(value=event.replaces)
    if not event.value:
        old.delete()
        return True
    return bool(old.update(value=_kept_value(event))) or commits.filter(value=event.value).exists()


def _kept_value(event: HookEvent) -> str:
    if event.kind == Activity.Kind.BROKEN:
        places = scrub(event.value).text.split("\n")[: limits.LIST_ITEMS]
        return "\n".join(excerpt(place, limits.PATH) for place in places if _PLACE.match(place))
    if event.kind == Activity.Kind.COMMIT:
        return excerpt(scrub(event.value).text, 64)
    return excerpt(scrub(event.value).text, limits.PATH) if event.kind in Activity.WORK else ""


def _session(access: Access, call_info: CallInfo, branch: str) -> Session:
    session = lifecycle.find(access.actor, call_info, access.project)
    if session is None or session.project != access.project:
        session = lifecycle.open_session(access, call_info, branch)
    session = lifecycle.locked(session)
    if access.repo in (None, session.repo):  # and not an edit in a checkout beside its own
        session.branch = branch or session.branch
    return session


def _update_session(access: Access, session: Session, activity: Activity, value: str) -> None:
    told_until = session.handed_off_at or session.last_seen_at
    session.last_seen_at = max(session.last_seen_at, activity.at)
    if activity.kind == Activity.Kind.HANDOFF:
        session.ending = Ending.HANDED_OFF
        session.handed_off_at = activity.at
    elif activity.kind == Activity.Kind.END:
        _end(access, session, at=activity.at, last_message=value)
    elif session.ending == Ending.STOPPED and activity.kind in Activity.WORK:
        session.ending = ""  # the sweep will come back, and add this to its draft
    elif activity.kind == Activity.Kind.EDIT and activity.at > told_until:
        session.ending = ""  # new work


def _end(access: Access, session: Session, *, at: datetime, last_message: str) -> None:
    if session.ending == Ending.CLOSED:  # the agent said that there is nothing to pass on
        return
    content = what_happened(session)
    if content is None:
        session.ending = Ending.HANDED_OFF if session.handed_off_at else Ending.CLOSED
        _warn_in_own_handoff(access, session)
        return
    content = log.filled_in(_with_message(content, last_message), session)
    request = WriteRequest(
        kind=KINDS["handoff"],
        content=content,
        untitled=True,
        revises=session.open_draft,
        is_draft=not (content.whats_next or _did_new_work(session)) and _has_next_steps(session),
    )
    try:
        session.handoff = lifecycle.write_as_agent(access, session, request).record
    except Conflict:  # as for erased text: the hook would resend it ahead of all later events
        session.ending = Ending.CLOSED
        return
    if request.is_draft:
        session.ending = Ending.STOPPED
    else:
        session.ending = Ending.HANDED_OFF
        session.handed_off_at = at


def _has_next_steps(session: Session) -> bool:
    """Say whether the branch's last handoff has next steps, which a newer one would hide."""
    handoffs = session.project.records.filter(brief_group="handoff").in_repo(session.repo)
    newest = handoffs.filter(branch__in=["", session.branch]).order_by("-occurred_at", "-number")
    return bool(newest.values_list("revision__whats_next", flat=True).first())


def _did_new_work(session: Session) -> bool:
    """Say whether hooks saw changes that no handoff has covered, or a broken check."""
    if left_broken(session):
        return True
    if not session.handed_off_at:
        return bool(session.edited_at)
    # Edits after a handoff only finish it off, unless the conversation was resumed for them.
    since = session.activity.filter(at__gte=session.handed_off_at)
    end = since.filter(kind=Activity.Kind.END).first()
    return end is not None and since.filter(kind__in=_CHANGES, at__gt=end.at).exists()


def _warn_in_own_handoff(access: Access, session: Session) -> None:
    """Add what is left broken to the agent's own handoff, which a second one would displace."""
    handoff = session.handoff
    if handoff is None or not (handoff.pending or handoff.is_in_force):
        return
    content = (handoff.pending or handoff.revision).content
    known = items(content.watch_out_for)
    if new := [line for line in left_broken(session) if line not in known]:
        content = replace(content, watch_out_for="\n".join([*known, *new]))
        request = WriteRequest(kind=handoff.spec, content=content, revises=handoff)
        with suppress(Conflict):
            lifecycle.write_as_agent(access, session, request)


def _with_message(content: Content, message: str) -> Content:
    """Put what the agent's closing message says ahead of what hooks saw."""
    said = read_closing_message(message)
    return replace(
        content,
        body="\n".join([*said.done, content.body]),
        whats_next="\n".join(said.next),
        watch_out_for="\n".join([*said.warnings, *items(content.watch_out_for)]),
    )
