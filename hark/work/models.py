import uuid
from datetime import datetime

from django.conf import settings
from django.db import models
from django.db.models import Q

from hark.accounts.models import User
from hark.lib import clock
from hark.projects.models import Project
from hark.records.models import Record


class Ending(models.TextChoices):
    HANDED_OFF = "handed_off", "Handed off"
    CLOSED = "closed", "Closed"
    STOPPED = "stopped", "Stopped"  # the agent fell silent, and may yet come back


class Harness(models.TextChoices):
    CLAUDE_CODE = "claude-code", "Claude Code"
    CODEX = "codex", "Codex"
    CURSOR = "cursor", "Cursor"
    GEMINI = "gemini", "Gemini CLI"
    OPENCODE = "opencode", "OpenCode"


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
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    closing_note = models.TextField(blank=True)
    # A service's name, or whose it was before a restore
    first_user = models.CharField(max_length=300, blank=True)
    told_position = models.PositiveBigIntegerField(null=True)  # of the ledger; later is news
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
        """Whether `last_seen_at` is recent enough to skip an update, and so a commit."""
        since = (clock.now() - self.last_seen_at).total_seconds()
        return 0 <= since < settings.HARK_SESSION_IDLE_SECONDS / 500

    @property
    def open_draft(self) -> Record | None:
        """The handoff that Hark drafted for this session, while nobody has confirmed it."""
        handoff = self.handoff
        if handoff is None or handoff.superseded_by_id:
            return None
        return handoff if handoff.pending and handoff.pending.is_draft else None

    @property
    def user_name(self) -> str:
        return self.first_user or str(self.user)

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

    class Meta:
        ordering = ["at"]


class Receipt(models.Model):
    """What one call told a session. The task or query is a prompt, and is not kept."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="receipts")
    call = models.CharField(max_length=30)
    at = models.DateTimeField(default=clock.now)
    revisions = models.JSONField()  # ids, in the order served
    listed = models.JSONField(default=list)  # of those, the rules of which it gave only the title
    commits = models.JSONField(default=list)  # hashes
    characters = models.PositiveIntegerField(null=True)  # of a brief's text

    class Meta:
        ordering = ["id"]


class Door(models.TextChoices):
    """The calls that tell a rule, by the names that receipts give them."""

    BRIEF = "brief", "A brief"
    PROMPT = "the prompt hook", "The prompt hook"
    EDIT = "the edit hook", "The edit hook"
    REFUSAL = "a check's refusal", "A check that refused an edit or a command"
    STOP = "a check at the stop", "A check that sent it back when it stopped"
    HOOK = "a hook", "A hook of release 0.1"
    CHECK = "check_change", "A check of a change"
    SEARCH = "context_search", "A search"
    READ = "context_read", "A reading of it"
    LIST = "list_journal_entries", "A list of records"
    NEWS = "news", "News, beside a tool’s result"


class Telling(models.Model):
    """The receipts of one rule through one door, summed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    record = models.ForeignKey(Record, models.CASCADE, related_name="tellings", db_index=False)
    door = models.CharField(max_length=30, choices=Door)
    times = models.PositiveBigIntegerField()
    last_at = models.DateTimeField()

    class Meta:
        ordering = ["-times", "door"]
        constraints = [models.UniqueConstraint(fields=["record", "door"], name="one_sum_a_door")]

    @property
    def is_a_refusal(self) -> bool:
        return self.door == Door.REFUSAL


class LineCheck(models.Model):
    """Whether the line that a handoff's lesson cites is in the repository."""

    class Outcome(models.TextChoices):
        FOUND = "found", "Found in the repository"
        NO_REPOSITORY = "no_repository", "Not found: no repository is linked"
        NO_FILE = "no_file", "Not found: no such file is committed"
        NO_LINE = "no_line", "Not found: the file has no such line"
        DIFFERS = "differs", "Not found: that line is about something else"

    handoff = models.ForeignKey(Record, models.CASCADE, related_name="line_checks", db_index=False)
    lesson = models.CharField(max_length=64)  # a digest of its text
    outcome = models.CharField(max_length=15, choices=Outcome)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["handoff", "lesson"], name="one_check_each")]


class PrivateReceipt(models.Model):
    """What a call told an agent from its person's memory. Only that person sees it."""

    memory = models.ForeignKey(Project, models.CASCADE, related_name="private_receipts")
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    call = models.CharField(max_length=30)
    at = models.DateTimeField(default=clock.now)
    revisions = models.JSONField()
