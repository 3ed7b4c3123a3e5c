"""A project's trust level, repository, webhook and end."""

from contextlib import suppress

from django.conf import settings as django_settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from hark.accounts.actor import Right
from hark.base.errors import Invalid
from hark.exports.held import allow_replacing, as_import
from hark.imports.receiving import start_batch
from hark.lib.sealing import Unsealable
from hark.notices import webhooks
from hark.notices.models import Webhook
from hark.projects.actions import delete_project, rename_project, set_archived, set_trust_level
from hark.projects.trust import TrustLevel
from hark.repos import actions, linking
from hark.repos.deliveries import webhook_secret
from hark.repos.models import Repository
from hark.web import trust_table
from hark.web.forms import DeleteForm, RepositoryForm, TrustForm, WebhookForm
from hark.web.visit import Visit, project_view

_SHOWN_IN_FORM = ("location", "export", "export_branch", "forge")


@project_view()
def settings(visit: Visit) -> HttpResponse:
    return _page(visit, None)


@require_POST
@project_view(Right.MANAGE)
def trust(visit: Visit) -> HttpResponse:
    form = TrustForm(visit.request.POST)
    if not form.is_valid():
        raise Invalid("Choose one of the four trust levels.")
    level = TrustLevel(form.cleaned_data["level"])
    set_trust_level(visit.access, level=level)
    return _done(visit, f"Trust is now {level}. What is already in the queue stays there.")


@require_POST
@project_view(Right.MANAGE)
def link(visit: Visit) -> HttpResponse:
    visit.access.require_open()  # or the refusal would go on a form that is not shown
    form = RepositoryForm(visit.request.POST)
    if form.is_valid():
        with form.showing_refusals():
            linking.link_repository(visit.access, **form.cleaned_data)
            return _done(visit, "Linked. Hark is reading the repository.")
    return _page(visit, form)


@require_POST
@project_view(Right.MANAGE)
def unlink(visit: Visit) -> HttpResponse:
    linking.unlink_repository(visit.access)
    return _done(visit, "Unlinked. The exported files stay where they are.")


@require_POST
@project_view(Right.PROPOSE)
def sync(visit: Visit) -> HttpResponse:
    repository = actions.sync_repository(visit.access)
    if repository.is_remote:
        return _done(visit, "Hark is asking the forge. Reload in a moment.")
    return _done(visit, "" if repository.sync_error else "The repository has been read.")


@require_POST
@project_view(Right.MANAGE)
def held(visit: Visit) -> HttpResponse:
    posted = visit.request.POST
    name = posted.get("file", "").replace("\0", "")
    if "import" in posted:
        file = as_import(visit.access, name)
        return redirect(start_batch(visit.access, [file], [], more=False))
    allow_replacing(visit.access, name, checksum=posted.get("checksum", "").replace("\0", ""))
    return _done(visit, f"Hark is replacing {name}.")


@require_POST
@project_view(Right.MANAGE)
def rename(visit: Visit) -> HttpResponse:
    rename_project(visit.access, name=visit.request.POST.get("name", ""))
    return _done(visit, f"Renamed. Its code stays {visit.project.code}.")


@require_POST
@project_view(Right.MANAGE)
def notify(visit: Visit) -> HttpResponse:
    if "remove" in visit.request.POST:
        webhooks.set_webhook(visit.access, url="")
        return _done(visit, "Removed. Hark posts nothing more.")
    visit.access.require_open()
    form = WebhookForm(visit.request.POST)
    if form.is_valid():
        with form.showing_refusals():
            had_one = webhooks.get_webhook(visit.project)
            webhooks.set_webhook(visit.access, url=form.cleaned_data["url"])
            message = "Saved. Hark posts there when something new needs review."
            new_secret = " It has a new signing secret: give that to the receiver."
            return _done(visit, message + new_secret * bool(had_one))
    return _page(visit, None, form)


@require_POST
@project_view(Right.MANAGE)
def archive(visit: Visit) -> HttpResponse:
    archived = "reopen" not in visit.request.POST
    set_archived(visit.access, archived=archived)
    return _done(
        visit, "Archived. It can be read, and takes no changes." if archived else "Reopened."
    )


@project_view(Right.MANAGE)
def delete(visit: Visit) -> HttpResponse:
    form = DeleteForm(visit.request.POST or None)
    if form.is_valid():
        with form.showing_refusals():
            delete_project(visit.access, code=form.cleaned_data["code"])
            messages.success(visit.request, f"{visit.project.code} has been deleted.")
            return redirect("projects")
    return visit.render("project/delete.html", status=form.status, form=form)


def _done(visit: Visit, message: str) -> HttpResponse:
    messages.success(visit.request, message)
    return redirect("settings", visit.project.code)


def _page(
    visit: Visit, form: RepositoryForm | None, notice_form: WebhookForm | None = None
) -> HttpResponse:
    repository = actions.linked_repository(visit.project)
    initial = {name: getattr(repository, name) for name in _SHOWN_IN_FORM} if repository else {}
    form = form or RepositoryForm(initial={"export": True, **initial})
    notice = webhooks.get_webhook(visit.project)
    notice_form = notice_form or WebhookForm()
    return visit.render(
        "project/settings.html",
        status=max(form.status, notice_form.status),
        notice=notice,
        notice_form=notice_form,
        notice_secret=_secret(visit, notice),
        levels=trust_table.LEVELS,
        rows=trust_table.ROWS,
        repository=repository,
        form=form,
        webhook=_webhook(visit, repository),
        files=visit.project.exported_files.all(),
    )


def _secret(visit: Visit, notice: Webhook | None) -> str:
    with suppress(Unsealable):  # the secret key has changed, which its last error says
        if notice and Right.MANAGE in visit.access.rights:
            return webhooks.signing_secret(visit.actor, notice)
    return ""


def _webhook(visit: Visit, repository: Repository | None) -> dict[str, str] | None:
    if not (repository and repository.forge and Right.MANAGE in visit.access.rights):
        return None
    url = django_settings.HARK_BASE_URL + reverse("webhook", args=[repository.pk])
    return {"url": url, "secret": webhook_secret(visit.actor, repository)}
