"""End a session with a handoff, or adopt the draft of one."""

from dataclasses import replace

from django.db import transaction

from hark.common import limits
from hark.common.errors import Conflict, Invalid, NotFound
from hark.server.core import clock
from hark.server.core.fast import update
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.models import Record
from hark.server.records.models.revision import written_by
from hark.server.records.reading.queries import find_feature, get_record
from hark.server.records.writing.request import WriteRequest, validate_write
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.writer import find_retried, save_write
from hark.server.repos.actions import refresh
from hark.server.work.models import Ending, Session
from hark.server.work.plan import closing
from hark.server.work.sessions import lifecycle, log, receipts
from hark.server.work.sessions.lifecycle import CallInfo

_HOW_TO_END = (
    "To write one, call end_session, where what_i_did must not be empty. To end without a handoff, "
    "call close_session."
)


def end_session(
    access: Access, content: Content, call_info: CallInfo, *, supersedes: str = ""
) -> WriteResult:
    session = lifecycle.bound_to(access, call_info)
    old = get_record(access, supersedes) if supersedes else None
    if old and old.kind != "handoff":
        raise Invalid("supersedes names an earlier handoff. For a rule, call supersede_decision.")
    if session and session.harness:
        content = log.filled_in(content, session)
    content = _with_refs(access.project, content)
    refs = content.closes
    request = WriteRequest(kind=KINDS["handoff"], content=content, untitled=True, supersedes=old)
    validated = validate_write(access, request)
    proof = closing.proof_for_ending(session, closes=bool(refs))
    if content.lessons:  # one may cite a line that was committed a moment ago
        refresh(access.project, access.repo)
    origin = lifecycle.origin(access, session, call_info, call="end")
    with transaction.atomic():
        if session:  # locked before the gate, as the idle sweep does, or the two could deadlock
            session = lifecycle.locked(session)
            draft = session.open_draft
            is_a_retry = old and old.revision.content == validated.request.content
            if old == session.handoff and (draft or is_a_retry):
                old = None  # a handoff cannot supersede the draft that it is written over
            over_draft = replace(validated.request, revises=draft, supersedes=old)
            validated = replace(validated, request=over_draft)
        # First, so that a warning which the handoff repeats stands anew.
        unkeyed = replace(origin, idempotency_key="")
        closed = closing.close_refs(access, unkeyed, refs, proof)
        written = replace(save_write(access, validated, origin), closed=closed)
        # A retry that names no session has joined whichever is left open, which is not its own.
        if session and (call_info.names_a_session or not written.is_repeat):
            _hand_off(session, written.record)
            log.update(session)
            closing.add_evidence(access, unkeyed, session, proof)
    return written


def _with_refs(project: Project, content: Content) -> Content:
    """Check what it closes, and name its features by ref. An unknown name stays as it was sent."""
    closes = closing.checked_refs(project, content.closes)
    limits.check_list("features_touched", content.features_touched, limits.TITLE)
    features = [str(find_feature(project, name) or name) for name in content.features_touched]
    return replace(content, closes=closes, features_touched=features)


def confirm_draft(access: Access, corrections: Content, call_info: CallInfo) -> WriteResult:
    """Adopt a draft as an ordinary handoff."""
    session = lifecycle.bound_to(access, call_info)
    origin = lifecycle.origin(access, session, call_info, call="confirm")
    draft = _draft_meant(access, session, origin.branch)
    if draft is None:
        raise NotFound(f"You have no draft handoff here. {_HOW_TO_END}")
    corrections = _with_refs(access.project, corrections)
    request = WriteRequest(
        kind=draft.spec,
        content=corrections.over(draft.revision.content),
        untitled=True,
        revises=draft,
        base_revision=draft.revision.number,
    )
    validated = validate_write(access, request)
    if not (draft.pending and draft.pending.is_draft):
        is_retry = validated.request.content == draft.revision.content
        if is_retry or find_retried(access, origin):
            return WriteResult(draft.revision, is_repeat=True)
        raise Conflict(f"{draft.ref} is no longer a draft. {_HOW_TO_END}")
    proof = closing.Proof.of_session(session if corrections.closes else None)
    with transaction.atomic():
        sessions = Session.objects.filter(handoff=draft, ending=Ending.STOPPED)
        for stopped in sessions.select_for_update():
            _hand_off(stopped, draft)
        unkeyed = replace(origin, idempotency_key="")
        closed = closing.close_refs(access, unkeyed, corrections.closes, proof)
        written = save_write(access, validated, replace(origin, branch=draft.revision.branch))
    return replace(written, closed=closed)


def _draft_meant(access: Access, session: Session | None, branch: str) -> Record | None:
    """Return the person's newest draft, preferring one that the session saw, then the branch's.

    Confirmed ones count, so that a retry does not go on to the next draft.
    """
    drafted = access.project.revisions.filter(written_by(access.actor), is_draft=True)
    seen = drafted.filter(pk__in=receipts.seen_by(session) if session else [])
    handoffs = access.project.records.whole().order_by("-occurred_at", "-number")
    if access.repo is not None:
        handoffs = handoffs.filter(revision__repo=access.repo)
    for revisions in (seen, drafted):
        drafts = handoffs.filter(pk__in=revisions.values("record"))
        if draft := (branch and drafts.filter(revision__branch=branch).first()) or drafts.first():
            return draft
    return None


def _hand_off(session: Session, handoff: Record) -> None:
    session.ending = Ending.HANDED_OFF
    session.handoff = handoff
    session.handed_off_at = session.last_seen_at = clock.now()
    update(session, only=("ending", "handoff_id", "handed_off_at", "last_seen_at"))
