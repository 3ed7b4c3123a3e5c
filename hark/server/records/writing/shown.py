"""Compare what a person was shown with what is there, before anything takes effect in their name.

`transitions.accept` asks for a `Seen`, and only `check_shown` makes one.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hark.common.errors import Conflict
from hark.server.accounts.models import User
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.search.finding import on_topic_of


@dataclass(frozen=True)
class Shown:
    """What a page showed of a record. Much of that can change while its revision does not."""

    revision: int
    awaited_a_verdict: bool = False
    was_in_force: bool = False
    had_a_request: bool = False  # for changes
    # The ids of the other revisions on the page, as `Revision.shown_beside` lists them.
    # None is for a list or a program, which names a revision and has no place for others.
    beside: Collection[str] | None = None
    text_digest: str | None = None  # the revision's, as the page gave it

    @classmethod
    def by_number(cls, revision: int) -> "Shown":
        """Describe what a program saw, which names a revision and has read the record whole."""
        return cls(revision, had_a_request=True)


@dataclass(frozen=True)
class Seen:
    """Proof that what a person was shown is still what is there."""

    by: User
    revision: Revision | None  # None if they wrote all of the text themselves


def check_shown(
    by: User, record: Record | None, shown: Shown | None, *, ending: Iterable[Record | None] = ()
) -> Seen:
    """Refuse if the record is no longer as it was shown. Read the records under the gate.

    `ending` has the records that the action would take out of force.
    """
    if record is None or shown is None:
        return Seen(by, None)
    revision = _revision_shown(record, shown)
    is_judged = shown.awaited_a_verdict or revision.state == Acceptance.PROPOSED
    if is_judged:
        _check_is_open(revision, shown)
        _check_is_not_stale(revision)
        ending = [*ending, record if revision.retires else None]
    elif revision.pk != record.revision_id:
        raise Conflict(f"{record.ref} has changed since revision {shown.revision}.")
    elif shown.was_in_force and not record.is_in_force:
        raise Conflict(f"{record.ref} has left force meanwhile: it is {record.fate}.")
    if shown.beside is not None:
        if is_judged:
            _check_rules_beside(revision, shown.beside)
            _check_steps(revision, shown.beside)
        _check_edits_to_drop([*ending, revision.supersedes], {*shown.beside, str(revision.pk)})
    return Seen(by, revision)


def check_nothing_was_erased(record: Record, shown: Shown) -> None:
    """Refuse a form opened before a secret was erased, since it would send the secret back."""
    if shown.text_digest in (None, _revision_shown(record, shown).text_digest):
        return
    # A form that is shown again keeps its revision's number, and gets the newest one's digest.
    if all(revision.text_digest != shown.text_digest for revision in record.revisions.all()):
        raise Conflict(
            f"A secret has been erased from {record.ref} since this page was opened, and the form "
            "may still hold it. Take it out there too, before you save again."
        )


def open_to_verdict(record: Record, shown: Shown) -> Revision:
    """Return the revision shown, for a verdict that puts nothing in force. Hold the gate."""
    revision = _revision_shown(record.project.records.get(pk=record.pk), shown)
    _check_is_open(revision, shown)
    return revision


def is_open_to_verdict(revision: Revision) -> bool:
    record = revision.record
    took_effect_unreviewed = revision.pk == record.revision_id and not revision.decided_by_id
    is_pending = revision.pk == record.pending_id and not record.superseded_by_id
    return is_pending or (record.is_in_force and took_effect_unreviewed)


def steps_judged_with(feature: Record) -> list[Revision]:
    if feature.kind != "feature":
        return []
    steps = Revision.objects.steps_with_features()
    return list(steps.filter(project=feature.project_id, record__feature=feature.number))


def _revision_shown(record: Record, shown: Shown) -> Revision:
    pending = record.pending
    if pending and pending.number == shown.revision:
        pending.record = record
        return pending
    revision = record.revisions.filter(number=shown.revision).first()
    if revision is None:
        raise Conflict(f"{record.ref} has no revision {shown.revision}.")
    return revision


def _check_is_open(revision: Revision, shown: Shown) -> None:
    ref = revision.record.ref
    number = revision.number
    if revision.decided_by:
        raise Conflict(
            f"{revision.decided_by} has already {revision.state} revision {number} of {ref}."
        )
    if not is_open_to_verdict(revision):
        raise Conflict(f"{ref} has changed since revision {number}. Look at it again.")
    if revision.requested_changes and not shown.had_a_request:
        raise Conflict(f"A reviewer has meanwhile asked for changes to {ref}.")


def _check_is_not_stale(revision: Revision) -> None:
    record = revision.record
    if revision.pk == record.pending_id and record.pending_is_stale:
        raise Conflict(
            f"The text of {record.ref} has changed since revision {revision.number} was proposed. "
            "Reject the proposal, and edit the record if some of it should stay."
        )


def _check_rules_beside(revision: Revision, beside: Collection[str]) -> None:
    """Refuse if a rule on its topic has come into force, or changed, since it was proposed."""
    record = revision.record
    if not record.spec.is_rule or revision.retires or revision.excepted_paths:
        return
    topic = on_topic_of(record.project, record.kind, revision.content)
    unseen = [
        rule.ref
        for rule in filter(None, [*topic.rules_beside(revision), revision.supersedes])
        if str(rule.revision_id) not in beside
        if rule.revision.decided_at and rule.revision.decided_at > revision.created_at
    ]
    if unseen:
        raise Conflict(
            f"{record.ref} was not accepted: {' and '.join(unseen)} came into force "
            "meanwhile, on the same topic. Read them side by side first."
        )


def _check_steps(feature: Revision, beside: Collection[str]) -> None:
    if any(str(step.pk) not in beside for step in steps_judged_with(feature.record)):
        raise Conflict(f"{feature.record.ref} has gained steps meanwhile. Read them first.")


def _check_edits_to_drop(ending: Iterable[Record | None], beside: Collection[str]) -> None:
    """Refuse if a rule that would leave force has a pending edit that was not shown."""
    for rule in filter(None, ending):
        has_an_edit = rule.spec.is_rule and rule.is_in_force and rule.pending_id
        if has_an_edit and str(rule.pending_id) not in beside:
            raise Conflict(
                f"An edit of {rule.ref} has been proposed meanwhile, and this would drop it. "
                "Read it first."
            )
