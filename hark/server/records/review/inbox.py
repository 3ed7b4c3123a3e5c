"""What awaits one person across their projects, and what they have snoozed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import UUID

from django.db import OperationalError
from django.db.models import OuterRef, Prefetch, Q, QuerySet, prefetch_related_objects

from hark.common.errors import Conflict
from hark.common.text.mentions import name_terms
from hark.server.accounts.actor import Actor, Right, roles_with
from hark.server.core import clock
from hark.server.core.fast import iterate
from hark.server.projects.access import access_to
from hark.server.projects.models import Project, State
from hark.server.records.checking.trials import with_trials
from hark.server.records.kinds import CONSTRAINTS
from hark.server.records.models import (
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
from hark.server.records.reading.remarks import with_remarks
from hark.server.records.review.conflicts import recheck
from hark.server.records.review.staleness import stale_rules

SNOOZE = timedelta(days=1)
RECHECKED_AT_ONCE = 8


def reviewed_by(actor: Actor) -> QuerySet[Project]:
    """The projects in which the person decides, their memory among them."""
    memberships = actor.user.memberships.filter(role__in=roles_with(Right.REVIEW))
    own = Q(workspace__in=memberships.values("workspace")) | Q(person=actor.user)
    return Project.objects.filter(own, state=State.ACTIVE)


def waiting(
    actor: Actor, projects: Sequence[Project], *, snoozed: bool = False
) -> QuerySet[Revision]:
    """Conflicts first, then rules, then the rest, then curation; within each, the oldest."""
    snoozes = Snooze.objects.filter(user=actor.user, until__gt=clock.now())
    is_snoozed = Q(pk__in=snoozes.values("revision"))
    pending = Revision.objects.filter(NEEDS_A_PERSON, project__in=_open(projects))
    return pending.filter(is_snoozed if snoozed else ~is_snoozed).order_by("urgency", "created_at")


def sent_back(projects: Sequence[Project]) -> QuerySet[Revision]:
    """What waits on its author, since a reviewer asked for changes. The oldest comes first."""
    pending = Revision.objects.filter(project__in=projects, state=Acceptance.PROPOSED)
    return pending.filter(urgency=Urgency.WITH_AUTHOR).order_by("created_at")


def count_snoozed(actor: Actor, projects: Sequence[Project]) -> int:
    snoozes = Snooze.objects.filter(user=actor.user, until__gt=clock.now())
    rows = snoozes.values_list("revision__project", "revision__state")
    ids = {project.pk for project in projects}
    return sum(project in ids and state == Acceptance.PROPOSED for project, state in rows)


def count_waiting(actor: Actor, projects: Sequence[Project]) -> int:
    return capped_count(waiting(actor, projects)) + capped_count(stale_rules(*projects))


def _open(projects: Sequence[Project]) -> list[Project]:
    """An archived project takes no verdict, so nothing in it awaits one."""
    return [project for project in projects if not project.is_archived]


def by_session(revisions: Sequence[Revision]) -> list[list[Revision]]:
    """Group them by where they came from. A group stands where its most urgent item did."""
    groups: dict[object, list[Revision]] = {}
    for each in revisions:
        source = each.session_id or (each.project_id, each.author_id, each.client)
        groups.setdefault(source, []).append(each)
    return list(groups.values())


def snooze(actor: Actor, record: Record, *, revision: int, wake: bool = False) -> None:
    access_to(actor, record.project).require(Right.REVIEW)
    if record.pending is None or record.pending.number != revision:
        raise Conflict(f"Revision {revision} of {record.ref} no longer awaits review.")
    until = clock.now() + (timedelta(0) if wake else SNOOZE)
    record.pending.snoozes.update_or_create(user=actor.user, defaults={"until": until})


def read_pending(ids: Sequence[UUID]) -> list[Revision]:
    """In this order, with all that their cards show. Most are their record's only text."""
    rows = Revision.objects.filter(pk__in=ids).select_related("author", "record__project")
    read = {each.pk: each for each in iterate(rows)} if ids else {}
    for each in read.values():
        for name in ("revision", "pending"):
            if getattr(each.record, f"{name}_id") == each.pk:
                setattr(each.record, name, each)
    revisions = [read[pk] for pk in ids if pk in read]
    prefetch_related_objects(
        revisions,
        "record__revision",
        "record__tied_to",
        "supersedes__revision",
        "supersedes__project",
        Prefetch("original", Original.objects.defer("text")),
    )
    prefetch_related_objects(
        [each for each in revisions if each.evidence], prefetch_citations("citations")
    )
    return revisions


def as_cards(revisions: list[Revision]) -> list[Revision]:
    """Give each revision all that is shown beside it."""
    return with_remarks(with_steps(with_trials(with_conflicts(revisions))))


def with_conflicts(revisions: list[Revision]) -> list[Revision]:
    """Give each revision the rules still in force that it may conflict with, or relates to."""

    def home(revision: Revision, ref: str) -> UUID:
        projects = reach_of(revision.record.project).projects if ref.startswith("WS-") else []
        return projects[-1].pk if projects else revision.project_id

    named = {(home(each, ref), ref) for each in revisions for ref in each.may_conflict_with}
    numbers = defaultdict(list)
    for project, text in sorted(named)[:400]:
        if ref := parse_ref(text):
            numbers[project, ref.kind].append(ref.number)
    matches = [Q(project=at, kind=kind, number__in=some) for (at, kind), some in numbers.items()]
    in_force = Record.objects.in_force().filter(Q(*matches, _connector=Q.OR))
    found = iterate(in_force.select_related("revision", "project")) if matches else []
    rules = {(rule.project_id, rule.ref): rule for rule in found}
    for each in revisions:
        keys = [(home(each, ref), ref) for ref in each.may_conflict_with]
        holding = [rules[key] for key in keys if key in rules]
        each.conflicts = [rule for rule in holding if rule.ref in each.likely_conflicts]
        each.related = [rule for rule in holding if rule not in each.conflicts]
        words = set(name_terms(each.title) if each.related else ())
        alike = [
            rule for rule in each.related if words.intersection(name_terms(rule.revision.title))
        ]
        each.replaceable = [r for r in [*each.conflicts, *alike] if r.project_id == each.project_id]
    return revisions


def with_steps(revisions: list[Revision]) -> list[Revision]:
    """Give each proposed feature the steps that its verdict would also decide."""
    features = {
        (each.project_id, each.record.number): each
        for each in revisions
        if each.record.kind == "feature" and each.state == Acceptance.PROPOSED
    }
    steps = Revision.objects.filter(
        project__in={project for project, _ in features},
        state=Acceptance.PROPOSED,
        urgency=Urgency.WITH_FEATURE,
    )
    for step in steps.select_related("record").order_by("record__number"):
        if feature := features.get((step.project_id, step.record.feature or 0)):
            feature.steps = [*feature.steps, step]
    return revisions


@contextmanager
def keeping_cards_true(actor: Actor, record: Record) -> Iterator[None]:
    """After an acceptance, the next cards show the new rule. After a refusal, this one does.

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
    """The revision as it is now, with all that is shown beside it."""
    return as_cards(read_pending([revision.pk]))[0]


def confirmable(actor: Actor, projects: Sequence[Project]) -> QuerySet[Revision]:
    """The reports that an item is done which cite work on the default branch."""
    is_merged = has_merged_evidence(revision=OuterRef("pk"))
    return waiting(actor, projects).filter(is_merged, finishes=True)
