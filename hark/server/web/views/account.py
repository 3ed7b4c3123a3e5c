"""A person's own account. allauth has the pages for passwords and second factors."""

from allauth.account.adapter import get_adapter
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from hark.common.errors import Invalid
from hark.server.accounts.members import change_email, rename_self
from hark.server.accounts.models import User
from hark.server.notices.digests import set_digest, wants_digest
from hark.server.web.forms import EmailForm, NameForm
from hark.server.web.visit import person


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


@sensitive_post_parameters()
def email(request: HttpRequest) -> HttpResponse:
    """Whoever holds the address can reset the password, so it takes the password to change."""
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
    messages.success(
        request,
        "You get one email a day, if something awaits you." if wanted else "No more digests.",
    )
    return redirect("account")
