"""Notice rules that time or the code has left behind. They stay in force until a person acts."""

from dataclasses import replace
from datetime import date

from django.db import transaction
from django.db.models import F, Q, QuerySet

from hark.accounts.actor import Actor, Right
from hark.base.errors import Invalid
from hark.lib import clock
from hark.projects.access import require
from hark.projects.models import Project
from hark.records import visibility
from hark.records.kinds import RULES
from hark.records.models import Applicability, Doubt, Record, Revision
from hark.records.writing.request import Proposal
from hark.records.writing.result import Written
from hark.records.writing.writer import propose
from hark.repos.activity import commits_touching
from hark.repos.models import Commit
from hark.repos.tree import Branch

REAFFIRMED = "Reaffirmed."


def doubts(*projects: Project) -> QuerySet[Doubt]:
    """Any new revision answers a doubt, and so does leaving force."""
    return Doubt.objects.filter(
        project__in=projects,
        record__revision=F("revision"),
        record__applicability=Applicability.CURRENT,
    )


def find_doubts(project: Project, branch: Branch | None) -> None:
    """`branch` is None where no repository is linked."""
    today = clock.now().date()
    rules = visibility.in_force(project).filter(kind__in=RULES)
    found = []
    for rule in rules.filter(Q(revision__review_by__lt=today) | ~Q(revision__scope_paths=[])):
        revision = rule.revision
        if revision.review_by and revision.review_by < today:
            reason = f"Its review date, {revision.review_by}, has passed."
        elif branch and _has_lost_its_files(revision, branch):
            reason = "Its paths match no file any more."
        else:
            continue
        found.append(Doubt(project=project, record=rule, revision=revision, reason=reason))
    with transaction.atomic():
        Doubt.objects.filter(project=project).delete()
        Doubt.objects.bulk_create(found, ignore_conflicts=True)


def reaffirm(actor: Actor, record: Record, *, revision: int, review_by: date | None) -> Written:
    """Say that a rule still holds. A review date that has passed is replaced, or dropped."""
    require(actor, Right.REVIEW, record.project)
    today, content = clock.now().date(), record.revision.content
    if not (record.spec.is_rule and record.is_in_force):
        raise Invalid("Only a rule in force can be reaffirmed.")
    if review_by and review_by < today:
        raise Invalid("The next review date must not be in the past.")
    upcoming = content.review_by if content.review_by and content.review_by >= today else None
    proposal = Proposal(
        kind=record.spec,
        content=replace(content, review_by=review_by or upcoming),
        revises=record,
        base_revision=revision,
        change_note=REAFFIRMED,
    )
    return propose(actor, record.project, proposal)


def commits_since_accepted(record: Record, *, limit: int) -> list[Commit]:
    accepted = record.revisions.filter(state="accepted").order_by("number").first()
    patterns = record.revision.scope_paths
    if not (record.spec.is_rule and patterns and accepted and accepted.decided_at):
        return []
    return commits_touching(record.project, patterns, since=accepted.decided_at)[:limit]


def _has_lost_its_files(revision: Revision, branch: Branch) -> bool:
    """Paths that never matched are about code that is yet to be written."""
    if branch.has_a_file_in(revision.scope_paths):
        return False
    last_touched = branch.last_touched(revision.scope_paths)
    if last_touched is None:
        return False
    return not (revision.change_note == REAFFIRMED and last_touched <= revision.created_at)
