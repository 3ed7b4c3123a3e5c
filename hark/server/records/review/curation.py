"""Revisions that change only how a rule is told and found, which are reviewed together."""

from collections.abc import Sequence

from django.db.models import F, QuerySet

from hark.common.errors import Invalid
from hark.server.accounts.actor import Actor
from hark.server.projects.models import Project
from hark.server.records.brief_groups import RULE
from hark.server.records.models import Record, Revision, Urgency
from hark.server.records.reading.queries import capped_count
from hark.server.records.review import verdicts
from hark.server.records.writing.shown import Shown

MAX_RULES_SEARCHED = 1000


def waiting(projects: Sequence[Project]) -> QuerySet[Revision]:
    """Return the pending curations. One whose rule has since changed stays in the inbox."""
    return Revision.objects.pending().filter(
        project__in=[project for project in projects if not project.is_archived],
        urgency=Urgency.CURATION,
        base=F("record__revision"),
    )


def accept(actor: Actor, record: Record, *, revision: int) -> None:
    _check_is_curation(record, revision)
    verdicts.accept(actor, record, Shown(revision))


def reject(actor: Actor, record: Record, *, revision: int) -> None:
    _check_is_curation(record, revision)
    verdicts.reject(actor, record, Shown(revision), reason="")


def _check_is_curation(record: Record, number: int) -> None:
    revision = record.revisions.filter(number=number).first()
    if revision and not revision.is_curation:
        raise Invalid(f"{record.ref} changes more than its directive, so it is reviewed alone.")


def count_lacking(project: Project) -> int:
    """Count the rules with a longer text and no written directive, up to `MAX_COUNTED`."""
    rules = project.records.filter(brief_group=RULE).order_by("-occurred_at").values("pk")
    newest = Record.objects.filter(pk__in=rules[:MAX_RULES_SEARCHED])
    return capped_count(newest.needing_curation().exclude(revision__body=""))
