from django.db import models

from hark.server.core import clock


class Submission(models.Model):
    """The last form that one page sent. Only that same request can read the outcome."""

    page = models.CharField(max_length=64, primary_key=True)
    request = models.CharField(max_length=64)
    at = models.DateTimeField(default=clock.now, db_index=True)
    outcome = models.TextField(blank=True)  # sealed; empty while its view runs
