import uuid
from datetime import timedelta
from typing import Self

from django.db import models
from django.urls import reverse

from hark.common.formats.documents.parsed import ParsedRecord
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.records.models import Record, Revision

INTERRUPTED_AFTER = timedelta(minutes=2)
ENDED = ("rejected", "superseded", "deprecated")  # a source's words for what does not hold


class Batch(models.Model):
    """One import: the files that were read, and the candidates that came of them."""

    class State(models.TextChoices):
        RECEIVING = "receiving"
        READING = "reading"
        READY = "ready"
        APPLYING = "applying"
        DONE = "done"

    class Way(models.TextChoices):
        """How a batch's files came, which says how much Hark knows of where they lie."""

        UPLOAD = "upload"  # a browser sends only the end of a path
        CHECKOUT = "checkout"
        REPOSITORY = "repository"  # Hark read them itself
        COMMIT = "commit"  # what one commit changed in the files that Hark follows

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    by_agent = models.BooleanField()
    client = models.CharField(max_length=100, blank=True)
    service = models.CharField(max_length=100, blank=True)
    repo = models.CharField(max_length=40, blank=True)  # the key of the one that its files are from
    names_its_repo = models.BooleanField(default=True)  # an upload need not
    way = models.CharField(max_length=10, choices=Way, default=Way.UPLOAD)
    origin = models.TextField(blank=True)  # its checkout's remote, or else a digest of its folder
    commit = models.CharField(max_length=64, blank=True)
    is_limited = models.BooleanField()  # its token reaches this project only
    created_at = models.DateTimeField(default=clock.now)
    state = models.CharField(max_length=10, choices=State, default=State.RECEIVING)
    files = models.PositiveIntegerField(default=0)
    received_at = models.DateTimeField(null=True)  # its latest part, if it is an upload
    is_linked = models.BooleanField(default=False)  # its items know their successors
    accepted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    def get_absolute_url(self) -> str:
        return reverse("batch", args=[self.project.code, self.pk])

    @property
    def is_at_work(self) -> bool:
        return self.state not in (self.State.READY, self.State.DONE)

    @property
    def has_full_paths(self) -> bool:
        return self.way != self.Way.UPLOAD

    @property
    def is_interrupted(self) -> bool:
        is_silent = bool(self.received_at and clock.now() - self.received_at > INTERRUPTED_AFTER)
        return self.state == self.State.RECEIVING and is_silent

    @property
    def actor(self) -> Actor:
        return Actor(
            user=self.author,
            is_person=not self.by_agent,
            client=self.client,
            service=self.service,
            can_write=True,
            only_project=self.project_id if self.is_limited else None,
        )


class ItemQuerySet(models.QuerySet["Item"]):
    def oldest_first(self) -> Self:
        """Order decisions as a verdict applies them, each before the one that supersedes it."""
        return self.order_by(models.F("date").asc(nulls_first=True), "pk")

    def skip(self, reason: str) -> None:
        self.update(outcome=Item.Outcome.SKIPPED, notes=[reason], found=None, key="")


class Item(models.Model):
    """One record that a file held, or one reason why a file gave none."""

    class Outcome(models.TextChoices):
        WAITING = "waiting"
        NEW = "new"
        REVISED = "revised"
        UNCHANGED = "unchanged"
        SKIPPED = "skipped"
        UNSURE = "unsure"  # a person must say whether it updates a record, or is new
        GONE = "gone"  # an earlier file is no longer there; kept only while the batch is read
        REMOVED = "removed"  # a commit took it away, and its retirement is proposed
        HELD = "held"  # a commit's change waits until another proposal for its record is judged

    class Doubt(models.TextChoices):
        """Why an item starts unticked, whatever its source says."""

        ONE_AGENT = "one_agent"
        UNDOES = "undoes"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items", db_index=False)
    path = models.TextField()
    anchor = models.TextField(blank=True)  # its place in a file of several
    key = models.TextField(blank=True)  # once it is written, its record's
    form = models.CharField(max_length=15, blank=True)
    is_personal = models.BooleanField(default=False)  # only the batch's author may see it
    source_status = models.CharField(max_length=10, blank=True)
    date = models.DateField(null=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.WAITING)
    notes = models.JSONField(default=list)  # warnings, or why it was skipped
    found = models.JSONField(null=True)  # its scrubbed text, until a revision holds that
    # How it names other decisions, and the key of the one that supersedes it
    superseded_by = models.TextField(blank=True)
    supersedes = models.JSONField(default=list)
    successor = models.TextField(blank=True)
    # The record that it is known to be a version of, or else the ids of those that it may be
    updates = models.ForeignKey(Record, models.SET_NULL, null=True, related_name="+")
    namesakes = models.JSONField(default=list)
    is_answered = models.BooleanField(default=False)
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="import_items")
    is_ticked = models.BooleanField(default=False)  # and not yet applied
    is_left_out = models.BooleanField(default=False)  # a person took its tick away
    doubt = models.CharField(max_length=10, choices=Doubt, blank=True)
    rank = models.PositiveIntegerField(default=0)  # decisions are numbered in their files' order

    objects = ItemQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["batch", "outcome", "rank", "id"], name="item_by_outcome"),
            models.Index(fields=["key", "batch"], name="item_by_key"),
            models.Index(fields=["batch", "successor"], name="item_by_successor"),
            models.Index(fields=["batch"], condition=models.Q(outcome="held"), name="item_held"),
        ]

    @property
    def parsed(self) -> ParsedRecord:
        return ParsedRecord(**self.found)

    @property
    def is_history(self) -> bool:
        has_a_successor = bool(self.successor) and self.source_status != "proposed"
        return has_a_successor or self.source_status in ENDED

    @property
    def name(self) -> str:
        return f"{self.path}#{self.anchor}".rstrip("#")
