from pathlib import Path

from django.conf import settings
from django.db import models

from hark.server.accounts.models import User
from hark.server.projects.models import Project


class Restore(models.Model):
    """A restore in progress, and how far it has read. The row goes when the project is whole."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    owner = models.ForeignKey(User, models.PROTECT, related_name="restores")
    step = models.PositiveSmallIntegerField(default=0)
    offset = models.PositiveBigIntegerField(default=0)

    class Meta:
        db_table = "imports_restore"  # as released

    @property
    def path(self) -> Path:
        return Path(settings.HARK_DATA_DIR, "restores", f"{self.pk}.jsonl")
