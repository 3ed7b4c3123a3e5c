import uuid

from django.db import models
from django.db.models import Q

from hark import clock
from hark.accounts.models import User
from hark.projects.models import Project
from hark.records.models import Record


class Ending(models.TextChoices):
    HANDED_OFF = "handed_off", "Handed off"
    CLOSED = "closed", "Closed"
    STOPPED = "stopped", "Stopped"  # the agent fell silent, and may yet come back


class Session(models.Model):
    """One agent's stretch of work on one project. Its id names it, and grants nothing."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    client = models.CharField(max_length=100)
    can_write = models.BooleanField()
    conversation = models.CharField(max_length=64, blank=True)  # a digest of the client's own id
    branch = models.TextField(blank=True)
    started_at = models.DateTimeField(default=clock.now)
    last_seen_at = models.DateTimeField(default=clock.now)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    closing_note = models.TextField(blank=True)
    handoff = models.ForeignKey(Record, models.SET_NULL, null=True, related_name="+")

    class Meta:
        indexes = [
            models.Index(fields=["project", "started_at"], name="session_by_start"),
            models.Index(fields=["user", "conversation"], name="session_by_conversation"),
            models.Index(fields=["user", "client"], condition=Q(ending=""), name="session_open"),
        ]

    @property
    def is_open(self) -> bool:
        return not self.ending


class Receipt(models.Model):
    """What one call told a session. The task or query is a prompt, and is not kept."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="receipts")
    call = models.CharField(max_length=30)
    at = models.DateTimeField(default=clock.now)
    revisions = models.JSONField()  # ids, in the order served
    commits = models.JSONField(default=list)  # hashes

    class Meta:
        ordering = ["id"]
