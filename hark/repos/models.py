from django.db import models

from hark.ledger.models import digest
from hark.projects.models import Project


class Repository(models.Model):
    """A project's link to its git repository. Unlinking empties `location` and keeps the rows."""

    project = models.OneToOneField(
        Project, models.CASCADE, primary_key=True, related_name="repository"
    )
    location = models.CharField(max_length=1000, blank=True)
    export = models.BooleanField(default=False)

    default_branch = models.TextField(blank=True)
    refs = models.JSONField(null=True)  # ref name to commit, as of the last complete sync
    synced_at = models.DateTimeField(null=True)
    sync_error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["location"], condition=~models.Q(location=""), name="one_project_a_location"
            )
        ]

    @property
    def ledger_key(self) -> str:
        return "repository"

    def ledger_state(self) -> dict[str, object]:
        return {"location": digest([self.project_id, self.location]), "export": self.export}


class Commit(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="commits")
    sha = models.CharField(max_length=64)
    subject = models.CharField(max_length=300)
    author = models.CharField(max_length=100)
    committed_at = models.DateTimeField()
    paths = models.JSONField(default=list)
    is_work = models.BooleanField()  # false if it touches only the files that Hark exports
    merged = models.BooleanField(default=False)  # on the default branch
    removed = models.BooleanField(default=False)  # no branch or tag reaches it any more

    class Meta:
        ordering = ["-committed_at", "-id"]
        constraints = [models.UniqueConstraint(fields=["repository", "sha"], name="one_row_a_sha")]
        indexes = [models.Index(fields=["repository", "committed_at"], name="commit_by_date")]

    @property
    def short_sha(self) -> str:
        return self.sha[:8]

    @property
    def tag_names(self) -> list[str]:
        return sorted(tag.name for tag in self.tags.all())


class BranchCommit(models.Model):
    """An unmerged commit and a branch that holds it."""

    commit = models.ForeignKey(Commit, models.CASCADE, related_name="branches")
    branch = models.TextField(db_index=True)


class Tag(models.Model):
    commit = models.ForeignKey(Commit, models.CASCADE, related_name="tags")
    name = models.TextField(db_index=True)
