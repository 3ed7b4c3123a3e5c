"""A record: its identity, and which of its revisions holds."""

import uuid
from collections.abc import Iterable
from datetime import datetime
from typing import Protocol, Self
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Prefetch, Q
from django.db.models.functions import Coalesce

from hark.common import limits
from hark.common.digests import digest
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.core.fields import ListField
from hark.server.projects.models import Project
from hark.server.records.kinds import BRIEFED_RULES, KINDS, RULES, UNREVIEWED_KINDS, Kind
from hark.server.records.policy import APPROVED, Acceptance

PERSONAL_PREFIX = "MY-"  # of refs, so that an agent cannot mistake MY-N-1 for the team's N-1
WORKSPACE_PREFIX = "WS-"
ERASED_TITLE = "(erased)"


class Applicability(models.TextChoices):
    CURRENT = "current"
    SUPERSEDED = "superseded"
    RETIRED = "retired"
    LAPSED = "lapsed"
    WITHDRAWN = "withdrawn"  # before anyone judged it
    ERASED = "erased"


class Reaching(Protocol):
    """The part of `records.reach.Reach` that a query needs."""

    @property
    def projects(self) -> list[Project]: ...
    @property
    def repo_key(self) -> str | None: ...
    @property
    def excepted(self) -> frozenset[UUID]: ...


class RecordQuerySet(models.QuerySet["Record"]):
    """Whatever reaches an agent or a repository is filtered by `in_force` or `briefed`."""

    def in_force(self) -> Self:
        return self.filter(is_in_force())

    def briefed(self, *, in_force: bool = True, unreviewed: bool) -> Self:
        """Keep what is in force and, with `unreviewed`, reports that are told before review."""
        reports = Q(
            kind__in=UNREVIEWED_KINDS,
            acceptance=Acceptance.PROPOSED,
            applicability=Applicability.CURRENT,
        )
        return self.filter((is_in_force() if in_force else Q()) | (reports if unreviewed else Q()))

    def open(self) -> Self:
        """Keep the records that are in force or await review."""
        current = self.filter(applicability=Applicability.CURRENT)
        return current.exclude(acceptance=Acceptance.REJECTED)

    def not_erased(self) -> Self:
        return self.exclude(applicability=Applicability.ERASED)

    def in_repo(self, key: str | None) -> Self:
        """Keep the records that hold in the repository with this key. None keeps all."""
        return self if key is None else self.filter(Q(repos__isnull=True) | Q(repos__lists=key))

    def reaching(self, reach: Reaching) -> Self:
        """Keep a project's records and its workspace's, of any status, less its exceptions."""
        records = self.filter(project__in=reach.projects)
        return records.in_repo(reach.repo_key).exclude(pk__in=reach.excepted)

    def reachable_by(self, actor: Actor) -> Self:
        """Limit a one-project token to the personal records that are tied to its project."""
        only = actor.only_project
        return self.filter(Q(is_personal=False) | Q(tied_to=only)) if only else self

    def needing_curation(self) -> Self:
        """Keep the rules that lack a written directive."""
        return self.filter(kind__in=BRIEFED_RULES, revision__needs_curation=True)

    def described_ships(self) -> Self:
        """Keep the ships whose own text is shown. An observed one is shown as its commits."""
        return self.filter(brief_group="ship").order_by("-occurred_at")

    def newest_first(self) -> Self:
        # The bound holds of every record. It leads SQLite to the index that has this order.
        return self.filter(occurred_at__lt=limits.LATEST).order_by("-occurred_at", "-number")

    def among(self, ids: Iterable[UUID]) -> "RecordQuerySet":
        """Keep a few records, and find them by id. SQLite would scan the project for them."""
        return Record.objects.filter(Exists(self.filter(pk=OuterRef("pk"))), pk__in=ids)

    def in_plan_order(self) -> Self:
        """Order plan items of one kind: as they were added, unless a person has moved them."""
        return self.order_by(Coalesce("place", "number"), "number")

    def with_revisions(self) -> Self:
        return self.select_related(
            "revision__author", "revision__decided_by", "pending__author", "superseded_by"
        )

    def whole(self) -> Self:
        """Load all the related rows that a record's JSON draws on."""
        return self.with_revisions().prefetch_related(prefetch_citations())


