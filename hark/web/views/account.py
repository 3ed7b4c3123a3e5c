"""A person's own account. allauth has the pages for passwords and second factors."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from hark.accounts.members import rename_self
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
    return render(request, "account.html", {"form": form}, status=form.status)
