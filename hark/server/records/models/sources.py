"""Where a revision comes from, and what it cites."""

from django.db import models

from hark.common.digests import digest
from hark.server.records.models.revision import Revision
from hark.server.repos.activity import FoundEvidence
from hark.server.repos.models import Commit, Observation, Publication


class Original(models.Model):
    """The document that a revision was imported from, whole."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True)
    form = models.CharField(max_length=15)
    text = models.TextField()
    fingerprint = models.CharField(max_length=64, db_index=True)  # outlives an erasure

    @property
    def ledger_key(self) -> str:
        return f"original of {self.revision.ledger_key}"

    def ledger_state(self) -> dict[str, object]:
        return {"text": digest([self.revision.salt, self.form, self.text])}


class Citation(models.Model):
    """One piece of a revision's evidence, and what Hark found for it."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="citations")
    index = models.PositiveSmallIntegerField()  # into the revision's evidence
    commit = models.ForeignKey(Commit, models.PROTECT, null=True, related_name="+")
    publication = models.ForeignKey(Publication, models.PROTECT, null=True, related_name="+")
    tag = models.TextField(blank=True)
    # The source's own flag as last exported; a difference tells a sync to export again.
    merged = models.BooleanField(default=False)
    merged_at = models.DateTimeField(null=True)  # when a sync saw that, if it was cited unmerged

    class Meta:
        ordering = ["index"]
        indexes = [
            models.Index(
                fields=["merged_at"],
                condition=models.Q(merged_at__isnull=False),
                name="citation_by_merge",
            )
        ]

    @property
    def source(self) -> Observation | None:
        return self.commit or self.publication

    def point_to(self, found: FoundEvidence) -> None:
        source, self.tag = found
        self.commit = source if isinstance(source, Commit) else None
        self.publication = source if isinstance(source, Publication) else None
        self.merged = source.merged

    @property
    def was_rewritten(self) -> bool:
        """Whether a squash or a rebase has made another commit of the one that was cited."""
        cited = self.cited.lower()
        return bool(self.commit and not self.tag and self.commit.sha[:7] not in cited)

    @property
    def cited(self) -> str:
        return str(self.revision.evidence[self.index])
