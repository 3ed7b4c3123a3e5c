"""What may reach an agent or a repository. Every such read is filtered by `IN_FORCE`."""

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from hark.server.projects.models import Project
from hark.server.projects.trust import TrustLevel
from hark.server.records.kinds import UNREVIEWED_KINDS
from hark.server.records.models import Applicability, Citation, Record
from hark.server.records.policy import APPROVED, Acceptance


def merged_citations() -> QuerySet[Citation]:
    return Citation.objects.filter(Q(commit__merged=True) | Q(publication__merged=True))


IN_FORCE = Q(
    # Unmerged work is true of one branch only; that branch's brief gets it as a commit.
    ~Q(acceptance=Acceptance.OBSERVED)
    | Exists(merged_citations().filter(revision=OuterRef("revision"))),
    acceptance__in=APPROVED,
    applicability=Applicability.CURRENT,
)
# The same, of a `Change`. Merges are the repository's history, so they count as they are today.
LEFT_IN_FORCE = Q(
    ~Q(acceptance=Acceptance.OBSERVED)
    | Exists(
        merged_citations().filter(
            revision__record=OuterRef("record"), revision__number=OuterRef("shown")
        )
    ),
    acceptance__in=APPROVED,
    applicability=Applicability.CURRENT,
)
# The one exception, for briefs alone: reports that the next agent needs before review
UNREVIEWED = Q(
    kind__in=UNREVIEWED_KINDS, acceptance=Acceptance.PROPOSED, applicability=Applicability.CURRENT
)


def shows_unreviewed(project: Project) -> bool:
    return project.trust_level != TrustLevel.STRICT


def whole(records: QuerySet[Record]) -> QuerySet[Record]:
    """With the rows that a record's JSON draws on, but for an observed one's citations."""
    return records.select_related(
        "revision__author", "revision__decided_by", "pending__author", "superseded_by"
    )


def citations(lookup: str = "revision__citations") -> "Prefetch[str]":
    return Prefetch(lookup, Citation.objects.select_related("commit", "publication"))


def everything(project: Project) -> QuerySet[Record]:
    """Proposals and history too: for pages, and for reads that ask for them by id or status."""
    return whole(project.records.all()).prefetch_related(citations())


def in_force(project: Project) -> QuerySet[Record]:
    return everything(project).filter(IN_FORCE)
