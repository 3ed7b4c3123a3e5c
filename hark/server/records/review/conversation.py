"""A reviewer's replies: ask for changes to a proposal, or answer a question."""

from dataclasses import replace

from hark.common import limits
from hark.common.errors import Conflict, Invalid
from hark.server.accounts.actor import Actor, Right
from hark.server.projects.access import access_to
from hark.server.records.models import Record, Revision, Verdict
from hark.server.records.models.revision import ANSWERED
from hark.server.records.policy import Acceptance
from hark.server.records.reading.evidence import findings_of
from hark.server.records.review import authors
from hark.server.records.writing import transitions
from hark.server.records.writing.edits import retirement
from hark.server.records.writing.request import Origin, ValidatedWrite
from hark.server.records.writing.shown import Shown, open_to_verdict
from hark.server.records.writing.writer import Writer


def request_changes(actor: Actor, record: Record, *, revision: int, comment: str) -> Record:
    """Send a proposal back to its author, whose next revision returns it to the queue."""
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        comment = _required_comment(comment, "Say what should change.")
        seen = open_to_verdict(record, Shown(revision))
        if seen.state != Acceptance.PROPOSED:
            raise Conflict(f"{record.ref} has taken effect. Edit it, or reject it.")
        if not seen.may_be_sent_back:
            raise Invalid(
                "You cannot ask for changes to a handoff, a personal record, a proposal to retire "
                "a record, or one whose author is not here. "
                f"Accept {record.ref}, or reject it with a reason."
            )
        authors.tell(actor, gate.next_position, Verdict.Kind.CHANGES_REQUESTED, seen, comment)
        transitions.request_changes(gate, seen, comment=comment)
    return seen.record


def answer(actor: Actor, record: Record, shown: Shown, *, comment: str) -> Revision:
    """Close a question with an answer, which searches then find. Return the new revision."""
    access = access_to(actor, record.project)
    with access.gate(Right.REVIEW) as gate:
        comment = _required_comment(comment, "Write the answer.")
        record = record.project.records.get(pk=record.pk)
        if record.kind != "open_question":
            raise Invalid(f"{record.ref} is not an open question, so it takes no answer.")
        if not record.is_open:
            raise Conflict(f"{record.ref} is no longer open. Look at it again.")
        asked = record.revision
        revision = shown.revision
        if record.pending and record.pending.number == revision:
            open_to_verdict(record, shown)
        elif revision != asked.number or record.pending:
            raise Conflict(f"{record.ref} has changed since revision {revision}. Look at it again.")
        request = retirement(record, base_revision=revision, reason=ANSWERED, finishes=True)
        validated = ValidatedWrite(replace(request, answer=comment), findings_of(asked), [])
        position = gate.next_position
        written = Writer(gate, access, Origin()).write(validated).revision
        authors.tell(actor, position, Verdict.Kind.ANSWERED, asked, comment, outcome=written)
    return written


def _required_comment(comment: str, if_empty: str) -> str:
    limits.check_text("comment", comment)
    if not comment.strip():
        raise Invalid(f"comment must not be empty. {if_empty}", field="comment")
    return comment.strip()
