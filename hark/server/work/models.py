import uuid
from datetime import datetime
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Count, Max, Q

from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance


class Ending(models.TextChoices):
    HANDED_OFF = "handed_off", "Handed off"
    CLOSED = "closed", "Closed"
    STOPPED = "stopped", "Went quiet"  # the agent may yet come back


class Harness(models.TextChoices):
    CLAUDE_CODE = "claude-code", "Claude Code"
    CODEX = "codex", "Codex"
    CURSOR = "cursor", "Cursor"
    GEMINI = "gemini", "Gemini CLI"
    OPENCODE = "opencode", "OpenCode"


def client_key(client: str) -> str:
    """A harness's hooks and its MCP client sign in apart, and are one client all the same."""
    named = (harness.value for harness in Harness if harness.label.casefold() in client.casefold())
    return next(named, client)


class Session(models.Model):
    """One agent's stretch of work on one project. Its id names it, and grants nothing."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    client = models.CharField(max_length=100)
    harness = models.CharField(max_length=20, choices=Harness, blank=True)  # if hooks opened it
    can_write = models.BooleanField()
    conversation = models.CharField(max_length=64, blank=True)  # a digest of the client's own id
    branch = models.TextField(blank=True)
    repo = models.CharField(max_length=40, blank=True)  # its repository's key
    started_at = models.DateTimeField(default=clock.now)
    last_seen_at = models.DateTimeField(default=clock.now)
    edited_at = models.DateTimeField(null=True)  # when an edit or a commit of it last arrived
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    closing_note = models.TextField(blank=True)
    # A service's name, or whose it was before a restore
    first_user = models.CharField(max_length=300, blank=True)
    told_position = models.PositiveBigIntegerField(null=True)  # later ledger events are news
    handed_off_at = models.DateTimeField(null=True)  # what came before this has been told
    handoff = models.ForeignKey(Record, models.SET_NULL, null=True, related_name="+")
    # The session log: what the agent said of its work, and what hooks saw of it
    approach = models.CharField(max_length=15, blank=True)
    tests_before_ship = models.BooleanField(null=True)
    failure = models.CharField(max_length=15, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "started_at"], name="session_by_start"),
            models.Index(fields=["user", "conversation"], name="session_by_conversation"),
            models.Index(fields=["project", "ending"], name="session_by_ending"),
            models.Index(
                fields=["project", "edited_at"],
                condition=Q(edited_at__isnull=False),
                name="session_by_edit",
            ),
            models.Index(fields=["last_seen_at"], condition=Q(ending=""), name="session_open"),
        ]

    @property
    def at(self) -> datetime:
        return self.started_at

    @property
    def is_open(self) -> bool:
        return not self.ending

    @property
    def was_just_seen(self) -> bool:
        """Say whether `last_seen_at` is recent enough to skip an update, and so a commit."""
        since = (clock.now() - self.last_seen_at).total_seconds()
        return 0 <= since < settings.HARK_SESSION_IDLE_SECONDS / 500

    @property
    def open_draft(self) -> Record | None:
        """Return the handoff that Hark drafted for this session, if nobody has confirmed it."""
        handoff = self.handoff
        if handoff is None or handoff.superseded_by_id:
            return None
        return handoff if handoff.pending and handoff.pending.is_draft else None

    @property
    def user_name(self) -> str:
        return self.first_user or str(self.user)

    @property
    def client_key(self) -> str:
        return self.harness or client_key(self.client)

    @property
    def agent_name(self) -> str:
        return self.get_harness_display() or self.client


class Activity(models.Model):
    """One thing that a hook saw. It holds a name or a hash, never content or output."""

    class Kind(models.TextChoices):
        EDIT = "edit", "Edited"
        COMMIT = "commit", "Committed"
        TEST = "test", "Ran tests"
        COMPACTION = "compaction", "Context was compacted"
        TOLD = "told", "Was reminded of rules"
        BROKEN = "broken", "Checks that were broken at a stop"
        HANDOFF = "handoff", "Handed off"
        END = "end", "Conversation ended"

    WORK = (Kind.EDIT, Kind.COMMIT, Kind.TEST)  # the kinds that have a value

    id = models.UUIDField(primary_key=True)  # from the hook's own id, so a redelivery is known
    session = models.ForeignKey(Session, models.CASCADE, related_name="activity")
    kind = models.CharField(max_length=10, choices=Kind)
    value = models.TextField(blank=True)  # a path, hash or runner; or lines of ref and path
    result = models.CharField(max_length=7, blank=True)
    at = models.DateTimeField()
    # Where an edit or a commit was made. A session may work in several checkouts.
    repo = models.CharField(max_length=40, blank=True)
    checkout = models.CharField(max_length=16, blank=True)  # a mark, and not its path
    branch = models.TextField(blank=True)

    class Meta:
        ordering = ["at"]
        indexes = [
            models.Index(fields=["value"], condition=Q(kind="commit"), name="activity_by_commit")
        ]


class SayingQuerySet(models.QuerySet["Saying"]):
    def of_new_rules(self) -> Self:
        """Keep those whose words await review, and would change no rule that is in force."""
        return self.filter(
            revision__state=Acceptance.PROPOSED,
            revision__comment="",
            revision__supersedes=None,
            revision__record__acceptance=Acceptance.PROPOSED,
            revision__record__kind__in=BRIEFED_RULES,
        )


class Saying(models.Model):
    """One time that a conversation proposed a rule. Which conversation is its client's claim."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)  # from a hook's id, as `Activity`
    session = models.ForeignKey(Session, models.CASCADE, related_name="sayings")
    # The session's own, for the index
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="sayings")
    # The proposal that was there before: that of `revision`, or another one in close words
    repeat_of = models.ForeignKey(Record, models.SET_NULL, null=True, related_name="repeats")
    is_typed = models.BooleanField(default=False)  # the user began a message with its prefix
    at = models.DateTimeField(default=clock.now)

    objects = SayingQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "user", "at"], name="saying_by_person")]

    @property
    def is_exact_repeat(self) -> bool:
        return self.repeat_of_id == self.revision.record_id


