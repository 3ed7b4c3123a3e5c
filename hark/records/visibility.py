"""What may reach an agent or a repository. Every such read starts from `in_force`."""

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from hark.projects.models import Project
from hark.projects.trust import TrustLevel
from hark.records.models import Applicability, Citation, Record
from hark.records.policy import APPROVED, Acceptance


def everything(project: Project) -> QuerySet[Record]:
    """Proposals and history too: for pages, and for reads that ask for them by id or status."""
    return project.records.select_related(
        "revision__author", "revision__decided_by", "pending__author", "superseded_by"
    ).prefetch_related(
        Prefetch("revision__citations", Citation.objects.select_related("commit", "publication"))
    )


def merged_citations() -> QuerySet[Citation]:
    return Citation.objects.filter(Q(commit__merged=True) | Q(publication__merged=True))


def in_force(project: Project) -> QuerySet[Record]:
    merged = merged_citations().filter(revision=OuterRef("revision"))
    return everything(project).filter(
        # Unmerged work is true of one branch only; that branch's brief gets it as a commit.
        ~Q(acceptance=Acceptance.OBSERVED) | Exists(merged),
        acceptance__in=APPROVED,
        applicability=Applicability.CURRENT,
    )


def shows_unreviewed(project: Project) -> bool:
    return project.trust_level != TrustLevel.STRICT


def unreviewed(project: Project) -> QuerySet[Record]:
    """The one exception, for briefs alone: reports that the next agent needs before review."""
    if not shows_unreviewed(project):
        return Record.objects.none()
    return everything(project).filter(
        kind__in=["handoff", "next_up", "attempt"],
        acceptance=Acceptance.PROPOSED,
        applicability=Applicability.CURRENT,
    )
