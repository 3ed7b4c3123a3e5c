"""Answer the hooks' events that propose a rule. Each may arrive twice, and is answered alike."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, NotRequired, TypedDict
from uuid import UUID

from django.db.models import Q

from hark.common.errors import Refusal
from hark.common.text.plain import normalise
from hark.common.text.sentences import cut_at_a_word, shorten
from hark.server.projects.access import Access
from hark.server.records.fields import Content
from hark.server.records.kinds import BRIEFED_RULES, KINDS
from hark.server.records.models import Record, Revision, is_in_force
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.reading.queries import find_workspace_rule, get_record
from hark.server.records.writing.request import WriteRequest
from hark.server.work.models import Saying, Session
from hark.server.work.sessions import lifecycle, sayings

MAX_TITLE = 100  # a longer rule is the directive, which agents are told whole
SAME_CALL = timedelta(minutes=2)

Outcome = Literal["proposed", "repeated", "in_force", "rejected", "refused", "none"]


class Answer(TypedDict):
    outcome: Outcome
    ref: NotRequired[str]
    title: NotRequired[str]
    url: NotRequired[str]
    reason: NotRequired[str]


def typed_request(kind: str, rule: str, reason: str) -> WriteRequest:
    """Propose a rule in the words that the user typed."""
    title = shorten(rule, MAX_TITLE)
    content = Content(title=title, directive="" if title == rule else rule, rationale=reason)
    return WriteRequest(kind=KINDS[kind], content=content)


def propose_typed(
    access: Access, session: Session, request: WriteRequest, *, pk: UUID, at: datetime
) -> Answer:
    """Propose what the user typed, unless the project has it already."""
    if saying := Saying.objects.filter(pk=pk).first():
        return _answer_about(saying.revision.record, is_repeat=saying.is_exact_repeat)
    content = request.content
    record = _find_stated(access, content.directive or content.title)
    is_repeat = record is not None
    try:
        if record is None:
            written = lifecycle.write_as_agent(access, session, request)
            record, is_repeat = written.record, written.is_repeat
        elif content.rationale and _lacks_a_reason(access, record.revision):
            completed = replace(record.revision.content, rationale=content.rationale)
            request = WriteRequest(kind=record.spec, content=completed, revises=record)
            record = lifecycle.write_as_agent(access, session, request).record
    except Refusal as refusal:  # or the hook would resend it ahead of all later events
        return Answer(outcome="refused", reason=str(refusal))
    sayings.note_saying(session, record.revision, is_repeat=is_repeat, is_typed=True, pk=pk, at=at)
    return _answer_about(record, is_repeat=is_repeat)


def _find_stated(access: Access, rule: str) -> Record | None:
    """Find the rule, pending or in force, that says this. Its agent may have revised it since."""
    words = normalise(rule)
    records = Record.objects.reaching(reach_of(access.project)).filter(kind__in=BRIEFED_RULES)
    records = records.open().filter(Q(project=access.project) | is_in_force())
    is_unjudged = Q(record__acceptance=Acceptance.PROPOSED)
    texts = Revision.objects.filter(is_unjudged | Q(pk__in=records.values("revision")))
    rows = texts.filter(record__in=records).values_list("record", "title", "directive")
    ids = [pk for pk, *wordings in rows if words in map(normalise, wordings)]
    for record in records.whole().filter(pk__in=ids).order_by("acceptance", "number"):
        text = record.revision
        # The person's agents will hear a pending text as theirs, so another's must say no more.
        is_theirs = text.is_by(access.actor) and not text.is_imported
        if record.is_in_force or is_theirs or normalise(text.directive or text.title) == words:
            return record
    return None


def _lacks_a_reason(access: Access, revision: Revision) -> bool:
    is_own_proposal = revision.state == Acceptance.PROPOSED and revision.is_by(access.actor)
    return is_own_proposal and not (revision.rationale or revision.requested_changes)


def note_written(access: Access, session: Session, ref: str, *, at: datetime) -> Answer:
    """Tie the conversation to the rule that its agent proposed by a tool or by `hark propose`."""
    try:
        record = find_workspace_rule(access, ref) or get_record(access, ref)
    except Refusal:
        return Answer(outcome="none")
    pending = record.pending
    if not (pending and record.spec.is_rule):
        return Answer(outcome="none")
    is_own = pending.is_by(access.actor)
    if record.was_approved and not is_own:  # the agent only repeated the text in force
        return Answer(outcome="none")
    # A tool's call may have joined this session, or one that the agent opened beside it.
    beside = Q(user=session.user, session__harness="", at__gt=at - SAME_CALL)
    if not pending.sayings.filter(Q(session=session) | beside).exists():
        is_repeat = not is_own or pending.sayings.exists()
        sayings.note_saying(session, pending, is_repeat=is_repeat, at=at)
    return _answer("proposed", record, pending)


def _answer_about(record: Record, *, is_repeat: bool) -> Answer:
    revision = record.revision
    if record.is_in_force:
        return _answer("in_force", record, revision)
    if revision.state == Acceptance.PROPOSED:
        return _answer("repeated" if is_repeat else "proposed", record, revision)
    if revision.state == Acceptance.REJECTED:
        return _answer("rejected", record, revision) | {"reason": revision.verdict_reason}
    return Answer(outcome="refused", reason=f"{record.ref} is {record.fate}.")


def _answer(outcome: Outcome, record: Record, revision: Revision) -> Answer:
    # A change to a rule in force has its card further down that rule's page.
    url = f"{record.url}#{record.ref}" if revision != record.revision else record.url
    return Answer(outcome=outcome, ref=record.ref, title=cut_at_a_word(revision.title, 80), url=url)
