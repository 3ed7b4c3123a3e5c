"""Keep a handoff's `HandoffLine` rows equal to what it says, and to what became of each line."""

from collections.abc import Iterator

from hark.common import limits
from hark.common.text.mentions import telling_terms
from hark.common.text.plain import excerpt, items, line_key
from hark.server.core.fast import insert
from hark.server.records.models import Closure, HandoffLine, Record
from hark.server.records.policy import Acceptance

MAX_WARNING_LENGTH = 1_000  # characters; the handoff has the rest
State = HandoffLine.State
_STATES: dict[str, State] = {
    Closure.Outcome.KEPT: State.STANDING,
    Closure.Outcome.REPORTED: State.REPORTED,
}


def follow(handoff: Record, *, is_new: bool = False) -> None:
    """Rebuild a handoff's lines. Call with the gate open, once the handoff has been saved."""
    if not is_new:
        handoff.lines.all().delete()
    if handoff.is_open and (handoff.was_approved or not handoff.revision.is_draft):
        for line in _lines(handoff, {} if is_new else _closures(handoff)):
            insert(line)


def warnings_in(text: str) -> list[str]:
    return items(text)[: limits.LIST_ITEMS]


def _closures(handoff: Record) -> dict[str, Closure]:
    """Return the newest closure of each warning by its key, since an edit may move the line."""
    closures = Closure.objects.filter(revision__record=handoff).select_related("revision")
    return {
        line_key(text): closure
        for closure in closures.order_by("position")
        for text in warnings_in(closure.revision.watch_out_for)[closure.line - 1 : closure.line]
    }


def _lines(handoff: Record, closures: dict[str, Closure]) -> Iterator[HandoffLine]:
    revision = handoff.revision
    shared = {
        "project_id": handoff.project_id,
        "handoff": handoff,
        "written_at": handoff.occurred_at,
    }
    for number, text in enumerate(warnings_in(revision.watch_out_for), 1):
        key = line_key(text)
        closure = closures.get(key)
        yield HandoffLine(
            **shared,
            number=number,
            state=_STATES.get(closure.outcome, State.CLOSED) if closure else State.STANDING,
            key=key,
            ref=f"{handoff.ref}.{number}",
            text=excerpt(text, MAX_WARNING_LENGTH),
            terms=" ".join(telling_terms(text[:MAX_WARNING_LENGTH])),
            acceptance=handoff.acceptance,
            repo=revision.repo,
            author_id=revision.author_id if revision.first_author == revision.service else None,
            credit=revision.credit,
            reported_by=closure.by if closure else "",
        )
    was_judged = revision.by_agent or revision.number > 1
    if handoff.acceptance == Acceptance.ACCEPTED and was_judged:
        for number, text in enumerate(items(revision.whats_next)[: limits.LIST_ITEMS], 1):
            yield HandoffLine(**shared, number=number, state=State.JUDGED_STEP, key=line_key(text))
