"""What people did to an author's proposals, for that author to hear of."""

from typing import TypeAlias

from django.db import models
from django.db.models import F, Q

from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.records.models.record import Applicability
from hark.server.records.models.revision import Revision, VerdictKind


class Verdict(models.Model):
    """One verdict, for its author to hear of. It is not ledgered; undo and erasure delete it."""

    Kind: TypeAlias = VerdictKind

    project = models.ForeignKey(Project, models.CASCADE, related_name="verdicts", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    service = models.CharField(max_length=100, blank=True)
    # The author's revision or, after an edit or an answer, the reviewer's
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    position = models.PositiveBigIntegerField()
    at = models.DateTimeField(default=clock.now)
    kind = models.CharField(max_length=20, choices=Kind)
    by = models.CharField(max_length=300)
    is_own = models.BooleanField(default=False)  # its author was also its reviewer
    comment = models.TextField(blank=True)
    client = models.CharField(max_length=100, blank=True)  # the one that proposed

    class Meta:
        indexes = [models.Index(fields=["user", "project", "position"], name="verdict_by_author")]

    @property
    def awaits_a_revision(self) -> bool:
        return self.kind == Verdict.Kind.CHANGES_REQUESTED


# Matches the verdicts that no later change to their record has made untrue.
STILL_HOLDS = (
    Q(kind=Verdict.Kind.CHANGES_REQUESTED, revision=F("revision__record__pending"))
    | Q(kind=Verdict.Kind.REJECTED, revision__number__gte=F("revision__record__revision__number"))
    | Q(
        kind=Verdict.Kind.EDITED,
        revision=F("revision__record__revision"),
        revision__record__applicability=Applicability.CURRENT,
    )
    | Q(kind=Verdict.Kind.ANSWERED, revision__record__done=True)
)
