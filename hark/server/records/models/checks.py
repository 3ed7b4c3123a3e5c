"""What a rule's checks find in the linked repository. It is for people, and is not ledgered."""

import re

from django.db import models

from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.records.models.record import Record
from hark.server.repos.models import Commit


class CheckTrial(models.Model):
    """What one set of checks would have flagged. It quotes files, so no agent is ever sent it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    record = models.ForeignKey(Record, models.CASCADE, related_name="+", db_index=False)
    fingerprint = models.CharField(max_length=64)  # of the checks
    tip = models.CharField(max_length=64, blank=True)  # empty without a repository
    tried_at = models.DateTimeField(default=clock.now)
    problem = models.TextField(blank=True)

    commits_read = models.PositiveIntegerField(default=0)
    commits_flagged = models.PositiveIntegerField(default=0)
    flagged = models.JSONField(default=list)  # the newest of those, each with a few findings
    breaking_today = models.PositiveIntegerField(null=True)  # None if no check is about content
    today = models.JSONField(default=list)  # a few of those findings
    today_tips = models.JSONField(default=list)  # the commits at which `today` was counted
    ran_out_of_time = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["record", "fingerprint"], name="one_trial_a_set")
        ]


class CheckWatch(models.Model):
    """Since when a rule's checks have been in force, and how far the default branch was read."""

    record = models.OneToOneField(Record, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64)
    since = models.DateTimeField()
    tips = models.JSONField(default=list)
    unseen_from = models.DateTimeField(null=True)  # a forge was not looked at from then to `since`
    broken_at = models.JSONField(default=list)  # the paths where a breach is still on the branch


class Breach(models.Model):
    """A commit on the default branch that broke a check in force."""

    watch = models.ForeignKey(CheckWatch, models.CASCADE, related_name="breaches", db_index=False)
    commit = models.ForeignKey(Commit, models.CASCADE, related_name="+")
    findings = models.PositiveIntegerField()
    places = models.JSONField()  # of the first few, as path:line
    found_at = models.DateTimeField(default=clock.now)  # just after it landed
    is_mended = models.BooleanField(default=False)
    mended_at = models.DateTimeField(null=True)  # when Hark first saw that it was

    class Meta:
        constraints = [models.UniqueConstraint(fields=["watch", "commit"], name="one_breach_each")]

    @property
    def exceptable_paths(self) -> list[str]:
        """Return those of its first few paths where the rule is still broken."""
        paths = dict.fromkeys(re.sub(r":[0-9]+$", "", place) for place in self.places)
        return [path for path in paths if path in self.watch.broken_at]
