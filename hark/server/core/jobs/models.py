from django.db import models

from hark.server.core import clock


class Job(models.Model):
    """A queued run of a Celery task. The row is removed only after the task has succeeded."""

    task = models.CharField(max_length=100)
    subject = models.CharField(max_length=100, blank=True)  # an id, never anyone's text
    every = models.DurationField(null=True)  # a recurring job is moved on instead of removed
    queued_at = models.DateTimeField(default=clock.now)
    due_at = models.DateTimeField(default=clock.now, db_index=True)
    claim = models.UUIDField(null=True, db_index=True)
    failures = models.PositiveIntegerField(default=0)
    error = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [models.Index(fields=["task", "subject"], name="job_by_task")]
        constraints = [
            models.UniqueConstraint(
                fields=["task"], condition=models.Q(every__isnull=False), name="one_schedule_a_task"
            )
        ]


class Lease(models.Model):
    """A lock across processes that a crash cannot leave locked."""

    name = models.CharField(max_length=100, primary_key=True)
    holder = models.UUIDField()
    expires_at = models.DateTimeField()
