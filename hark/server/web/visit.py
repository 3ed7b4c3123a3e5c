"""The request, actor and project that every page of a project needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from hark.server.accounts.actor import Actor, Right
from hark.server.accounts.models import User
from hark.server.projects.access import (
    Access,
    access_to,
    find_memory,
    get_project,
)
from hark.server.projects.models import Project
from hark.server.records.review.inbox import count_waiting
from hark.server.web import navigation
from hark.server.web.paging import Page, paged

M = TypeVar("M")


def person(request: HttpRequest) -> Actor:
    assert isinstance(request.user, User)  # LoginRequiredMiddleware has seen to it
    return Actor.person(request.user)


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    access: Access

    @property
    def actor(self) -> Actor:
        return self.access.actor

    @property
    def project(self) -> Project:
        return self.access.project

    def render(self, template: str, *, status: int = 0, **context: Any) -> HttpResponse:
        """Render a page of the project. Its status is 400 if its `form` has errors."""
        match = self.request.resolver_match
        route = (match and match.url_name) or ""
        rights = self.access.rights
        kind = context["record"].spec if "record" in context else context.get("kind")
        may = {right.name.lower(): True for right in rights}
        may["change"] = Right.MANAGE in rights and not self.project.is_archived
        shell = {
            **navigation.context_for(self.project, route, kind),
            "project": self.project,
            "may": may,
            "waiting": count_waiting(self.actor, [self.project]),
        }
        form = context.get("form")
        status = status or (form.status if form else 200)
        return render(self.request, template, shell | context, status=status)

    def page(self, rows: QuerySet[Any, M] | Sequence[M], size: int) -> Page[M]:
        return paged(self.request, rows, size)


ProjectView = Callable[Concatenate[Visit, ...], HttpResponseBase]


def project_view(
    right: Right = Right.READ, *, or_memory: bool = False
) -> Callable[[ProjectView], Callable[..., HttpResponseBase]]:
    """Turn the URL's project code into a `Visit`. Actions check rights themselves too."""

    def decorate(view: ProjectView) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def with_project(request: HttpRequest, code: str, **arguments: Any) -> HttpResponseBase:
            actor = person(request)
            memory = find_memory(actor) if or_memory and code.startswith("M-") else None
            project = memory if memory and memory.code == code else get_project(actor, code)
            access = access_to(actor, project)
            access.require(right)
            return view(Visit(request, access), **arguments)

        return with_project

    return decorate
