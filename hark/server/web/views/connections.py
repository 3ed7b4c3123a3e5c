"""A person's tokens and OAuth grants, and how to connect each agent."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hark.server.accounts import tokens
from hark.server.accounts.oauth import grants
from hark.server.projects.access import get_project, list_projects, proposing_in
from hark.server.web.forms import TokenForm
from hark.server.web.sent_once import as_outcome
from hark.server.web.visit import person


@never_cache
def connections(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    secret = ""
    projects = {project.code: str(project) for project in list_projects(actor)}
    proposing = proposing_in(actor)
    form = TokenForm(request.POST or None, projects, may_propose=bool(proposing))
    if form.is_valid():
        with form.showing_refusals():
            code = form.cleaned_data["project"]
            # No redirect: the secret must not pass through a session or a cookie.
            _, secret = tokens.create_token(
                actor,
                name=form.cleaned_data["name"],
                can_write=form.cleaned_data["can_write"],
                expires_at=form.cleaned_data["expires_at"],
                service=form.cleaned_data["service"],
                project_id=get_project(actor, code).pk if code else None,
            )
            form = TokenForm(None, projects, may_propose=bool(proposing))
    context = {
        "form": form,
        "tokens": tokens.list_tokens(actor),
        "grants": grants.list_grants(actor),
        "proposing": proposing,
        "secret": secret,
        "mcp_url": settings.HARK_MCP_URL,
    }
    page = render(request, "connections.html", context, status=form.status)
    return as_outcome(page) if secret else page


@require_POST
def revoke(request: HttpRequest, id: UUID) -> HttpResponse:
    tokens.revoke_token(person(request), token_id=id)
    messages.success(request, "Revoked. Its next call will be refused.")
    return redirect("connections")


@require_POST
def disconnect(request: HttpRequest, id: UUID) -> HttpResponse:
    grants.revoke_grant(person(request), grant_id=id)
    messages.success(request, "Revoked. That client must sign in again.")
    return redirect("connections")
