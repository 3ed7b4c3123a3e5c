"""A person's account, connections and memory. allauth has passwords and second factors."""

from uuid import UUID

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from hark.common.errors import Invalid
from hark.server.accounts import tokens
from hark.server.accounts.actor import Right
from hark.server.accounts.members import change_email, rename_self
from hark.server.accounts.models import User
from hark.server.accounts.oauth import grants
from hark.server.notices.digests import set_digest, wants_digest
from hark.server.projects.access import access_to, get_project, list_projects, proposing_in
from hark.server.projects.actions import open_memory
from hark.server.records.reading import queries
from hark.server.records.review import verdicts
from hark.server.records.review.inbox import read_pending
from hark.server.web.forms import EmailForm, NameForm, TokenForm
from hark.server.web.sent_once import as_outcome
from hark.server.web.visit import Visit, person, project_view
from hark.server.work.models import Receipt


def account(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    form = NameForm(request.POST or None, initial={"name": str(actor.user)})
    if form.is_valid():
        with form.showing_refusals():
            rename_self(actor, name=form.cleaned_data["name"])
            messages.success(request, "Saved.")
            return redirect("account")
    context = {"form": form, "wants_digest": wants_digest(actor)}
    return render(request, "account.html", context, status=form.status)


@sensitive_post_parameters()
def email(request: HttpRequest) -> HttpResponse:
    """Change the address. That takes the password, since its holder can reset the password."""
    actor = person(request)
    form = EmailForm(request.POST or None)
    if form.is_valid():
        with form.showing_refusals():
            _check_password(actor.user, form.cleaned_data["password"])
            change_email(actor, email=form.cleaned_data["email"])
            messages.success(request, f"You now sign in as {actor.user.email}.")
            return redirect("account")
    return render(request, "email.html", {"form": form}, status=form.status)


def _check_password(user: User, password: str) -> None:
    try:
        is_right = get_adapter().reauthenticate(user, password)
    except ValidationError as throttled:
        raise Invalid(throttled.messages[0], field="password") from None
    if not is_right:
        raise Invalid("That is not your password.", field="password")


@require_POST
def digest(request: HttpRequest) -> HttpResponse:
    wanted = "wanted" in request.POST
    set_digest(person(request), wanted=wanted)
    message = "You get one email a day, if something awaits you." if wanted else "No more digests."
    messages.success(request, message)
    return redirect("account")


@never_cache
def connections(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    secret = ""
    projects = {project.code: str(project) for project in list_projects(actor)}
    proposing = proposing_in(actor)
    form = TokenForm(request.POST or None, projects, may_propose=bool(proposing))
    if form.is_valid():
        with form.showing_refusals():
            code = form.cleaned_data.pop("project")
            project_id = get_project(actor, code).pk if code else None
            # No redirect: the secret must not pass through a session or a cookie.
            _, secret = tokens.create_token(actor, project_id=project_id, **form.cleaned_data)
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
def revoke_token(request: HttpRequest, id: UUID) -> HttpResponse:
    tokens.revoke_token(person(request), token_id=id)
    messages.success(request, "Revoked. Its next call will be refused.")
    return redirect("connections")


@require_POST
def revoke_grant(request: HttpRequest, id: UUID) -> HttpResponse:
    grants.revoke_grant(person(request), grant_id=id)
    messages.success(request, "Revoked. That client must sign in again.")
    return redirect("connections")


def memory(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    project = open_memory(actor)
    visit = Visit(request, access_to(actor, project))
    records = project.records.whole()
    in_force = records.in_force().order_by("-kind", "-changed_position")
    past = records.exclude(pk__in=in_force.values("pk")).filter(pending=None)
    pending_ids = queries.awaiting_review(project).values_list("pk", flat=True)[:20]
    private = Receipt.objects.filter(session__user=actor.user, is_private=True).order_by("-pk")
    receipts = private.exclude(told=None).select_related("session__project")
    return visit.render(
        "memory.html",
        pending=read_pending(list(pending_ids)),
        page=visit.page(in_force, 50),
        past=past.order_by("-changed_position")[:20],
        projects=list(list_projects(actor)),
        receipts=receipts.prefetch_related("told__record")[:5],
    )


@require_POST
@project_view(Right.REVIEW, or_memory=True)
def tie(visit: Visit, ref: str) -> HttpResponse:
    """Limit a personal record to one project, or let it hold in all of them."""
    record = queries.get_record(visit.access, ref)
    code = visit.request.POST.get("to")
    project = get_project(visit.actor, code) if code else None
    verdicts.tie(visit.actor, record, to=project)
    where = f"only in {project.code}" if project else "in all your projects"
    messages.success(visit.request, f"{record.ref} now holds {where}.")
    return redirect("memory")
