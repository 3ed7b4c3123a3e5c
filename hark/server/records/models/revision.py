"""One version of a record's text, with where it came from and what became of it."""

import secrets
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

from django.db import models
from django.db.models import Q

from hark.common.checks.definition import Check, newly_excepted, weakened_checks, with_paths
from hark.common.digests import digest
from hark.common.formats.documents.directive import derive_directive, informative_part
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.records.fields import CURATED, Content
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models.checks import CheckTrial
from hark.server.records.models.record import Record, text_or_none
from hark.server.records.policy import Acceptance


class Urgency(models.IntegerChoices):
    """The order of the review queue."""

    FIRST = 0  # it may conflict with a rule, or several conversations have proposed it
    RULE = 1
    OTHER = 2
    FEED = 3  # a handoff, which needs no review
    CURATION = 4  # it changes only how a rule is told and found, and may be accepted with others
    WITH_FEATURE = 5  # a step that is judged with its feature
    SPARK = 6  # an idea, which waits on the Plan page
    WITH_AUTHOR = 7  # a reviewer has asked for changes


QUEUE_ORDER = ("urgency", "-times_repeated", "created_at")
HAND_REMOVAL = "It was removed by hand"  # how the note begins if a rule left an exported file


class Unjudged(models.TextChoices):
    """How a revision can leave the queue without a verdict."""

    REPLACED = "replaced"
    LAPSED = "lapsed"
    WITHDRAWN = "withdrawn"
    ERASED = "erased"


TICKED = "Done."
LEFT_OUT = "An agent left it out of its list."
NAMED = "It was named as done."
BY_TRAILER = "A commit on the default branch says that it closes this."
ANSWERED = "Answered."
DONE_NOTES = (TICKED, LEFT_OUT, NAMED, BY_TRAILER, ANSWERED)


def new_salt() -> str:
    return secrets.token_hex(16)


def written_by(actor: Actor) -> Q:
    """Match the revisions for which `is_by(actor)` is true."""
    whose = Q(first_author=actor.service) if actor.service else Q()
    return Q(whose, author=actor.user, by_service=bool(actor.service))


class VerdictKind(models.TextChoices):
    CHANGES_REQUESTED = "changes_requested", "asked for changes"
    REJECTED = "rejected", "rejected it"
    EDITED = "edited", "edited and accepted it"
    ANSWERED = "answered", "answered"


class Remark(NamedTuple):
    """What a reviewer said of one revision, as its history has it."""

    revision: "Revision"
    kind: VerdictKind
    by: str
    at: datetime | None
    comment: str


class RevisionQuerySet(models.QuerySet["Revision"]):
    def pending(self) -> Self:
        return self.filter(state=Acceptance.PROPOSED)

    def steps_with_features(self) -> Self:
        """Keep the pending steps that are judged with their feature, in order."""
        steps = self.pending().filter(urgency=Urgency.WITH_FEATURE)
        return steps.select_related("record").order_by("record__number")

    def remarked_on(self) -> Self:
        """Keep the revisions that a reviewer rejected, sent back or answered."""
        return self.filter(Q(state=Acceptance.REJECTED) | Q(comment__gt=""))

    def turned_down(self) -> Self:
        """Keep the texts that a reviewer rejected or sent back."""
        return self.remarked_on().filter(retires=False)


