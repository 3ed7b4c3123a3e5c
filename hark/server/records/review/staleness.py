"""Find rules that are past review, or whose files are gone. They stay in force."""

from dataclasses import replace
from datetime import date

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from hark.common.errors import Conflict, Invalid
from hark.server.accounts.actor import Actor, Right
from hark.server.core import clock
from hark.server.projects.access import access_to
from hark.server.projects.models import Project
from hark.server.records.kinds import RULES
from hark.server.records.models import Applicability, Record, Revision, StaleRule
from hark.server.records.reach import repositories_of
from hark.server.records.review.verdicts import write_as_shown
from hark.server.records.writing.request import WriteRequest
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.shown import Shown
from hark.server.repos.actions import linked_repositories
from hark.server.repos.activity import commits_touching
from hark.server.repos.models import Commit
from hark.server.repos.tree import Branch


def stale_rules(*projects: Project) -> QuerySet[StaleRule]:
    """Return the rules found stale, less those since revised or taken out of force."""
    return StaleRule.objects.filter(
        project__in=[project for project in projects if not project.is_archived],
        record__revision=F("revision"),
        record__applicability=Applicability.CURRENT,
    )


def find_stale_rules(project: Project) -> None:
    """Replace the project's stored stale rules. This may raise `GitError`."""
    branches = {repository.pk: Branch(repository) for repository in linked_repositories(project)}
    today = clock.now().date()
    rules = project.records.whole().in_force().filter(kind__in=RULES)
    stale = []
    for rule in rules.filter(Q(revision__review_by__lt=today) | ~Q(revision__scope_paths=[])):
        revision = rule.revision
        in_scope = repositories_of(project, revision.content)
        if revision.review_by and revision.review_by < today:
            reason = f"Its review date, {revision.review_by}, has passed."
        elif _has_lost_its_files(revision, [branches[pk] for pk in in_scope if pk in branches]):
            reason = "Its paths match no file any more."
        else:
            continue
        stale.append(StaleRule(project=project, record=rule, revision=revision, reason=reason))
    with transaction.atomic():
        StaleRule.objects.filter(project=project).delete()
        StaleRule.objects.bulk_create(stale, ignore_conflicts=True)


def reaffirm(actor: Actor, record: Record, shown: Shown, *, review_by: date | None) -> WriteResult:
    """Say that a rule still holds. A review date that has passed is replaced, or dropped."""
    access_to(actor, record.project).require(Right.REVIEW)
    today = timezone.localdate(clock.now())
    content = record.revision.content
    if not (record.spec.is_rule and record.is_in_force):
        raise Invalid("Only a rule in force can be reaffirmed.")
    if record.pending and not record.pending_is_stale:  # which a new revision would make it
        raise Conflict(
            f"A change to {record.ref} is pending, and could not be accepted after this. "
            "Accept or reject it first."
        )
    if review_by and review_by < today:
        raise Invalid("The next review date must not be in the past.")
    upcoming = content.review_by if content.review_by and content.review_by >= today else None
    request = WriteRequest(
        kind=record.spec,
        content=replace(content, review_by=review_by or upcoming),
        revises=record,
        base_revision=shown.revision,
        change_note="Reaffirmed.",
        reaffirms=True,
    )
    return write_as_shown(actor, record, request, replace(shown, was_in_force=True))


def commits_since_accepted(record: Record, *, limit: int) -> list[Commit]:
    accepted = record.revisions.filter(state="accepted").order_by("number").first()
    patterns = record.revision.scope_paths
    if not (record.spec.is_rule and patterns and accepted and accepted.decided_at):
        return []
    repositories = repositories_of(record.project, record.revision.content)
    return commits_touching(repositories, patterns, since=accepted.decided_at)[:limit]


def _has_lost_its_files(revision: Revision, branches: list[Branch]) -> bool:
    """Whether its files are gone. Paths that never matched are for code yet to be written."""
    if any(branch.has_a_file_in(revision.scope_paths) for branch in branches):
        return False
    removals = (branch.last_removal_in(revision.scope_paths) for branch in branches)
    removed_at = max(filter(None, removals), default=None)
    if removed_at is None:
        return False
    return not (revision.reaffirms and removed_at <= revision.created_at)
