"""A person's own account. allauth has the pages for passwords and second factors."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hark.accounts.members import rename_self
from hark.notices.digests import set_digest, wants_digest
from hark.web.forms import NameForm
from hark.web.visit import person


def account(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    form = NameForm(request.POST or None, initial={"name": str(actor.user)})
    if form.is_valid():
        with form.showing_refusals():
            rename_self(actor, name=form.cleaned_data["name"])
            messages.success(request, "Saved.")
            return redirect("account")
    return render(
        request,
        "account.html",
        {"form": form, "wants_digest": wants_digest(actor)},
        status=form.status,
    )


@require_POST
def digest(request: HttpRequest) -> HttpResponse:
    wanted = "wanted" in request.POST
    set_digest(person(request), wanted=wanted)
    messages.success(
        request,
        "You get one email a day, if something awaits you." if wanted else "No more digests.",
    )
    return redirect("account")