class Revision(models.Model):
    """One version of a record. Its content and provenance never change; its verdict is added."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="revisions", db_index=False)
    record = models.ForeignKey(Record, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    base = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    # What accepting it does, besides putting its text in force
    supersedes = models.ForeignKey(Record, models.SET_NULL, null=True, related_name="+")
    retires = models.BooleanField(default=False)
    reaffirms = models.BooleanField(default=False)  # a reviewer said that a stale rule still holds
    finishes = models.BooleanField(default=False)  # it retires a plan item as done
    with_feature = models.BooleanField(default=False)  # a step that came with its feature

    # The fields of `Content`
    title = models.TextField()
    directive = models.TextField(blank=True)
    applies_when = models.TextField(blank=True)
    body = models.TextField(blank=True)
    rationale = models.TextField(blank=True)
    rejected_alternatives = models.JSONField(default=list)
    scope_paths = models.JSONField(default=list)
    scope_repos = models.JSONField(default=list)
    checks = models.JSONField(default=list)
    scope_area = models.TextField(blank=True)
    keywords = models.JSONField(default=list)
    evidence = models.JSONField(default=list)
    owner = models.TextField(blank=True)
    source = models.TextField(blank=True)
    review_by = models.DateField(null=True)
    outcome = models.TextField(blank=True)
    do_instead = models.TextField(blank=True)
    feature_status = models.TextField(blank=True)
    parent = models.TextField(blank=True)
    closes = models.JSONField(default=list)
    features_touched = models.JSONField(default=list)
    what_changed = models.TextField(blank=True)
    whats_next = models.TextField(blank=True)
    watch_out_for = models.TextField(blank=True)
    links = models.JSONField(default=list)
    lessons = models.JSONField(default=list)
    approach = models.TextField(blank=True)
    tests_before_ship = models.BooleanField(null=True)
    failure = models.TextField(blank=True)

    # Provenance
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    by_agent = models.BooleanField()
    by_service = models.BooleanField(default=False)  # whose name is in `first_author`
    client = models.CharField(max_length=100, blank=True)
    session_id = models.UUIDField(null=True, db_index=True)
    branch = models.TextField(blank=True)
    repo = models.CharField(max_length=40, blank=True)  # the key of the one it was written in
    source_commit = models.CharField(max_length=64, blank=True)  # that changed a followed file
    is_draft = models.BooleanField(default=False)  # written by Hark for a session that fell silent
    change_note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=clock.now)

    # After a restore, `author` and `decided_by` are the owner who restored; these keep the names.
    first_author = models.CharField(max_length=300, blank=True)
    first_decided_by = models.CharField(max_length=300, blank=True)

    # The trust table's outcome, then any verdict
    state = models.CharField(max_length=15, default=Acceptance.PROPOSED.value)  # or `Unjudged`
    review_reason = models.TextField()
    declared_conflicts = models.JSONField(default=list)  # refs
    may_conflict_with = models.JSONField(default=list)  # those, and the refs that Hark found
    names_rejected_of = models.JSONField(default=list)  # those whose rejected alternative it names
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    verdict_reason = models.TextField(blank=True)
    comment = models.TextField(blank=True)  # the changes asked for or, if it `finishes`, an answer
    urgency = models.PositiveSmallIntegerField(choices=Urgency, default=Urgency.OTHER)
    times_repeated = models.PositiveIntegerField(default=0)  # by other conversations
    needs_curation = models.BooleanField(default=True)  # as `Content` works it out

    # What its card shows beside it, which `review.inbox.as_cards` fills in
    conflicts: Sequence[Record] = ()  # the rules of `likely_conflicts` that still hold
    related: Sequence[Record] = ()  # the rules of `relates_to` that still hold
    steps: Sequence["Revision"] = ()  # that are judged with it
    trial: CheckTrial | None = None
    replaceable: Sequence[Record] = ()  # of the rules beside it, those that it could supersede
    remarks: Sequence[Remark] = ()  # what reviewers said of it, and of the tries before it
    alike: Sequence[Remark] = ()  # and of other proposals that are close to it
    merge: object = None  # its commit and pull request, which `imports.following` fills in
    import_item: object = None
    said: object = None  # in which conversations, which `work.sessions.sayings` fills in

    salt = models.CharField(max_length=32, default=new_salt)
    fingerprint = models.CharField(max_length=64)
    area_key = models.CharField(max_length=16, blank=True)  # equal for spellings of one name
    retry_key = models.CharField(max_length=64, blank=True)

    objects = RevisionQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "fingerprint"], name="revision_by_text"),
            models.Index(fields=["project", "retry_key"], name="revision_by_retry"),
            models.Index(fields=["project", "decided_at"], name="revision_by_verdict"),
            models.Index(fields=["project", "state", *QUEUE_ORDER], name="revision_queue"),
            models.Index(
                fields=["project", "area_key"],
                condition=Q(area_key__gt=""),
                name="revision_by_area",
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["record", "number"], name="one_revision_a_number"),
            models.UniqueConstraint(
                fields=["record"], condition=Q(state="proposed"), name="one_pending_revision"
            ),
        ]

    def get_absolute_url(self) -> str:
        return f"{self.record.get_absolute_url()}revisions/{self.number}/"

    def set_verdict(self, state: str, by: User | None = None, at: datetime | None = None) -> None:
        self.state = str(state)
        self.decided_by = by
        self.decided_at = at
        self.first_decided_by = ""

    def set_urgency(self) -> None:
        if self.record.kind == "handoff":
            self.urgency = Urgency.FEED
        elif self.requested_changes and self.has_its_author:
            self.urgency = Urgency.WITH_AUTHOR
        elif self.record.kind == "spark" and not self.base_id:
            self.urgency = Urgency.SPARK
        elif self.with_feature:
            self.urgency = Urgency.WITH_FEATURE
        elif self.is_curation:
            self.urgency = Urgency.CURATION
        elif self.may_conflict_with or self.times_repeated:
            self.urgency = Urgency.FIRST
        else:
            self.urgency = Urgency.RULE if self.record.spec.is_rule else Urgency.OTHER

    @property
    def requested_changes(self) -> str:
        return "" if self.finishes else self.comment

    @property
    def answer(self) -> str:
        return self.comment if self.finishes and self.state == Acceptance.ACCEPTED else ""

    @property
    def may_be_sent_back(self) -> bool:
        is_a_text = not (self.retires or self.record.is_personal or self.record.kind == "handoff")
        is_pending = self.state == Acceptance.PROPOSED
        return is_a_text and is_pending and not self.comment and self.has_its_author

    @property
    def has_its_author(self) -> bool:
        """Whether its author is here to be told of it. A restored or credited one may not be."""
        if self.source_commit:
            return False
        return self.first_author in ("", self.service) or self.first_author == str(self.author)

    @property
    def follows_its_file(self) -> bool:
        """Whether it repeats an imported file, or proposes to retire what that file has lost."""
        is_a_removal = self.retires and bool(self.source_commit)
        return self.is_imported or (is_a_removal and not self.change_note.startswith(HAND_REMOVAL))

    @property
    def reinstates(self) -> bool:
        """Whether accepting it would bring back a record that has left force."""
        return self.record.was_approved and not (self.record.is_in_force or self.retires)

    @property
    def is_curation(self) -> bool:
        does_more = self.retires or self.reaffirms or self.supersedes_id or self.declared_conflicts
        is_a_rule = self.record.kind in BRIEFED_RULES
        if does_more or self.reinstates or self.source_commit or not is_a_rule or self.base is None:
            return False
        changed = self.content.changed_from(self.base.content)
        return bool(changed) and changed.issubset(CURATED)

    @property
    def excepted_paths(self) -> list[str]:
        """Return the paths that it would except from the checks in force, if it does no more."""
        does_more = self.retires or self.supersedes_id or self.declared_conflicts
        if does_more or not (self.checks and self.base) or self.reinstates:
            return []
        if self.content.changed_from(self.base.content) != {"checks"}:
            return []
        return newly_excepted(self.base.checks, self.checks)

    def told_directive(self, kind: str) -> str:
        """Return a rule's stored directive, or derive one. It is empty if the title says it all."""
        derived = derive_directive(self.body)
        if self.directive not in ("", derived):
            return self.directive
        # An import stored it, and nobody has let it stand since.
        is_from_an_adr = kind == "decision" and bool(self.directive) and not self.applies_when
        return derived and informative_part(
            derived, self.title, self.body, is_from_an_adr=is_from_an_adr
        )

    @property
    def leaves_directive_behind(self) -> bool:
        """Whether it changes what a rule says, and not the directive that agents are told."""
        if not self.directive or self.base is None or self.base.directive != self.directive:
            return False
        return (self.base.title, self.base.body) != (self.title, self.body)

    @property
    def scoped_checks(self) -> list[Check]:
        return with_paths(self.checks, self.scope_paths)

    @property
    def has_checks_of_diffs(self) -> bool:
        return not all("forbid_command" in check or check.get("edit_only") for check in self.checks)

    @property
    def lost_checks(self) -> list[tuple[str, Check]]:
        """Return the checks in force that accepting this would drop or loosen, with a verb."""
        rules = [rule for rule in (self.record, self.supersedes) if rule and rule.is_in_force]
        old = [check for rule in rules for check in rule.revision.scoped_checks]
        return weakened_checks(old, [] if self.retires else self.scoped_checks)

    @property
    def likely_conflicts(self) -> list[str]:
        signs = {*self.declared_conflicts, *self.names_rejected_of}
        return [ref for ref in self.may_conflict_with if ref in signs]

    @property
    def relates_to(self) -> list[str]:
        """Return the refs of the rules that share its topic and show no sign of a conflict."""
        return [ref for ref in self.may_conflict_with if ref not in self.likely_conflicts]

    @property
    def rules_beside(self) -> list[Record]:
        return [*self.conflicts, *self.related]

    @property
    def shown_beside(self) -> str:
        """Return the ids of the other revisions on its card, which a verdict sends back."""
        rules = list(filter(None, [self.supersedes, *self.rules_beside]))
        ids = [rule.revision_id for rule in rules] + [step.pk for step in self.steps]
        edits = [rule.pending_id for rule in [self.record, *rules] if rule.spec.is_rule]
        return " ".join(str(pk) for pk in [*ids, *edits] if pk and pk != self.pk)

    @property
    def text_digest(self) -> str:
        """Return a digest of its text, which an erasure changes while its number stays."""
        return digest(self.content.given())[:16]

    @property
    def is_imported(self) -> bool:
        return hasattr(self, "original")

    @property
    def author_name(self) -> str:
        return self.first_author or str(self.author)

    @property
    def credit(self) -> str:
        return f"{self.author_name} via {self.client}" if self.client else self.author_name

    @property
    def service(self) -> str:
        return self.first_author if self.by_service else ""

    def is_by(self, actor: Actor) -> bool:
        """Whether the actor wrote it. An author is a person with their agents, or a service."""
        return (self.author_id, self.service) == (actor.user.pk, actor.service)

    @property
    def content(self) -> Content:
        return Content.of(self)

    @property
    def ledger_key(self) -> str:
        return f"revision {self.number} of {self.record.ref}"

    def ledger_state(self) -> dict[str, object]:
        provenance = [self.author_id, self.by_agent, self.client, self.session_id, self.branch]
        provenance += [self.first_author, self.first_decided_by]
        effects: list[object] = [self.base_id, self.supersedes_id, self.retires, self.is_draft]
        reasons = [self.change_note, self.review_reason, self.verdict_reason]
        conflicts = [self.declared_conflicts, self.may_conflict_with]
        # These are left out while they have their defaults, so that older events still verify.
        if self.by_service:
            provenance.append("by a service")
        if self.repo:
            provenance.append(f"in {self.repo}")
        if self.source_commit:
            provenance.append(f"from {self.source_commit}")
        if self.with_feature:
            effects.append("with its feature")
        if self.comment:
            reasons.append(self.comment)
        if self.names_rejected_of:
            conflicts.append(self.names_rejected_of)
        return {
            "id": str(self.id),
            "text": digest([self.salt, self.content.given()]),
            "origin": digest([self.salt, provenance, effects, self.created_at.timestamp()]),
            "reasons": digest([self.salt, reasons, *conflicts]),
            "state": self.state,
            "decided_by": text_or_none(self.decided_by_id),
            "decided_at": self.decided_at and self.decided_at.isoformat(),
        }
