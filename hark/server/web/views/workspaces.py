"""Workspaces, their members, and invitations."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hark.common.errors import Conflict
from hark.server.accounts import invitations
from hark.server.accounts import members as actions
from hark.server.accounts.actor import Right
from hark.server.accounts.models import Role, Workspace
from hark.server.accounts.quotas import calls_this_month
from hark.server.projects.access import list_memberships, list_projects
from hark.server.projects.actions import delete_workspace, open_workspace_rules
from hark.server.web.forms import InvitationForm, NameForm, RoleForm
from hark.server.web.visit import person


def workspaces(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    form = NameForm(request.POST or None)
    if form.is_valid():
        with form.showing_refusals():
            workspace = actions.create_workspace(actor, name=form.cleaned_data["name"])
            return redirect("members", workspace.pk)
    context = {
        "memberships": list_memberships(actor),
        "form": form if actions.may_create_workspace(actor) else None,
    }
    return render(request, "workspaces.html", context, status=form.status)


@never_cache
def members(request: HttpRequest, id: UUID) -> HttpResponse:
    return _members_page(request, actions.get_workspace(person(request), id), InvitationForm())


@require_POST
def invite(request: HttpRequest, id: UUID) -> HttpResponse:
    actor = person(request)
    form = InvitationForm(request.POST)
    workspace = actions.get_workspace(actor, id)
    if not form.is_valid():
        return _members_page(request, workspace, form)
    email = invitations.invite(actor, workspace, **form.cleaned_data).email
    if email and settings.HARK_SENDS_MAIL:
        messages.success(request, f"Hark is mailing {email}.")
    else:
        messages.success(request, "Copy the link below, and send it.")
    return redirect("members", id)


@require_POST
def withdraw(request: HttpRequest, id: UUID, invitation_id: UUID) -> HttpResponse:
    invitations.withdraw(person(request), id, invitation_id=invitation_id)
    messages.success(request, "That link no longer works.")
    return redirect("members", id)


@require_POST
def role(request: HttpRequest, id: UUID, user_id: UUID) -> HttpResponse:
    role = RoleForm(request.POST).cleaned_or_refused()["role"]
    try:
        actions.change_role(person(request), id, user_id=user_id, role=role)
        messages.success(request, "The role has changed, for their agents too.")
    except Conflict as conflict:
        messages.error(request, str(conflict))
    return redirect("members", id)


@require_POST
def rename(request: HttpRequest, id: UUID) -> HttpResponse:
    actions.rename_workspace(person(request), id, name=request.POST.get("name", ""))
    messages.success(request, "Renamed.")
    return redirect("members", id)


def delete(request: HttpRequest, id: UUID) -> HttpResponse:
    actor = person(request)
    workspace = actions.get_workspace(actor, id)
    actor.require(Right.MANAGE, id)
    if request.method == "POST":
        delete_workspace(actor, workspace)
        messages.success(request, "The workspace has been deleted.")
        return redirect("workspaces")
    context = {"workspace": workspace, "projects": list_projects(actor).filter(workspace=id)}
    return render(request, "delete_workspace.html", context)


def remove(request: HttpRequest, id: UUID, user_id: UUID) -> HttpResponse:
    actor = person(request)
    if request.method != "POST":
        membership = actions.get_membership(actor, id, user_id=user_id)
        tokens, grants = actions.credentials_lost(membership)
        context = {"membership": membership, "credentials": [*tokens, *grants]}
        return render(request, "remove_member.html", context)
    try:
        actions.remove_member(actor, id, user_id=user_id)
    except Conflict as conflict:
        messages.error(request, str(conflict))
        return redirect("members", id)
    if user_id == actor.user.pk:
        messages.success(request, "You have left the workspace.")
        return redirect("workspaces")
    messages.success(request, "Removed. Their agents no longer reach this workspace.")
    return redirect("members", id)


@login_not_required
@never_cache
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    invitation = invitations.get(key)
    if not request.user.is_authenticated:
        request.session[invitations.SESSION_KEY] = key
    elif request.method == "POST":
        invitations.accept(person(request), key)
        request.session.pop(invitations.SESSION_KEY, None)
        messages.success(request, f"You have joined {invitation.workspace}.")
        return redirect("projects")
    return render(request, "invitation.html", {"invitation": invitation})


def _members_page(request: HttpRequest, workspace: Workspace, form: InvitationForm) -> HttpResponse:
    actor = person(request)
    may_manage = Right.MANAGE in actor.rights_in(workspace.pk)
    pending = invitations.list_invitations(actor, workspace.pk) if may_manage else []
    context = {
        "workspace": workspace,
        "memberships": workspace.memberships.select_related("user").order_by("pk"),
        "invitations": [(invitation, invitations.link(invitation)) for invitation in pending],
        "may_manage": may_manage,
        "roles": Role.choices,
        "form": form,
        "cap": settings.HARK_MONTHLY_CAP,
        "calls": calls_this_month(workspace.pk),
    }
    return render(request, "members.html", context, status=form.status)


def workspace_rules(request: HttpRequest, id: UUID) -> HttpResponse:
    return redirect("rules", open_workspace_rules(person(request), id).code)


def of_own_workspace(request: HttpRequest, route: str) -> HttpResponse:
    """Lead from the menu to a workspace's page, or to the list if there is a choice."""
    ids = list(list_memberships(person(request)).values_list("workspace", flat=True)[:2])
    return redirect(route, ids[0]) if len(ids) == 1 else redirect("workspaces")