def is_in_force() -> Q:
    return _in_force(revision=OuterRef("revision"))


def left_in_force() -> Q:
    """Match a `Change` that left its record in force. Commits count as merged if they are now."""
    return _in_force(revision__record=OuterRef("record"), revision__number=OuterRef("shown"))


def has_merged_evidence(**of_the_revision: OuterRef) -> Exists:
    is_merged = Q(commit__merged=True) | Q(publication__merged=True)
    citations = apps.get_model("records", "Citation").objects  # its module imports this one
    return Exists(citations.filter(is_merged, **of_the_revision))


def prefetch_citations(lookup: str = "revision__citations") -> "Prefetch[str]":
    citations = apps.get_model("records", "Citation").objects
    return Prefetch(lookup, citations.select_related("commit", "publication"))


def _in_force(**of_the_revision: OuterRef) -> Q:
    # Unmerged work is true of one branch only; that branch's brief gets it as a commit.
    is_known = ~Q(acceptance=Acceptance.OBSERVED) | has_merged_evidence(**of_the_revision)
    return Q(is_known, acceptance__in=APPROVED, applicability=Applicability.CURRENT)


class Record(models.Model):
    """One thing that the project knows. It holds no text; its revisions do."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="records", db_index=False)
    kind = models.CharField(max_length=20)
    number = models.PositiveIntegerField()
    key = models.TextField(blank=True)
    is_personal = models.BooleanField(default=False)
    is_workspace_wide = models.BooleanField(default=False)
    # A personal record holds in every project, unless it is tied to one.
    tied_to = models.ForeignKey(
        Project, models.PROTECT, null=True, related_name="+", db_index=False
    )

    # The revision in force, or the newest if none is; `acceptance` and `accepted_by` are its own.
    revision = models.ForeignKey("Revision", models.CASCADE, related_name="+")
    pending = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    acceptance = models.CharField(max_length=15, default=Acceptance.PROPOSED.value)
    accepted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    applicability = models.CharField(
        max_length=10, choices=Applicability, default=Applicability.CURRENT
    )
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="superseded")
    pinned = models.BooleanField(default=False)

    place = models.PositiveIntegerField(null=True)  # of a moved step, instead of its number
    occurred_at = models.DateTimeField(default=clock.now)
    # Ledger positions order records exactly, which clocks do not.
    created_position = models.PositiveBigIntegerField()
    changed_position = models.PositiveBigIntegerField(default=0)  # last change to what is in force
    # Briefs select by these columns, which `records.brief_groups` derives
    brief_group = models.CharField(max_length=20, blank=True, db_column="shelf")
    branch = models.TextField(blank=True)
    repos = ListField(null=True)  # the keys of the only repositories that it holds in
    step_key = models.CharField(max_length=16, blank=True)  # of a plan item's title
    feature = models.PositiveIntegerField(null=True)  # the number of a step's feature
    source_changed = models.BooleanField(default=False)  # by a commit, and that awaits review
    done = models.BooleanField(default=False)  # the revision that retired it `finishes` it

    matched = ""  # why a search found it

    objects = RecordQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "brief_group", "pinned", "changed_position"],
                name="shelf_by_change",
            ),
            models.Index(
                fields=["project", "brief_group", "occurred_at", "number"], name="shelf_by_time"
            ),
            models.Index(
                fields=["project", "branch", "brief_group", "occurred_at", "number"],
                name="shelf_by_branch",
            ),
            models.Index(
                fields=["project", "brief_group", "repos", "acceptance", "number"],
                condition=Q(repos__isnull=False),
                name="record_by_repo",
            ),
            models.Index(
                fields=["project", "kind", "changed_position"],
                condition=~Q(applicability="current"),
                name="record_by_ending",
            ),
            models.Index(fields=["project", "created_position"], name="record_by_age"),
            models.Index(
                fields=["project", "step_key"], condition=Q(step_key__gt=""), name="record_by_step"
            ),
            models.Index(
                fields=["project", "feature", "brief_group", "done"],
                condition=Q(feature__isnull=False),
                name="record_by_feature",
            ),
            models.Index(fields=["project", "kind", "changed_position"], name="record_by_change"),
            models.Index(
                fields=["project", "kind", "occurred_at", "number"], name="record_by_time"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["project", "kind", "number"], name="one_record_a_ref"),
            models.UniqueConstraint(
                fields=["project", "key"],
                condition=~Q(key="") & Q(tied_to=None),
                name="one_record_a_key",
            ),
            models.UniqueConstraint(
                fields=["project", "key", "tied_to"], condition=~Q(key=""), name="one_key_a_tie"
            ),
            models.CheckConstraint(
                name="only_a_person_puts_a_rule_in_force",
                condition=~Q(kind__in=RULES)
                | Q(acceptance__in=["proposed", "rejected"])
                | Q(acceptance="accepted", accepted_by__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.ref

    def get_absolute_url(self) -> str:
        return f"/projects/{self.project.code}/records/{self.ref}/"

    @property
    def url(self) -> str:
        return f"{settings.HARK_BASE_URL}{self.get_absolute_url()}"

    @property
    def place_in_plan(self) -> int:
        """Return the value by which `in_plan_order` sorts."""
        return self.place or self.number

    @property
    def at(self) -> datetime:
        return self.occurred_at

    @property
    def spec(self) -> Kind:
        return KINDS[self.kind]

    @property
    def ref(self) -> str:
        scope = PERSONAL_PREFIX * self.is_personal + WORKSPACE_PREFIX * self.is_workspace_wide
        return f"{scope}{self.spec.prefix}-{self.number}"

    @property
    def was_approved(self) -> bool:
        return self.acceptance in APPROVED

    @property
    def is_in_force(self) -> bool:
        return self.was_approved and self.applicability == Applicability.CURRENT

    @property
    def is_erased(self) -> bool:
        return self.applicability == Applicability.ERASED

    @property
    def told_directive(self) -> str:
        revision = self.revision
        is_rule = self.kind in BRIEFED_RULES
        return revision.told_directive(self.kind) if is_rule else revision.directive

    @property
    def fate(self) -> str:
        if self.superseded_by:
            return f"superseded by {self.superseded_by}"
        return "done" if self.done else self.applicability

    @property
    def may_be_answered(self) -> bool:
        return self.kind == "open_question" and self.is_open

    @property
    def answer(self) -> str:
        if not (self.done and self.kind == "open_question"):
            return ""
        endings = self.revisions.filter(retires=True, state__in=APPROVED).order_by("-number")
        return endings.values_list("comment", flat=True).first() or ""

    @property
    def is_reported_done(self) -> bool:
        return self.pending is not None and self.pending.finishes

    @property
    def is_open(self) -> bool:
        """Whether it is in force or awaits review, so that a plan item can still be closed."""
        is_current = self.applicability == Applicability.CURRENT
        return is_current and self.acceptance != Acceptance.REJECTED

    @property
    def pending_is_stale(self) -> bool:
        """Whether the text in force has changed since the pending revision was written."""
        pending = self.pending
        return self.was_approved and pending is not None and pending.base_id != self.revision_id

    @property
    def ledger_key(self) -> str:
        return f"record {self.ref}"

    def ledger_state(self) -> dict[str, object]:
        state: dict[str, object] = {
            "id": str(self.id),
            "key": digest([self.id, self.key]) if self.key else None,
            "revision": str(self.revision_id),
            "pending": text_or_none(self.pending_id),
            "acceptance": self.acceptance,
            "accepted_by": text_or_none(self.accepted_by_id),
            "applicability": self.applicability,
            "superseded_by": text_or_none(self.superseded_by_id),
            "pinned": self.pinned,
            "tied_to": text_or_none(self.tied_to_id),
        }
        if self.place:  # left out otherwise, so that older events still verify
            state["place"] = self.place
        return state


def text_or_none(value: object) -> str | None:
    return None if value is None else str(value)
