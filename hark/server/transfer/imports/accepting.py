"""Apply a person's verdict on a batch: which items come into force, and which become history."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from hark.common.errors import Conflict, Refusal
from hark.server.accounts.actor import Actor, Right
from hark.server.core.fast import Param, compiled_query
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import Gate
from hark.server.projects.access import Access, access_to
from hark.server.projects.models import Project
from hark.server.records.kinds import RULES
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.search.index import counting_together
from hark.server.records.writing import transitions
from hark.server.records.writing.shown import Shown, check_shown
from hark.server.transfer.imports.models import ENDED, Batch, Item, ItemQuerySet

ITEMS_PER_STEP = 100
IS_HISTORY = Q(source_status__in=ENDED) | (~Q(successor="") & ~Q(source_status="proposed"))


class Group(NamedTuple):
    name: str
    heading: str
    hint: str
    match: Q
    starts_ticked: bool = False
    can_be_ticked: bool = True


GROUPS = [
    Group(
        "accepted",
        "Accepted at the source",
        "Accepted decisions, instruction files and skills. They come into force under your name.",
        Q(source_status="accepted", is_personal=False, doubt="") & ~IS_HISTORY,
        starts_ticked=True,
    ),
    Group(
        "undoes",
        "Differs from what was decided here",
        "Read each change before you select it.",
        Q(doubt=Item.Doubt.UNDOES, is_personal=False) & ~IS_HISTORY,
    ),
    Group(
        "one_agent",
        "One agent’s own instructions",
        "Every agent would be told these, and they may be older than your AGENTS.md.",
        Q(doubt=Item.Doubt.ONE_AGENT),
    ),
    Group(
        "unknown",
        "No status",
        "Their source does not say whether they were agreed.",
        Q(source_status="unknown", is_personal=False, doubt="") & ~Q(form="memory") & ~IS_HISTORY,
    ),
    Group(
        "notes",
        "An agent’s own notes",
        "An agent wrote these for itself, and nobody has checked them.",
        Q(form="memory", is_personal=False),
    ),
    Group(
        "personal",
        "For your personal memory",
        "Nobody else sees these.",
        Q(is_personal=True) & ~Q(source_status="proposed") & ~IS_HISTORY,
    ),
    Group(
        "history",
        "History",
        "Rejected, superseded or deprecated at the source. They are kept, and are not in force.",
        IS_HISTORY,
        starts_ticked=True,
    ),
    Group(
        "proposed",
        "Still proposed",
        "These stay in Review.",
        Q(source_status="proposed"),
        can_be_ticked=False,
    ),
]


def visible_items(actor: Actor, batch: Batch) -> ItemQuerySet:
    is_its_author = (actor.user, actor.service) == (batch.author, batch.service)
    is_own = is_its_author and (batch.is_limited or not actor.only_project)
    items = batch.items.all() if is_own else batch.items.filter(is_personal=False)
    return items.defer("found")


def undecided(actor: Actor, batch: Batch) -> QuerySet[Item]:
    """Return the items that await a verdict. A section that two files share is listed once."""
    twins = batch.items.filter(revision=OuterRef("revision"), pk__lt=OuterRef("pk"))
    items = visible_items(actor, batch).filter(revision__state=Acceptance.PROPOSED)
    return items.exclude(Exists(twins), form="instructions")


def may_accept_own(actor: Actor, batch: Batch) -> bool:
    """Return whether the actor has personal items here, which need no role to accept."""
    return actor.is_person and undecided(actor, batch).filter(is_personal=True).exists()


def may_tick(access: Access, group: Group) -> bool:
    return group.can_be_ticked and (Right.REVIEW in access.rights or group.name == "personal")


def accept_batch(
    actor: Actor,
    batch: Batch,
    *,
    groups: Collection[str],
    ticked: Collection[int] = (),
    unticked: Collection[int] = (),
) -> int:
    """Accept the items in `ticked` and whole groups, less what is or was unticked. Count them."""
    items = undecided(actor, batch)
    access = access_to(actor, batch.project)
    if not may_accept_own(actor, batch) or Right.REVIEW in access.rights:
        access.require(Right.REVIEW)
    else:
        items = items.filter(is_personal=True)
    with transaction.atomic():
        idle = Batch.objects.filter(pk=batch.pk, state__in=[Batch.State.READY, Batch.State.DONE])
        if not idle.update(state=Batch.State.APPLYING, accepted_by=actor.user):
            raise Conflict("Hark is still at work on this import. Look again in a moment.")
        count = 0
        for group in GROUPS:
            if not group.can_be_ticked:
                continue
            chosen = Q(pk__in=ticked)
            if group.name in groups:
                chosen |= Q(is_left_out=False) & ~Q(pk__in=unticked)
            count += items.filter(group.match, chosen).update(is_ticked=True)
            if group.starts_ticked:
                items.filter(group.match, is_ticked=False).update(is_left_out=True)
        if count:
            enqueue(Task.APPLY_BATCH, batch.pk)
        else:
            Batch.objects.filter(pk=batch.pk).update(state=Batch.State.DONE)
    batch.refresh_from_db()
    return count


def default_groups(*, include_unknown: bool) -> list[str]:
    wanted = [group.name for group in GROUPS if group.starts_ticked or include_unknown]
    return [name for name in wanted if name != "undoes"]


def apply_next_items(batch: Batch) -> bool:
    """Apply the next few ticks, oldest decision first. Return False if none was left."""
    assert batch.accepted_by is not None
    actor = Actor.person(batch.accepted_by)
    ticked = batch.items.filter(is_ticked=True).oldest_first()
    first = ticked.first()
    if first is None or first.revision is None:
        return False
    items = list(ticked.filter(is_personal=first.is_personal)[:ITEMS_PER_STEP])
    rows = batch.items.filter(pk__in=[item.pk for item in items])
    try:
        with (
            access_to(actor, first.revision.project).gate(Right.REVIEW) as gate,
            counting_together(),
        ):
            gate.has_queued_recheck = True  # `tasks.apply` queues one, after the last item
            beside = _shown_beside(first.revision.project, batch)
            for item in items:
                try:
                    apply_item(gate, actor, item, beside)
                except Conflict as conflict:
                    rows.filter(pk=item.pk).update(notes=[*item.notes, str(conflict).rstrip(".")])
            rows.update(is_ticked=False)
    except Refusal:  # the person has lost the right to decide; the rest stays in the queue
        batch.items.update(is_ticked=False)
    return True


def _shown_beside(project: Project, batch: Batch) -> set[str] | None:
    """Return the batch's revisions, or None if no other rule is as new, which saves searches."""
    revisions = batch.items.exclude(revision=None).values_list("revision", flat=True)
    rules = Record.objects.whole().in_force().reaching(reach_of(project)).filter(kind__in=RULES)
    newer = rules.filter(revision__decided_at__gt=batch.created_at).exclude(revision__in=revisions)
    return set(map(str, revisions)) if newer.exists() else None


