"""A project's settings: its name, trust level, notifications and repositories, and deleting it."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.notices import webhooks
from hark.server.projects.actions import (
    delete_project,
    rename_project,
    set_archived,
    set_trust_level,
)
from hark.server.records.reading.repositories import tied_to
from hark.server.repos import actions, linking
from hark.server.repos.deliveries import webhook_secret
from hark.server.repos.models import Repository
from hark.server.transfer.exports.foreign_files import (
    allow_replacing,
    note_imported,
    read_foreign_file,
)
from hark.server.transfer.exports.linked_folder import ask_for_export
from hark.server.transfer.imports.receiving import import_held_file
from hark.server.web import trust_table
from hark.server.web.forms import (
    DeleteForm,
    NewRepositoryForm,
    NotificationForm,
    RepositoryForm,
    TrustForm,
)
from hark.server.web.outcomes import return_path
from hark.server.web.visit import Visit, project_view

_LINKED = "Linked. Hark is reading the repository."


@project_view()
def settings(visit: Visit) -> HttpResponse:
    return _settings_page(visit)


def _settings_page(
    visit: Visit, refused: RepositoryForm | NotificationForm | None = None
) -> HttpResponse:
    """Render the settings, with the form that was refused in the place of its fresh one."""
    project = visit.project
    if not project.is_ordinary:
        return redirect("imports", project.code)
    repositories = sorted(project.repositories.all(), key=lambda repo: not repo.is_primary)
    if not (repositories and repositories[0].is_primary):
        repositories.insert(0, Repository(id=project.pk, project=project))
    files = list(project.exported_files.all())
    may_manage = Right.MANAGE in visit.access.rights
    cards = []
    for repository in repositories:
        form = RepositoryForm.of(repository)
        if isinstance(refused, RepositoryForm) and refused.key == repository.key:
            form = refused
        exported = [file for file in files if file.repo == repository.key]
        secret = webhook_secret(visit.actor, repository) if may_manage and repository.forge else ""
        cards.append((repository, form, secret, exported))
    notice = webhooks.get_webhook(project) if may_manage else None
    return visit.render(
        "project/settings.html",
        status=refused.status if refused else 200,
        notice=notice,
        notice_form=refused if isinstance(refused, NotificationForm) else NotificationForm(),
        notice_secret=notice and webhooks.signing_secret(visit.actor, notice),
        levels=trust_table.LEVELS,
        outcomes=trust_table.OUTCOMES,
        repositories=cards,
        primary=repositories[0],
    )


@require_POST
@project_view(Right.MANAGE)
def trust(visit: Visit) -> HttpResponse:
    level = TrustForm(visit.request.POST).cleaned_or_refused()["level"]
    set_trust_level(visit.access, level=level)
    return _saved(visit, f"Trust is now {level}. What already awaits review stays there.")


@require_POST
@project_view(Right.MANAGE)
def rename(visit: Visit) -> HttpResponse:
    rename_project(visit.access, name=visit.request.POST.get("name", ""))
    return _saved(visit, f"Renamed. Its code stays {visit.project.code}.")


@require_POST
@project_view(Right.MANAGE)
def notify(visit: Visit) -> HttpResponse:
    if "remove" in visit.request.POST:
        webhooks.set_webhook(visit.access, url="")
        return _saved(visit, "Removed. Hark posts nothing more.")
    visit.access.require_open()
    form = NotificationForm(visit.request.POST)
    if form.is_valid():
        with form.showing_refusals():
            had_one = webhooks.get_webhook(visit.project)
            webhooks.set_webhook(visit.access, url=form.cleaned_data["url"])
            message = "Saved. Hark posts there when something new needs review."
            if had_one:
                message += " It has a new signing secret: give that to the receiver."
            return _saved(visit, message)
    return _settings_page(visit, form)


@require_POST
@project_view(Right.MANAGE)
def archive(visit: Visit) -> HttpResponse:
    archived = "allow" not in visit.request.POST
    set_archived(visit.access, archived=archived)
    message = "It is read-only now." if archived else "It takes changes again."
    return _saved(visit, message)


@project_view(Right.MANAGE)
def delete(visit: Visit) -> HttpResponse:
    form = DeleteForm(visit.request.POST or None)
    if form.is_valid():
        with form.showing_refusals():
            delete_project(visit.access, code=form.cleaned_data["code"])
            messages.success(visit.request, f"{visit.project.code} has been deleted.")
            return redirect("projects")
    return visit.render("project/delete.html", form=form)


def _saved(visit: Visit, message: str) -> HttpResponse:
    messages.success(visit.request, message)
    return redirect(return_path(visit.request) or reverse("settings", args=[visit.project.code]))


@require_POST
@project_view(Right.MANAGE)
def link(visit: Visit) -> HttpResponse:
    form = RepositoryForm(visit.request.POST, key=_repository_key(visit))
    return link_or_ask(visit, form) or _settings_page(visit, form)


def link_or_ask(visit: Visit, form: RepositoryForm) -> HttpResponse | None:
    """Link the repository, or ask before it replaces another. Return None if it is refused."""
    visit.access.require(Right.MANAGE)
    visit.access.require_open()  # or the refusal would go on a form that is not shown
    if form.is_valid():
        old = actions.linked_repository(visit.project, form.key)
        location = form.cleaned_data["location"]
        if old and "replace" not in visit.request.POST and linking.is_another(old, location):
            return _confirm_leaving(visit, old, form)
        with form.showing_refusals():
            linking.link_repository(visit.access, **form.cleaned_data, name=form.key)
            return _saved(visit, _LINKED)
    return None


@project_view(Right.MANAGE)
def add_repository(visit: Visit) -> HttpResponse:
    """Link another repository. `hark init` leads here, with name and location filled in."""
    visit.access.require_open()
    request = visit.request
    initial = {name: request.GET.get(name, "") for name in ("name", "location")}
    form = NewRepositoryForm(request.POST or None, initial={**initial, "export": True})
    if form.is_valid():
        with form.showing_refusals():
            linking.link_repository(visit.access, **form.cleaned_data, is_new=True)
            return _saved(visit, _LINKED)
    return visit.render("project/add_repository.html", form=form)


@project_view(Right.MANAGE)
def unlink(visit: Visit) -> HttpResponse:
    key = _repository_key(visit)
    if visit.request.method == "POST":
        linking.unlink_repository(visit.access, name=key)
        return _saved(visit, "Unlinked. The exported files stay where they are.")
    if repository := actions.linked_repository(visit.project, key):
        return _confirm_leaving(visit, repository, None)
    return redirect("settings", visit.project.code)


@require_POST
@project_view(Right.PROPOSE)
def sync(visit: Visit) -> HttpResponse:
    repository = actions.sync_repository(visit.access, _repository_key(visit))
    if repository.is_remote:
        return _saved(visit, "Hark is asking the forge. Reload in a moment.")
    return _saved(visit, "" if repository.sync_error else "The repository has been read.")


@require_POST
@project_view(Right.PROPOSE)
def export(visit: Visit) -> HttpResponse:
    ask_for_export(visit.access, actions.get_repository(visit.access, _repository_key(visit)))
    return _saved(visit, "Hark is writing the files.")


@require_POST
@project_view(Right.MANAGE)
def resolve_held_file(visit: Visit) -> HttpResponse:
    """Import or replace an exported file that somebody has edited."""
    posted = visit.request.POST
    repository = actions.get_repository(visit.access, _repository_key(visit))
    name = posted.get("file", "").replace("\0", "")
    if "import" in posted:
        content = read_foreign_file(visit.access, repository, name)
        batch = import_held_file(replace(visit.access, repo=repository.key), name, content)
        note_imported(repository, name, content, batch.pk)
        return redirect(batch)
    checksum = posted.get("checksum", "").replace("\0", "")
    allow_replacing(visit.access, repository, name, checksum=checksum)
    return _saved(visit, f"Hark is replacing {name}.")


def _repository_key(visit: Visit) -> str:
    request = visit.request
    return request.POST.get("repo", request.GET.get("repo", "")).replace("\0", "")


def _confirm_leaving(visit: Visit, old: Repository, form: RepositoryForm | None) -> HttpResponse:
    """Ask before a repository is unlinked, or replaced by the one that `form` names."""
    tied = tied_to(old)
    return visit.render("project/leave_repository.html", repository=old, tied=tied, form=form)
