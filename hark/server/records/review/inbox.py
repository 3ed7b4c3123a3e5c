"""What awaits one person across their projects, and what they have snoozed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID

from django.db import OperationalError
from django.db.models import (
    Count,
    OuterRef,
    Prefetch,
    Q,
    QuerySet,
    Subquery,
    prefetch_related_objects,
)

from hark.common.errors import Conflict
from hark.common.limits import MAX_COUNTED
from hark.common.text.mentions import name_terms
from hark.server.accounts.actor import Actor, Right, roles_with
from hark.server.core import clock
from hark.server.core.fast import iterate
from hark.server.projects.access import access_to
from hark.server.projects.models import Project, State
from hark.server.records.checking.trials import attach_trials
from hark.server.records.kinds import CONSTRAINTS, PLAN_LISTS
from hark.server.records.models import (
    QUEUE_ORDER,
    Original,
    Record,
    Revision,
    Snooze,
    Urgency,
    has_merged_evidence,
    prefetch_citations,
)
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.reading.queries import NEEDS_A_PERSON, capped_count
from hark.server.records.reading.refs import parse_ref
from hark.server.records.reading.remarks import attach_remarks
from hark.server.records.review.conflicts import recheck
from hark.server.records.review.staleness import stale_rules

SNOOZE = timedelta(days=1)
RECHECKED_AT_ONCE = 8
MAX_RULES_BESIDE = 400  # on one page


def reviewed_by(actor: Actor) -> QuerySet[Project]:
    """Return the projects in which the person decides, their memory among them."""
    memberships = actor.user.memberships.filter(role__in=roles_with(Right.REVIEW))
    may_decide = Q(workspace__in=memberships.values("workspace")) | Q(person=actor.user)
    return Project.objects.filter(may_decide, state=State.ACTIVE)


def waiting(
    actor: Actor, projects: Sequence[Project], *, snoozed: bool = False
) -> QuerySet[Revision]:
    """Return the queue: repeats, conflicts, rules, the rest, curation; each oldest first."""
    snoozes = Snooze.objects.filter(user=actor.user, until__gt=clock.now())
    is_snoozed = Q(pk__in=snoozes.values("revision"))
    active = [project for project in projects if not project.is_archived]
    pending = Revision.objects.filter(NEEDS_A_PERSON, project__in=active)
    return pending.filter(is_snoozed if snoozed else ~is_snoozed).order_by(*QUEUE_ORDER)


def sent_back(projects: Sequence[Project]) -> QuerySet[Revision]:
    """Return the proposals on which a reviewer asked for changes, oldest first."""
    pending = Revision.objects.pending().filter(project__in=projects)
    return pending.filter(urgency=Urgency.WITH_AUTHOR).order_by("created_at")


def count_snoozed(actor: Actor, projects: Sequence[Project]) -> int:
    snoozes = Snooze.objects.filter(user=actor.user, until__gt=clock.now())
    rows = snoozes.values_list("revision__project", "revision__state")
    ids = {project.pk for project in projects}
    return sum(project in ids and state == Acceptance.PROPOSED for project, state in rows)


def count_waiting(actor: Actor, projects: Sequence[Project]) -> int:
    return capped_count(waiting(actor, projects)) + capped_count(stale_rules(*projects))


def count_by_project(actor: Actor, projects: Sequence[Project]) -> dict[UUID, int]:
    """Count each project's stale rules, and its proposals up to `MAX_COUNTED`."""
    pending = waiting(actor, projects).order_by()
    hundredth = pending.filter(project=OuterRef("pk")).values("pk")[MAX_COUNTED - 1 : MAX_COUNTED]
    rows = Project.objects.filter(pk__in=[project.pk for project in projects])
    counts = {pk: MAX_COUNTED for pk, found in rows.values_list("pk", Subquery(hundredth)) if found}
    short = waiting(actor, [project for project in projects if project.pk not in counts])
    counts |= dict(short.order_by().values_list("project").annotate(Count("pk")))
    stale = stale_rules(*projects).order_by().values_list("project").annotate(Count("pk"))
    return Counter(counts) + Counter(dict(stale))


def by_session(revisions: Sequence[Revision]) -> list[list[Revision]]:
    """Group revisions by where they came from. A group stands where its first item did."""
    groups: dict[object, list[Revision]] = {}
    for revision in revisions:
        source = revision.session_id or (revision.project_id, revision.author_id, revision.client)
        groups.setdefault(source, []).append(revision)
    return list(groups.values())


def snooze(actor: Actor, record: Record, *, revision: int, wake: bool = False) -> None:
    access_to(actor, record.project).require(Right.REVIEW)
    if record.pending is None or record.pending.number != revision:
        raise Conflict(f"Revision {revision} of {record.ref} no longer awaits review.")
    until = clock.now() + (timedelta(0) if wake else SNOOZE)
    record.pending.snoozes.update_or_create(user=actor.user, defaults={"until": until})