def apply_item(gate: Gate, actor: Actor, item: Item, beside: set[str] | None) -> None:
    """Accept or file one item. Its revision is read only now, with the gate held."""
    revision = _revision.first(pk=item.revision_id) if item.revision_id else None
    if revision is None or revision.decided_by_id or revision.record.superseded_by_id:
        return
    if revision.state != Acceptance.PROPOSED:
        raise Conflict(f"{revision.record.ref} has changed meanwhile, so this was not accepted.")
    is_history = item.is_history
    record = revision.record
    record.pending = revision
    if record.revision_id == revision.pk:
        record.revision = revision
    shown = Shown(revision.number, awaited_a_verdict=True, beside=None if is_history else beside)
    seen = check_shown(actor.user, record, shown)
    old = None if is_history else revision.supersedes
    has_an_edit = old and old.is_in_force and old.pending_id
    if old and has_an_edit and not item.batch.items.filter(revision=old.pending_id).exists():
        raise Conflict(f"It would drop a proposed edit of {old.ref}, so it is reviewed alone.")
    if _changes_checks(revision, is_history=is_history):
        raise Conflict("It would add, change or end a check, so it is reviewed alone.")
    if not is_history:
        transitions.accept(gate, revision, seen)
    elif item.source_status == "rejected" and not record.was_approved:
        transitions.reject(gate, revision, by=actor.user, reason="Its source rejected it.")
    else:
        others = record.project.records.exclude(pk=record.pk).exclude(key="")
        successor = others.filter(key=item.successor).first()
        superseded = bool(successor) or item.source_status == "superseded"
        transitions.file_as_history(
            gate, revision, seen, successor=successor, superseded=superseded
        )


@compiled_query
def _revision(pk: Param) -> QuerySet[Revision]:
    return Revision.objects.filter(pk=pk).select_related("record__project")


def _changes_checks(revision: Revision, *, is_history: bool) -> bool:
    rules = filter(None, [revision.record, None if is_history else revision.supersedes])
    old = [check for rule in rules if rule.is_in_force for check in rule.revision.scoped_checks]
    return old != ([] if is_history or revision.retires else revision.scoped_checks)
