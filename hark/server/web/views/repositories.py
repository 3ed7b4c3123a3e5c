"""Link, replace, unlink and sync a project's repositories. A form names one by its key."""

from dataclasses import replace

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.records.reading.repositories import tied_to
from hark.server.repos import actions, linking
from hark.server.repos.models import Repository
from hark.server.transfer.exports.held import allow_replacing, note_imported, read_held
from hark.server.transfer.exports.linked_folder import ask_for_export
from hark.server.transfer.imports.receiving import import_held_file
from hark.server.web.forms import NewRepositoryForm, RepositoryForm
from hark.server.web.views.settings import done, page
from hark.server.web.visit import Visit, project_view

_LINKED = "Linked. Hark is reading the repository."


@require_POST
@project_view(Right.MANAGE)
def link(visit: Visit) -> HttpResponse:
    visit.access.require_open()  # or the refusal would go on a form that is not shown
    key = _key(visit)
    form = RepositoryForm(visit.request.POST, key=key)
    if form.is_valid():
        old = actions.linked_repository(visit.project, key)
        location = form.cleaned_data["location"]
        if old and "replace" not in visit.request.POST and linking.is_another(old, location):
            return _confirm(visit, old, form=form)
        with form.showing_refusals():
            linking.link_repository(visit.access, **form.cleaned_data, name=key)
            return done(visit, _LINKED)
    return page(visit, form)


@project_view(Right.MANAGE)
def add(visit: Visit) -> HttpResponse:
    """`hark init` leads here, with the name and the location filled in."""
    visit.access.require_open()
    request = visit.request
    initial = {name: request.GET.get(name, "") for name in ("name", "location")}
    form = NewRepositoryForm(request.POST or None, initial={**initial, "export": True})
    if form.is_valid():
        with form.showing_refusals():
            linking.link_repository(visit.access, **form.cleaned_data, is_new=True)
            return done(visit, _LINKED)
    return visit.render("project/add_repository.html", status=form.status, form=form)


@project_view(Right.MANAGE)
def unlink(visit: Visit) -> HttpResponse:
    key = _key(visit)
    if visit.request.method == "POST":
        linking.unlink_repository(visit.access, name=key)
        return done(visit, "Unlinked. The exported files stay where they are.")
    repository = actions.linked_repository(visit.project, key)
    return _confirm(visit, repository) if repository else redirect("settings", visit.project.code)


@require_POST
@project_view(Right.PROPOSE)
def sync(visit: Visit) -> HttpResponse:
    repository = actions.sync_repository(visit.access, _key(visit))
    if repository.is_remote:
        return done(visit, "Hark is asking the forge. Reload in a moment.")
    return done(visit, "" if repository.sync_error else "The repository has been read.")


@require_POST
@project_view(Right.PROPOSE)
def export(visit: Visit) -> HttpResponse:
    ask_for_export(visit.access, actions.get_repository(visit.access, _key(visit)))
    return done(visit, "Hark is writing the files.")


@require_POST
@project_view(Right.MANAGE)
def held(visit: Visit) -> HttpResponse:
    posted = visit.request.POST
    repository = actions.get_repository(visit.access, _key(visit))
    name = posted.get("file", "").replace("\0", "")
    if "import" in posted:
        content = read_held(visit.access, repository, name)
        batch = import_held_file(replace(visit.access, repo=repository.key), name, content)
        note_imported(repository, name, content, batch.pk)
        return redirect(batch)
    checksum = posted.get("checksum", "").replace("\0", "")
    allow_replacing(visit.access, repository, name, checksum=checksum)
    return done(visit, f"Hark is replacing {name}.")


def _key(visit: Visit) -> str:
    request = visit.request
    return request.POST.get("repo", request.GET.get("repo", "")).replace("\0", "")


def _confirm(
    visit: Visit, repository: Repository, form: RepositoryForm | None = None
) -> HttpResponse:
    return visit.render(
        "project/leave_repository.html", repository=repository, tied=tied_to(repository), form=form
    )
