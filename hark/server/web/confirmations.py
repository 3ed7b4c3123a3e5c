"""What a page says once a person has written something."""

from django.template.defaultfilters import pluralize

from hark.common.text.plain import excerpt, normalise
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.writing.result import WriteResult
from hark.server.web.outcomes import Outcome, RevisionKey
from hark.server.work.plan.steps import left_open


def of_a_write(
    written: WriteResult, *, before: Revision | None = None, steps: tuple[int, int] = (0, 0)
) -> Outcome:
    """`before` is the revision that was edited. `steps` counts those added, and those ticked."""
    record, revision = written.record, written.revision
    new, ticked = steps
    gains = [f"{new} new step{pluralize(new)}"] if new else []
    gains += [f"{ticked} more step{pluralize(ticked)} done"] if ticked else []
    has_steps = f"It has {' and '.join(gains)}." if gains else ""
    if written.is_repeat:
        is_stored = f"{record.ref} already has this text, so nothing new was stored."
        return Outcome(f"Saved {record.ref}. {has_steps}" if gains else is_stored)

    warning = directive_warning(before, revision) if before else ""
    if revision.state == Acceptance.PROPOSED:
        message, undo = f"Proposed {record.ref}. A reviewer decides.", []
    else:
        message = _what_it_is_now(revision) + consequences(record)
        has_replaced_something = revision.supersedes_id or revision.base_id
        undo = [RevisionKey.of(revision)] if has_replaced_something else []
    return Outcome(" ".join(filter(None, [message, has_steps, warning])), undo, warns=bool(warning))


def _what_it_is_now(revision: Revision) -> str:
    record, base = revision.record, revision.base
    if record.spec.is_rule or record.is_personal:
        return f"{record.ref} is in force. Agents get it from their next call."
    if base and base.feature_status != revision.feature_status:
        return f"{record.ref} is {revision.feature_status.replace('_', ' ')}."
    if revision.number == 1 and record.spec.page == "Plan":
        return f"Added {record.ref} to {revision.parent or 'the plan'}."
    return f"Saved {record.ref}."


def consequences(record: Record) -> str:
    """Say what else the record's last change has done, or has left to do."""
    if record.spec.is_rule:
        superseded = record.superseded.filter(changed_position=record.changed_position)
        return "".join(f" It supersedes {named(old)}." for old in superseded)
    return steps_left(record)


def steps_left(record: Record) -> str:
    if record.kind == "feature" and (
        left := left_open(record.project).filter(feature=record.number).count()
    ):
        return f" {left} of its steps {'is' if left == 1 else 'are'} still open."
    return ""


def after_an_undo(before: Record, others: list[Record]) -> str:
    """Say where a record now stands, and which of the other rules are in force again."""
    now = Record.objects.in_bulk([record.pk for record in (before, *others)])
    record = now.pop(before.pk)
    sentences = []
    if record.pending_id and record.spec.page != "Activity":
        sentences.append(f"It {'has a change that ' * record.was_approved}awaits review.")
    elif record.spec.is_rule and record.is_in_force != before.is_in_force:
        sentences.append(f"It is {'in force again' if record.is_in_force else record.fate}.")
    rules = [other for other in now.values() if other.spec.is_rule and other.is_in_force]
    return " ".join([*sentences, *(f"{named(rule)} is in force again." for rule in rules)])


def named(record: Record) -> str:
    return f"{record.ref} “{excerpt(record.revision.title, 80)}”"


def directive_warning(old: Revision, new: Revision) -> str:
    """Warn if a rule's title has changed, and agents are still told the old directive."""
    kind = new.record.kind
    directive = new.told_directive(kind) if kind in BRIEFED_RULES else ""
    is_retitled = normalise(old.title) != normalise(new.title)
    if not (is_retitled and directive and directive == old.told_directive(kind)):
        return ""
    return f"The rule has changed and its directive has not. Agents are still told: “{directive}”"
