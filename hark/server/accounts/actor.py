"""Who is acting, and what their role and credential allow."""

import enum
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import QuerySet

from hark.common.errors import Forbidden, NotFound, ReadOnly
from hark.server.accounts.models import Membership, Role, User, is_soon
from hark.server.core.fast import Param, compiled_query


class Right(enum.Enum):
    READ = "read this"
    PROPOSE = "write to the record"
    REVIEW = "decide for the team"
    MANAGE = "change settings"


_ROLES_WITH = {
    Right.READ: {Role.OWNER, Role.REVIEWER, Role.MEMBER, Role.VIEWER},
    Right.PROPOSE: {Role.OWNER, Role.REVIEWER, Role.MEMBER},
    Right.REVIEW: {Role.OWNER, Role.REVIEWER},
    Right.MANAGE: {Role.OWNER},
}


@compiled_query
def _role(user: Param, workspace: Param) -> QuerySet[Membership, str]:
    return Membership.objects.filter(user=user, workspace=workspace).values_list("role", flat=True)


def roles_with(right: Right) -> set[Role]:
    return _ROLES_WITH[right]


@dataclass(frozen=True, kw_only=True)
class Actor:
    """A person in a browser, or an agent: any caller with a bearer token, whoever owns it."""

    user: User
    is_person: bool = False
    client: str = ""
    credential: UUID | None = None  # the token or grant that an agent came with
    is_a_grant: bool = False
    can_write: bool = False
    only_project: UUID | None = None
    service: str = ""  # it has `user`'s role, but is an author of its own, and nobody's agent
    expires_at: datetime | None = None

    @classmethod
    def person(cls, user: User) -> "Actor":
        return cls(user=user, is_person=True, can_write=True)

    def __str__(self) -> str:
        return f"{self.client}, for {self.name}" if self.client else self.name

    @property
    def name(self) -> str:
        return self.service or str(self.user)

    @property
    def expiry_notice(self) -> str:
        if not (self.expires_at and is_soon(self.expires_at)):
            return ""
        moment = f"{self.expires_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        return f"This token expires on {moment}. A person can make a new one under Connections."

    @property
    def signature(self) -> str:
        return f"{'person' if self.is_person else 'agent'}:{self.user.pk}"

    def require_person(self) -> None:
        if not self.is_person:
            raise Forbidden("Only a person signed in to Hark can do this; no token can.")

    def require(self, right: Right, workspace_id: UUID) -> None:
        self.require_among(right, self.rights_in(workspace_id))

    def require_among(self, right: Right, rights: set[Right]) -> None:
        """Refuse unless `rights` has the right, and say what stands in the actor's way."""
        if right in rights:
            return
        if not rights:
            raise NotFound("There is no such workspace.")
        if right is not Right.PROPOSE:
            self.require_person()
        if self.is_a_grant and not self.can_write:
            raise ReadOnly("This sign-in is read-only. Sign in again, and let it write.")
        if not self.can_write:
            raise Forbidden("This token is read-only. A person can create one that may write.")
        raise Forbidden(f"Your role in this workspace does not let you {right.value}.")

    def rights_in(self, workspace_id: UUID) -> set[Right]:
        role = _role.first(user=self.user.pk, workspace=workspace_id)
        return self.narrowed({right for right, roles in _ROLES_WITH.items() if role in roles})

    def narrowed(self, rights: set[Right]) -> set[Right]:
        """Return those of a person's rights that this credential carries."""
        rights = set(rights)
        if not self.is_person:
            rights -= {Right.REVIEW, Right.MANAGE}
        if not self.can_write:
            rights -= {Right.PROPOSE}
        return rights
