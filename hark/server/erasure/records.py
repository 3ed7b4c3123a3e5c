"""Remove a record's text from everywhere that Hark keeps it. The ledger shows that it happened."""

from itertools import islice
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, Subquery

from hark.common import limits
from hark.common.errors import Conflict
from hark.common.text.plain import ELLIPSIS
from hark.common.text.secrets import scrub
from hark.common.text.sought import Sought
from hark.server.accounts.actor import Actor, Right
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue, is_queued
from hark.server.core.ledger.models import Chain
from hark.server.erasure.places import find_places
from hark.server.erasure.tables import OF_RECORDS
from hark.server.projects.access import access_to
from hark.server.projects.actions import reached_by
from hark.server.projects.models import REACHABLE, Project
from hark.server.records.fields import Content
from hark.server.records.kinds import RULES
from hark.server.records.models import (
    ERASED_TITLE,
    Applicability,
    CheckTrial,
    CheckWatch,
    Citation,
    Original,
    Promotion,
    Record,
    Revision,
    StaleRule,
    Statement,
    Unjudged,
    Verdict,
    WordCount,
    new_salt,
)
from hark.server.records.policy import Acceptance
from hark.server.records.reading.refs import by_refs
from hark.server.records.writing import transitions
from hark.server.records.writing.saving import Row
from hark.server.repos.actions import queue_export
from hark.server.transfer.imports.identity import erase_import_items

MIN_QUOTED_TITLE = 12  # characters; a shorter title turns up in other records by chance


class Copy(NamedTuple):
    record: Record
    places: list[str]


def right_to_erase(project: Project) -> Right:
    return Right.MANAGE if project.is_archived else Right.REVIEW


def erase(actor: Actor, record: Record, *, reason: str) -> Record:
    """Erase a record. Only fingerprints stay, to keep imports and agents from bringing it back."""
    project = record.project
    limits.check_text("reason", reason, limits.PATH)
    with access_to(actor, project).gate(right_to_erase(project)) as gate:
        record = project.records.get(pk=record.pk)
        if record.is_erased:
            raise Conflict(f"{record.ref} has already been erased.")
        record.line_checks.all().delete()
        erase_import_items(record)
        Citation.objects.filter(revision__record=record).delete()
        Statement.objects.filter(record=record).delete()
        CheckTrial.objects.filter(record=record).delete()
        CheckWatch.objects.filter(record=record).delete()
        StaleRule.objects.filter(record=record).delete()
        Verdict.objects.filter(revision__record=record).delete()
        blanked = [row for revision in record.revisions.all() for row in _blank(revision)]
        for change in record.changes.exclude(note=""):  # what reviewers said of it
            change.note = ""
            change.salt = new_salt()
            blanked.append(change)
        record.key = ""
        transitions.erase(gate, record, blanked, reason=scrub(reason.strip()).text)
        clear_up_after_erasing(project)
    return project.records.get(pk=record.pk)


def clear_up_after_erasing(project: Project) -> None:
    """Queue the clearing of traces, and new exports. Call with the gate open."""
    WordCount.objects.filter(project=project, records=0).delete()
    enqueue(Task.CLEAR_TRACES)
    for reached in [project, *(reached_by(project) if project.holds_workspace_rules else [])]:
        head = Chain.objects.filter(pk=reached.chain_id).values("position")
        Project.objects.filter(pk=reached.pk).update(erased_position=Subquery(head))
        queue_export(reached)


def erase_with_others(
    actor: Actor, record: Record, names: list[str], *, reason: str, reinstating: list[str]
) -> None:
    """Erase a record and those that `names` lists, and put some back in force: all, or nothing."""
    records = record.project.records.not_erased()
    limits.check_list("also", names)
    twins = [twin for twin in promoted_twins(record) if name_of(twin, beside=record) in names]
    erased = dict.fromkeys([record, *by_refs(records, names), *twins])
    with transaction.atomic():
        # The workspace's gate is always taken before a project's.
        for target in sorted(erased, key=lambda target: not target.is_workspace_wide):
            erase(actor, target, reason=reason)
        for rule in by_refs(records, reinstating[: limits.LIST_ITEMS]):
            reinstate(actor, rule, revision=rule.revision.number)


def name_of(record: Record, *, beside: Record) -> str:
    is_at_home = record.project_id == beside.project_id
    return record.ref if is_at_home else f"{record.project.code}/{record.ref}"


def promoted_twins(record: Record) -> list[Record]:
    """Return the workspace's copy of a project's rule, or the original of a workspace's."""
    copies = Promotion.objects.filter(retirement__record=record).values("copy__record")
    originals = Promotion.objects.filter(copy__record=record).values("retirement__record")
    twins = Record.objects.filter(Q(pk__in=copies) | Q(pk__in=originals))
    return list(twins.filter(project__state__in=REACHABLE).not_erased())


def left_without_successor(record: Record) -> list[Record]:
    """Return the rules in whose place nothing would be in force once this one is erased."""
    old = record.superseded.filter(applicability=Applicability.SUPERSEDED, kind__in=RULES)
    return [] if record.superseded_by_id else [rule for rule in old if rule.was_approved]


def has_lost_its_successor(record: Record) -> bool:
    successor = record.superseded_by
    return bool(successor and successor.is_erased and record in left_without_successor(successor))


def reinstate(actor: Actor, record: Record, *, revision: int) -> None:
    with access_to(actor, record.project).gate(Right.REVIEW) as gate:
        record = record.project.records.get(pk=record.pk)
        if record.revision.number != revision or not has_lost_its_successor(record):
            raise Conflict(f"{record.ref} has changed, or has a successor. Look at it again.")
        transitions.reinstate(gate, record)


def is_clearing_traces() -> bool:
    return is_queued(Task.CLEAR_TRACES)


def derived_from(actor: Actor, record: Record) -> list[Copy]:
    """Return the records that were made from this one, take its place, or quote its title."""
    titles = record.revisions.order_by("-number").values_list("title", flat=True)[:20]
    quotable = (title.removesuffix(ELLIPSIS) for title in titles if len(title) >= MIN_QUOTED_TITLE)
    quoting = find_places(actor, [record.project], Sought(quotable), OF_RECORDS)
    match = Q(source=record.ref) | Q(source__startswith=f"{record.ref}, ") | Q(supersedes=record)
    made = record.project.revisions.filter(match).values("record")
    others = record.project.records.whole().filter(pk__in=made)
    copies = {other: Copy(other, ["Made from it"]) for other in others}
    copies |= {
        twin: Copy(twin, ["The same rule, applied to all projects"])
        for twin in promoted_twins(record)
    }
    for place in islice(quoting, limits.LIST_ITEMS + 1):
        copies[place.holder] = Copy(place.holder, list(place.contexts))
    copies.pop(record, None)
    kept = [copy for copy in copies.values() if not copy.record.is_erased]
    return sorted(kept, key=lambda copy: copy.record.created_position)[: limits.LIST_ITEMS]


def _blank(revision: Revision) -> list[Row]:
    for name, value in Content(title=ERASED_TITLE).values().items():
        setattr(revision, name, value)
    revision.change_note = revision.verdict_reason = revision.comment = revision.area_key = ""
    revision.salt = new_salt()  # without the old one, earlier events confirm no guess at the text
    if revision.state == Acceptance.PROPOSED:
        revision.state = Unjudged.ERASED
    original = Original.objects.filter(revision=revision).defer("text").first()
    if original is None:
        return [revision]
    original.revision = revision
    original.text = ""
    return [revision, original]
