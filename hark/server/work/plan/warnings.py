"""The warnings that stand, and what an agent or a person does about one."""

import re
from collections.abc import Iterable

from django.db.models import QuerySet

from hark.common.errors import Conflict, Invalid
from hark.server.accounts.actor import Right
from hark.server.core import clock
from hark.server.core.ledger.gate import Gate
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records import handoff_lines
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.models import WARNING_LASTS, Closure, HandoffLine, Record
from hark.server.records.writing.request import WriteRequest
from hark.server.records.writing.writer import write_record
from hark.server.repos.actions import queue_export

State = HandoffLine.State
Outcome = Closure.Outcome
STANDING = (State.STANDING, State.REPORTED)
_REF = re.compile(r"H-([0-9]{1,9})\.([0-9]{1,3})")


def standing(project: Project) -> QuerySet[HandoffLine]:
    """Return the warnings that stand, newest first. Several handoffs may hold the same one."""
    recent = project.handoff_lines.filter(written_at__gt=clock.now() - WARNING_LASTS)
    return recent.filter(state__in=STANDING).order_by("-written_at", "number")


def distinct(lines: Iterable[HandoffLine]) -> list[HandoffLine]:
    first: dict[str, HandoffLine] = {}
    for line in lines:
        first.setdefault(line.key, line)
    return list(first.values())


def is_a_warnings_ref(project: Project, ref: str) -> bool:
    """Say whether the handoff has that line, even if it no longer stands."""
    match = _REF.fullmatch(ref)
    handoff = match and project.records.filter(kind="handoff", number=match[1]).first()
    if not (match and handoff):
        return False
    return 0 < int(match[2]) <= len(handoff_lines.warnings_in(handoff.revision.watch_out_for))


def close(gate: Gate, access: Access, ref: str, *, by: str, as_its_author: bool) -> str:
    """Close a warning in each handoff that holds it, and return what became of it."""
    outcomes = set()
    lines = _copies(access.project, ref)
    # A handoff that repeated it once it was closed has raised it anew, which a retry must not undo.
    state = next((line.state for line in lines if line.ref == ref), State.CLOSED)
    for line in (copy for copy in lines if state in (State.STANDING, copy.state)):
        if Right.REVIEW in access.rights:
            outcome = Outcome.DISMISSED
        elif as_its_author and line.author_id and line.handoff.revision.is_by(access.actor):
            outcome = Outcome.WITHDRAWN
        else:
            outcome = Outcome.REPORTED
        outcomes.add(outcome)
        if not (outcome == Outcome.REPORTED and line.is_reported_done):
            note_outcome(gate, line, outcome, by)
    if Outcome.REPORTED in outcomes:
        return "reported_done"
    if Outcome.WITHDRAWN in outcomes:
        return "withdrawn"
    return "done" if outcomes else "already_closed"


def judge(access: Access, ref: str, *, key: str, choice: str) -> Record | None:
    """Dismiss the warning that the person saw, keep it, or make a note or a convention of it."""
    outcomes = {"dismiss": Outcome.DISMISSED, "keep": Outcome.KEPT}
    outcomes |= dict.fromkeys(["note", "convention"], Outcome.PROMOTED)
    with access.gate(Right.REVIEW) as gate:
        if choice not in outcomes:
            raise Invalid(f"Choose one of: {', '.join(outcomes)}.")
        lines = _copies(access.project, ref)
        if not lines or lines[0].key != key:
            raise Conflict(f"{ref} has been closed or edited meanwhile.")
        for line in lines:
            note_outcome(gate, line, outcomes[choice], str(access.actor))
        if choice not in KINDS:
            return None
        source = f"{lines[0].handoff.ref}, warning {lines[0].number}"
        content = Content(body=lines[0].text, source=source)
        request = WriteRequest(kind=KINDS[choice], content=content, untitled=True)
        return write_record(access, request).record


def undo_dismissal(access: Access, handoff: Record, *, line: int) -> None:
    """Let a dismissed warning stand again, in each handoff that holds it."""
    with access.gate(Right.REVIEW) as gate:
        closed = access.project.handoff_lines.filter(state=State.CLOSED)
        keys = closed.filter(handoff=handoff, number=line).values("key")
        copies = closed.filter(key__in=keys).select_related("handoff")
        dismissed = [copy for copy in copies if _last_outcome(copy) == Outcome.DISMISSED]
        if not dismissed:
            raise Conflict(f"{handoff.ref}.{line} is not dismissed, so there is nothing to undo.")
        for copy in dismissed:
            note_outcome(gate, copy, Outcome.KEPT, str(access.actor))


def _last_outcome(line: HandoffLine) -> str | None:
    closures = Closure.objects.filter(revision=line.handoff.revision_id, line=line.number)
    return closures.order_by("position").values_list("outcome", flat=True).last()


def _copies(project: Project, ref: str) -> list[HandoffLine]:
    if not (match := _REF.fullmatch(ref)):
        return []
    named = project.handoff_lines.filter(handoff__number=match[1], ref=ref)
    copies = project.handoff_lines.filter(key__in=named.values("key"), state__in=STANDING)
    return list(copies.select_related("handoff").order_by("-written_at"))


def note_outcome(gate: Gate, line: HandoffLine, outcome: Outcome, by: str) -> None:
    closure = Closure.objects.create(
        revision_id=line.handoff.revision_id,
        line=line.number,
        position=gate.next_position,
        outcome=outcome.value,
        by=by[:300],
    )
    gate.append(f"warning.{outcome}", closure)
    handoff_lines.follow(line.handoff)
    if line.handoff.was_approved:
        queue_export(line.handoff.project)