class Receipt(models.Model):
    """One call that told a session something. Its task or query is a prompt, and is not kept."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="receipts")
    call = models.CharField(max_length=30)
    at = models.DateTimeField(default=clock.now)
    commits = models.JSONField(default=list)  # hashes
    characters = models.PositiveIntegerField(null=True)  # of a brief's text
    is_private = models.BooleanField(default=False)  # it told of its person's memory

    class Meta:
        ordering = ["id"]


class Moment(models.TextChoices):
    """When something was told."""

    BRIEF = "brief", "In a brief, whatever the task"
    TASK = "task", "In a brief, for its task or paths"
    PROMPT = "prompt", "At a prompt"
    EDIT = "edit", "At a file"
    REFUSAL = "refusal", "When a check refused an edit or a command"
    STOP = "stop", "When a check kept the agent from finishing"
    CHECK = "check", "When the agent asked about a change"
    SEARCH = "search", "In a search"
    READ = "read", "When the agent read a record"
    LIST = "list", "In a list of records"
    NEWS = "news", "As news, beside a tool’s result"


STOPS = (Moment.REFUSAL, Moment.STOP)
_IS_NOT_ROUTINE = ~Q(moment="brief")  # a query must repeat the condition of its index


class ToldQuerySet(models.QuerySet["Told"]):
    def rules_in_full(self) -> Self:
        return self.filter(what=Told.What.RULE, in_full=True)

    def needs(self) -> Self:
        """Keep the times that a rule bore on an agent's work, and was not just one of a list."""
        moments = [Moment.TASK, Moment.PROMPT, Moment.EDIT, Moment.CHECK, Moment.READ, *STOPS]
        return self.filter(_IS_NOT_ROUTINE, what=Told.What.RULE, moment__in=moments)

    def stops(self) -> Self:
        return self.filter(_IS_NOT_ROUTINE, what=Told.What.RULE, moment__in=STOPS)

    def of_session(self, session: Session) -> Self:
        return self.filter(receipt__session=session)

    def counts_by_moment(self) -> list[dict[str, Any]]:
        """Return `moment`, `label`, `times` and `last_at` for each moment, the commonest first."""
        counts = self.values("moment").annotate(times=Count("pk"), last_at=Max("receipt__at"))
        ordered = counts.order_by("-times", "moment")
        return [{**count, "label": Moment(count["moment"]).label} for count in ordered]


class Told(models.Model):
    """One item that one session was told. News, and every count of tellings, come from here."""

    class What(models.TextChoices):
        RULE = "rule"  # its text, as a rule in force
        TEXT = "text"  # any other revision's text
        WITHDRAWAL = "withdrawal"
        VERDICT = "verdict"
        WARNING = "warning"
        PROPOSAL = "proposal"  # a new rule of the same person's, which awaits review

    receipt = models.ForeignKey(Receipt, models.CASCADE, related_name="told")
    record = models.ForeignKey(Record, models.CASCADE, related_name="told")
    # Rows go with their record, so the revision needs neither an index nor a constraint.
    revision = models.ForeignKey(
        Revision, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    what = models.CharField(max_length=10, choices=What)
    number = models.PositiveBigIntegerField(default=0)  # a verdict's position, or the like
    in_full = models.BooleanField()  # or else by name
    moment = models.CharField(max_length=10, choices=Moment)

    objects = ToldQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(
                fields=["moment", "record"], condition=_IS_NOT_ROUTINE, name="told_by_moment"
            )
        ]


class LineCheck(models.Model):
    """Whether the line that a handoff's lesson cites is in the repository."""

    class Outcome(models.TextChoices):
        FOUND = "found", "Found in the repository"
        NO_REPOSITORY = "no_repository", "Not found: no repository is linked"
        NO_FILE = "no_file", "Not found: no such file of at most 2 MiB is committed"
        NO_LINE = "no_line", "Not found: the file has no such line"
        DIFFERS = "differs", "Not found: that line is about something else"

    handoff = models.ForeignKey(Record, models.CASCADE, related_name="line_checks", db_index=False)
    lesson = models.CharField(max_length=64)  # a digest of its text
    outcome = models.CharField(max_length=15, choices=Outcome)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["handoff", "lesson"], name="one_check_each")]
