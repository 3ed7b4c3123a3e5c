from django.db import models

from hark.server.projects.models import Project


class ExportedFile(models.Model):
    """One exported file: how its last export went, and the event that its text dates from."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exported_files")
    repo = models.CharField(max_length=40, blank=True)  # its repository's key
    name = models.CharField(max_length=100)
    checksum = models.CharField(max_length=64, blank=True)
    position = models.PositiveBigIntegerField(default=0)
    exported_at = models.DateTimeField(null=True)
    exported_position = models.PositiveBigIntegerField(default=0)  # the ledger's head then
    problem = models.TextField(blank=True)
    # Digests of stamps: of the last export, and of what the file should say now
    written = models.CharField(max_length=64, blank=True)
    wanted = models.CharField(max_length=64, blank=True)
    waits_because = models.TextField(blank=True)  # why a linked folder does not have that yet
    is_asked_for = models.BooleanField(default=False)  # by a person, so it waits no longer
    # Checksums: of someone else's text that holds the export, and of one that an owner gave up
    foreign = models.CharField(max_length=64, blank=True)
    may_replace = models.CharField(max_length=64, blank=True)
    # The checksum of someone else's text that was imported, and the id of that batch
    imported = models.CharField(max_length=64, blank=True)
    imported_in = models.UUIDField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["project", "repo", "name"], name="one_row_a_file_each")
        ]

    @property
    def is_waiting(self) -> bool:
        return bool(self.waits_because) and not (self.problem or self.is_asked_for)
