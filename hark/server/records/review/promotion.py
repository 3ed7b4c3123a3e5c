"""Make a convention of a note, a failed attempt or a handoff's lesson; a feature of a spark."""

import re
from dataclasses import replace

from hark.common.errors import Conflict, Invalid
from hark.server.accounts.actor import Actor, Right
from hark.server.projects.access import access_to
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.models import Record
from hark.server.records.review.verdicts import SeenRevision, see_proposal, write_as_verdict
from hark.server.records.writing import transitions
from hark.server.records.writing.edits import with_scope_of
from hark.server.records.writing.request import WriteRequest
from hark.server.records.writing.shown import Shown

_SOURCE = re.compile(r"[A-Z]+-\d+(, (lesson|warning) \d+)?")


def promote(
    actor: Actor, record: Record, shown: Shown, *, lesson: int | None = None
) -> tuple[Record, SeenRevision]:
    """Return the new record, and the verdict whose undoing undoes the promotion."""
    revision = shown.revision
    access = access_to(actor, record.project)
    with access.gate(Right.REVIEW) as gate:
        record = record.project.records.get(pk=record.pk)
        seen = record.revision
        # A lesson is worth keeping even when a later handoff has corrected the rest.
        stands = record.is_open or record.kind == "handoff"
        if seen.number != revision or not stands:
            raise Conflict(f"{record.ref} has changed since revision {revision}. Look at it again.")
        request = _promotion_request(record, lesson)
        same_kind = record.project.records.in_force().filter(kind=request.kind.name)
        if earlier := same_kind.filter(revision__source=request.content.source).first():
            raise Conflict(f"{earlier.ref} has already been made of this.")
        accepts_it_too = record.kind != "handoff" and record.pending == seen
        if accepts_it_too:
            proof, proposal = see_proposal(actor, record, shown)
            transitions.accept(gate, proposal, proof)
            gate.cause = gate.chain.position
        written = write_as_verdict(gate, access, request)
        rule = written.record
        if written.is_repeat:
            raise Conflict(f"{rule.ref} already says this.")
    if accepts_it_too:
        return rule, SeenRevision(record, revision)
    return rule, SeenRevision(rule, rule.revision.number)


def was_promoted(record: Record) -> bool:
    """Whether a person made it of another record, so that it was never a proposal."""
    revision = record.revision
    return not revision.by_agent and bool(_SOURCE.fullmatch(revision.source))


def _promotion_request(record: Record, lesson: int | None) -> WriteRequest:
    seen = record.revision
    kind = KINDS["convention"]
    if lesson is not None and 0 <= lesson < len(seen.lessons):
        content = Content(body=seen.lessons[lesson], source=f"{record.ref}, lesson {lesson + 1}")
        return WriteRequest(kind=kind, content=content, untitled=True)
    content = with_scope_of(record, Content(keywords=seen.keywords, source=record.ref))
    if record.kind == "spark":
        content = replace(content, title=seen.title, body=seen.body)
        return WriteRequest(kind=KINDS["feature"], content=content, supersedes=record)
    if record.kind == "note":  # which would only say the same again, so it is superseded
        content = replace(content, title=seen.title, body=seen.body, rationale=seen.rationale)
        return WriteRequest(kind=kind, content=content, supersedes=record)
    if record.kind == "attempt":
        why = "\n".join(filter(None, [f"This was tried: {seen.title}", seen.outcome, seen.body]))
        advice = seen.do_instead or f"Do not retry: {seen.title}"
        content = replace(content, body=advice, rationale=why)
        return WriteRequest(kind=kind, content=content, untitled=True)
    raise Invalid("Only a note, an attempt or a handoff's lesson can become a convention.")