def read_pending(ids: Sequence[UUID]) -> list[Revision]:
    """Return the revisions in the order of `ids`, with the rows that their cards show."""
    rows = Revision.objects.filter(pk__in=ids).select_related("author", "record__project")
    by_id = {revision.pk: revision for revision in iterate(rows)}
    revisions = [by_id[pk] for pk in ids if pk in by_id]
    for revision in revisions:  # most are their record's only text, which need not be read again
        record = revision.record
        if record.revision_id == revision.pk:
            record.revision = revision
        if record.pending_id == revision.pk:
            record.pending = revision
    prefetch_related_objects(
        revisions,
        "record__revision",
        "record__tied_to",
        "supersedes__revision",
        "supersedes__project",
        Prefetch("original", Original.objects.defer("text")),
    )
    with_evidence = [revision for revision in revisions if revision.evidence]
    prefetch_related_objects(with_evidence, prefetch_citations("citations"))
    return revisions


def as_cards(revisions: list[Revision]) -> list[Revision]:
    """Give each revision all that is shown beside it."""
    attach_conflicts(revisions)
    attach_trials(revisions)
    _attach_steps(revisions)
    attach_remarks(revisions)
    return revisions


def attach_conflicts(revisions: list[Revision]) -> list[Revision]:
    """Give each revision the rules still in force that it may conflict with, or relates to."""
    rules = _rules_in_force({key for revision in revisions for key in _rule_keys(revision)})
    for revision in revisions:
        beside = [rules[key] for key in _rule_keys(revision) if key in rules]
        revision.conflicts = [rule for rule in beside if rule.ref in revision.likely_conflicts]
        revision.related = [rule for rule in beside if rule not in revision.conflicts]
        words = set(name_terms(revision.title))
        alike = [
            rule for rule in revision.related if words.intersection(name_terms(rule.revision.title))
        ]
        revision.replaceable = [
            rule for rule in [*revision.conflicts, *alike] if rule.project_id == revision.project_id
        ]
    return revisions


def _rule_keys(revision: Revision) -> Iterator[tuple[UUID, str]]:
    """Yield the project and the ref of each rule that the revision may conflict with."""
    for ref in revision.may_conflict_with:
        shared = reach_of(revision.record.project).shared if ref.startswith("WS-") else None
        yield shared.pk if shared else revision.project_id, ref


def _rules_in_force(keys: set[tuple[UUID, str]]) -> dict[tuple[UUID, str], Record]:
    if not keys:
        return {}
    numbers = defaultdict(list)
    for project, name in sorted(keys)[:MAX_RULES_BESIDE]:
        if ref := parse_ref(name):
            numbers[project, ref.kind].append(ref.number)
    named = Q(pk__in=[])
    for project, kind in numbers:
        named |= Q(project=project, kind=kind, number__in=numbers[project, kind])
    rules = Record.objects.in_force().filter(named).select_related("revision", "project")
    return {(rule.project_id, rule.ref): rule for rule in iterate(rules)}


def _attach_steps(revisions: list[Revision]) -> None:
    """Give each proposed feature the steps that its verdict would also decide."""
    features = {
        (revision.project_id, revision.record.number): revision
        for revision in revisions
        if revision.record.kind == "feature" and revision.state == Acceptance.PROPOSED
    }
    if not features:
        return
    projects = {project for project, _ in features}
    for step in Revision.objects.steps_with_features().filter(project__in=projects):
        if feature := features.get((step.project_id, step.record.feature or 0)):
            feature.steps = [*feature.steps, step]


@contextmanager
def keeping_cards_true(actor: Actor, record: Record) -> Iterator[None]:
    """Recheck the next cards after an acceptance, and this card after a refusal.

    A job rechecks all of the queue, but those cards are shown before it has run.
    """
    try:
        yield
    except Conflict:
        recheck(record.project, filter(None, [record.pending]))
        raise
    if record.kind in CONSTRAINTS:
        following = waiting(actor, [record.project]).filter(finishes=False)
        with suppress(OperationalError):  # the verdict stands, and the job will do this
            recheck(record.project, following.select_related("record")[:RECHECKED_AT_ONCE])


def read_card(revision: Revision) -> Revision:
    """Return the revision as it is now, with all that is shown beside it."""
    return as_cards(read_pending([revision.pk]))[0]


def reported_done(actor: Actor, projects: Sequence[Project]) -> QuerySet[Revision]:
    """Return the reports that an item is done. They are found from the plan, which is short."""
    items = Record.objects.filter(project__in=projects, kind__in=PLAN_LISTS, pending__finishes=True)
    return waiting(actor, projects).filter(pk__in=list(items.values_list("pending", flat=True)))


def confirmable(actor: Actor, projects: Sequence[Project]) -> QuerySet[Revision]:
    """Return the reports that an item is done which cite work on the default branch."""
    is_merged = has_merged_evidence(revision=OuterRef("pk"))
    return reported_done(actor, projects).filter(is_merged)
