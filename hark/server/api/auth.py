"""Who is calling the REST API: an agent with a bearer token, or a person with a cookie."""

from typing import Any
from uuid import UUID

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from hark.server.accounts.actor import Actor
from hark.server.accounts.bearer import authenticate
from hark.server.accounts.models import User
from hark.server.accounts.quotas import check_monthly_cap, check_rate
from hark.server.projects.access import Access, get_access
from hark.server.records.models import Record
from hark.server.records.reading.queries import get_record_by_id
from hark.server.work.sessions.lifecycle import CallInfo, locate


class ActorAuthentication(BaseAuthentication):
    """Leave the `Actor` in `request.auth`. A token makes the caller an agent, cookie or not."""

    def authenticate(self, request: Request) -> tuple[User, Actor] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            actor = authenticate(secret.strip())
            if actor is None:
                raise AuthenticationFailed("This token is unknown, expired or revoked.")
            check_rate(actor)
            return actor.user, actor
        signed_in = SessionAuthentication().authenticate(request)
        return (signed_in[0], Actor.person(signed_in[0])) if signed_in else None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ActorScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ActorAuthentication
    name = ["token", "browser"]

    def get_security_requirement(self, auto_schema: object) -> list[dict[str, list[Any]]]:
        return [{name: []} for name in self.name]

    def get_security_definition(self, auto_schema: object) -> list[dict[str, Any]]:
        return [
            {"type": "http", "scheme": "bearer"},
            {"type": "apiKey", "in": "cookie", "name": settings.SESSION_COOKIE_NAME},
        ]


def actor_of(request: Request) -> Actor:
    actor: object = request.auth
    assert isinstance(actor, Actor)  # every view requires authentication
    return actor


def access_of(request: Request, code: str) -> Access:
    access = get_access(actor_of(request), code)
    check_monthly_cap(access.actor, access.project.workspace_id)
    return access


def in_checkout(access: Access, data: dict[str, Any]) -> Access:
    """Narrow the access to the repository that a command names, or that it runs in."""
    call_info = CallInfo(checkout=data.get("checkout"))
    return locate(access, call_info, repo=data.get("repo", ""), joins=False)


def record_of(request: Request, record_id: UUID) -> Record:
    record = get_record_by_id(actor_of(request), record_id)
    check_monthly_cap(actor_of(request), record.project.workspace_id)
    return record


def person_of(request: Request) -> Actor:
    """Refuse a token before its request body is judged."""
    actor = actor_of(request)
    actor.require_person()
    return actor
