"""Keep a handoff's `HandoffLine` rows equal to what it says, and to what became of each line."""

from collections.abc import Iterator

from hark.common import limits
from hark.common.text.mentions import telling_terms
from hark.common.text.plain import excerpt, items, line_key
from hark.server.core.fast import insert
from hark.server.records.models import Closure, HandoffLine, Record
from hark.server.records.policy import Acceptance

LONGEST = 1_000  # characters of a warning; the handoff has the rest
State = HandoffLine.State
_STATES: dict[str, State] = {
    Closure.Outcome.KEPT: State.STANDING,
    Closure.Outcome.REPORTED: State.REPORTED,
}


def follow(handoff: Record, *, is_new: bool = False) -> None:
    """Call with the gate open, once the handoff has been saved."""
    if not is_new:
        handoff.lines.all().delete()
    if handoff.is_open and not (handoff.revision.is_draft and not handoff.was_approved):
        for line in _lines(handoff, {} if is_new else _closures(handoff)):
            insert(line)


def warnings_in(text: str) -> list[str]:
    return items(text)[: limits.LIST_ITEMS]


def _closures(handoff: Record) -> dict[str, Closure]:
    """By the key of the line, since an edit may move it."""
    closures = Closure.objects.filter(revision__record=handoff).select_related("revision")
    return {
        line_key(text): each
        for each in closures.order_by("position")
        for text in warnings_in(each.revision.watch_out_for)[each.line - 1 : each.line]
    }


def _lines(handoff: Record, closures: dict[str, Closure]) -> Iterator[HandoffLine]:
    revision = handoff.revision
    shared = {
        "project_id": handoff.project_id,
        "handoff": handoff,
        "written_at": handoff.occurred_at,
    }
    warnings = warnings_in(revision.watch_out_for)
    for number, text in enumerate(warnings, 1):
        closure = closures.get(key := line_key(text))
        yield HandoffLine(
            **shared,
            number=number,
            state=_STATES.get(closure.outcome, State.CLOSED) if closure else State.STANDING,
            key=key,
            ref=f"{handoff.ref}.{number}",
            text=excerpt(text, LONGEST),
            terms=" ".join(telling_terms(text[:LONGEST])),
            acceptance=handoff.acceptance,
            repo=revision.repo,
            author_id=revision.author_id if revision.first_author == revision.service else None,
            credit=" via ".join(filter(None, [revision.author_name, revision.client])),
            reported_by=closure.by if closure else "",
        )
    was_judged = revision.by_agent or revision.number > 1
    if handoff.acceptance == Acceptance.ACCEPTED and was_judged:
        for number, text in enumerate(items(revision.whats_next)[: limits.LIST_ITEMS], 1):
            yield HandoffLine(**shared, number=number, state=State.JUDGED_STEP, key=line_key(text))
