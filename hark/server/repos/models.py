import uuid
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.db import models

from hark.common.digests import digest
from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.repos import locations
from hark.server.repos.git import Git
from hark.server.repos.refs import Refs


class Repository(models.Model):
    """One of a project's git repositories. Unlinking empties `location` and keeps the rows."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)  # the primary has its project's
    project = models.ForeignKey(Project, models.CASCADE, related_name="repositories")
    name = models.CharField(max_length=40, blank=True)
    known_as = models.TextField(blank=True)  # its checkouts' remote, as `text.remotes` writes it
    added_at = models.DateTimeField(default=clock.now)
    location = models.CharField(max_length=1000, blank=True)
    export = models.BooleanField(default=False)
    rule_files = models.JSONField(default=list)  # the agents that get a file for each rule

    # Where `location` is a URL
    export_branch = models.TextField(blank=True)
    # The administrator linked it, so its address may be private.
    is_trusted = models.BooleanField(default=False)
    token = models.TextField(blank=True)  # sealed, like its user and the deploy key
    token_user = models.TextField(blank=True)
    deploy_key = models.TextField(blank=True)
    public_key = models.TextField(blank=True)
    forge = models.CharField(max_length=20, blank=True)
    forge_state = models.JSONField(default=dict)
    forge_error = models.TextField(blank=True)
    throttled_until = models.DateTimeField(null=True)
    export_awaits_merge = models.BooleanField(default=False)

    default_branch = models.TextField(blank=True)
    refs = models.JSONField(null=True)  # ref name to commit, as of the last complete sync
    trailers_read = models.JSONField(default=list)  # up to these commits
    followed_to = models.CharField(max_length=64, blank=True)  # changes up to it are proposed
    indexed_to = models.BigIntegerField(default=0)  # the last commit in `CommitsWithTerm`
    tried_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    sync_error = models.TextField(blank=True)

    class Meta:
        ordering = ["added_at", "name"]
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_repository_a_name"),
            models.UniqueConstraint(
                fields=["location"],
                condition=~models.Q(location="") & models.Q(export_branch=""),
                name="one_project_a_folder",
            ),
        ]

    @property
    def is_primary(self) -> bool:
        return self.pk == self.project_id

    @property
    def key(self) -> str:
        """Return the name that sessions and revisions store, which is empty for the primary."""
        return "" if self.is_primary else self.name

    @property
    def is_remote(self) -> bool:
        return locations.is_url(self.location)

    @property
    def remote(self) -> locations.Remote:
        return locations.parse(self.location)[0]

    @property
    def git(self) -> Git:
        if not self.is_remote:
            return Git(Path(self.location))
        folder = f"{self.project_id}-{digest(self.location)[:12]}"
        return Git(settings.HARK_DATA_DIR / "mirrors" / folder)

    @property
    def synced_refs(self) -> Refs:
        return Refs(self.refs or {})

    def has_branch(self, name: str) -> bool:
        return name in self.synced_refs.branches

    @property
    def compare_url(self) -> str:
        """Return the page for merging the export. GitHub, GitLab and Gitea share this path."""
        branches = quote(f"{self.default_branch}...{self.export_branch}")
        return f"{self.remote.home}/compare/{branches}" if self.remote.host else ""

    @property
    def ledger_key(self) -> str:
        return f"repository {self.key}".rstrip()

    def ledger_state(self) -> dict[str, object]:
        where = digest([self.project_id, self.location, self.export_branch, self.forge])
        state = {"location": where, "export": self.export, "is_trusted": self.is_trusted}
        return state | ({"rule_files": self.rule_files} if self.rule_files else {})


class Commit(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="commits")
    sha = models.CharField(max_length=64)
    subject = models.CharField(max_length=300)
    author = models.CharField(max_length=100)
    at = models.DateTimeField()
    paths = models.JSONField(default=list)
    is_work = models.BooleanField()  # false if it touches only the files that Hark exports
    merged = models.BooleanField(default=False)  # on the default branch
    removed = models.BooleanField(default=False)  # no branch or tag reaches it any more
    branch = models.TextField(blank=True)  # on which it was first seen, if it was unmerged then
    # The commit that a squash or a rebase made of it on the default branch
    became = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # git's patch ids, where they were needed: of it alone, and of its branch up to it
    patch = models.CharField(max_length=64, blank=True)
    branch_patch = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["-at", "-id"]
        constraints = [models.UniqueConstraint(fields=["repository", "sha"], name="one_row_a_sha")]
        indexes = [
            models.Index(fields=["repository", "at"], name="commit_by_date"),
            models.Index(
                fields=["repository", "branch"],
                condition=models.Q(branch__gt=""),
                name="commit_by_branch",
            ),
        ]

    @property
    def name(self) -> str:
        return self.sha[:8]

    @property
    def reference(self) -> str:
        return self.sha

    @property
    def tag_names(self) -> list[str]:
        return sorted(tag.name for tag in self.tags.all())


class KeptBody(models.Model):
    """A commit's message below its subject. It is shown in place of git's, and can be erased."""

    commit = models.OneToOneField(Commit, models.CASCADE, related_name="+")
    text = models.TextField()


class CommitsWithTerm(models.Model):
    """An entry of the search index: the commits of one batch that have a word, oldest first."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    term = models.TextField()
    until = models.DateTimeField()  # the date of the newest of that batch
    ids = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["repository", "term"], name="commits_by_term")]


class BranchCommit(models.Model):
    """An unmerged commit and a branch that holds it."""

    commit = models.ForeignKey(Commit, models.CASCADE, related_name="branches")
    branch = models.TextField(db_index=True)


class Tag(models.Model):
    commit = models.ForeignKey(Commit, models.CASCADE, related_name="tags")
    name = models.TextField(db_index=True)


class Publication(models.Model):
    """A merged pull request or a published release. It is told wherever a commit would be."""

    class Kind(models.TextChoices):
        PULL_REQUEST = "pull_request", "Pull request"
        RELEASE = "release", "Release"

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="publications")
    kind = models.CharField(max_length=15, choices=Kind)
    key = models.TextField(db_index=True)  # its number, or its tag
    subject = models.CharField(max_length=300)
    author = models.CharField(max_length=100)
    at = models.DateTimeField()
    url = models.TextField()
    merged = models.BooleanField()  # into the default branch; of a release, still published
    removed = models.BooleanField(default=False)
    # Of a pull request: its last commit, and the one that merging it left on its target
    head_sha = models.CharField(max_length=64, blank=True)
    merge_sha = models.CharField(max_length=64, blank=True)

    tag_names: tuple[str, ...] = ()

    class Meta:
        ordering = ["-at", "-id"]
        constraints = [models.UniqueConstraint(fields=["repository", "url"], name="one_row_a_url")]
        indexes = [models.Index(fields=["repository", "at"], name="publication_by_date")]

    @property
    def name(self) -> str:
        return f"{self.get_kind_display()} {self.key[:40]}"

    @property
    def reference(self) -> str:
        return self.url


class Delivery(models.Model):
    """A delivery of a webhook is kept for a while, so that a resend is not acted on again."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="deliveries")
    key = models.CharField(max_length=100)
    at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "key"], name="one_delivery")]


Observation = Commit | Publication
