"""Pages about the installation itself."""

from allauth.account.utils import perform_login
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from hark.accounts import first_owner
from hark.errors import NotFound
from hark.web.forms import SetupForm


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        connection.cursor().execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"database": "down"}, status=503)
    return JsonResponse({"database": "ok"})


@login_not_required
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not first_owner.is_setup_key(key):
        raise NotFound("This set-up link has been used, or is not the one that Hark printed.")
    form = SetupForm(request.POST or None)
    if form.is_valid():
        with form.showing_refusals():
            owner = first_owner.create_first_owner(**form.cleaned_data)
            response: HttpResponse = perform_login(request, owner, email_verification="none")
            return response
    return render(request, "setup.html", {"form": form}, status=form.status)
