import uuid
from datetime import datetime, timedelta

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from hark.server.core import clock

EXPIRY_WARNING = timedelta(days=7)


class User(AbstractBaseUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    is_administrator = models.BooleanField(default=False)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "email"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["is_administrator"],
                condition=models.Q(is_administrator=True),
                name="one_administrator",
            )
        ]

    def __str__(self) -> str:
        # Names reach agents and repositories; addresses should not.
        return self.name or self.email.partition("@")[0]


class Workspace(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    OWNER = "owner"
    REVIEWER = "reviewer"
    MEMBER = "member"
    VIEWER = "viewer"


class Membership(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "workspace"], name="one_role_each")]


class Invitation(models.Model):
    """A place in a workspace for whoever opens the link first. Using it deletes the row."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    email = models.EmailField(blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class Usage(models.Model):
    """A workspace's agent calls in one month. Counted only where the operator has set a cap."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    month = models.DateField()
    calls = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "month"], name="one_a_month")]


class Grant(models.Model):
    """One OAuth sign-in of one client. allauth keeps its tokens, under this row's id."""

    id = models.UUIDField(primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="grants")
    name = models.CharField(max_length=100)
    can_write = models.BooleanField()
    created_at = models.DateTimeField(default=clock.now)
    last_used_at = models.DateTimeField(null=True)


class Rotation(models.Model):
    """A refresh token that has been spent, kept so that a second use of it is recognised."""

    digest = models.CharField(max_length=64, primary_key=True)
    grant = models.ForeignKey(Grant, models.CASCADE, related_name="rotations")
    spent_at = models.DateTimeField(default=clock.now)
    reply = models.TextField(blank=True)  # encrypted, with the spent token as its key


class Token(models.Model):
    """A person's token, or a service's. Only its digest is kept."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)  # lets a person tell their tokens apart
    can_write = models.BooleanField(default=False)
    project = models.ForeignKey("projects.Project", models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    service = models.CharField(max_length=100, blank=True)  # its author, in place of `user`

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= clock.now()

    @property
    def expires_soon(self) -> bool:
        return is_soon(self.expires_at)


def is_soon(expiry: datetime | None) -> bool:
    return expiry is not None and expiry <= clock.now() + EXPIRY_WARNING
