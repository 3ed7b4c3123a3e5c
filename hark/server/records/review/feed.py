"""The feed: records that need no review, which a person may still accept or take back."""

from django.db.models import Q

from hark.server.projects.models import Project
from hark.server.records.models import Applicability, RecordQuerySet
from hark.server.records.policy import Acceptance

FEED = {
    "handoffs": Q(kind="handoff") & ~Q(acceptance=Acceptance.REJECTED),
    "auto-approved": Q(acceptance=Acceptance.AUTO_APPROVED),
    "observed": Q(acceptance=Acceptance.OBSERVED),
}


def list_feed(project: Project, only: str = "") -> RecordQuerySet:
    match = FEED.get(only) or Q(*FEED.values(), _connector=Q.OR)
    current = project.records.whole().filter(applicability=Applicability.CURRENT)
    return current.filter(match).order_by("-created_position")
