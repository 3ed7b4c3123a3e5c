"""A form that is sent after a sign-out in another tab leads back to its page.

`static/js/drafts.js` then puts back what was typed. A cookie tells it that nothing was saved.
"""

from typing import Any

from django.contrib import messages
from django.contrib.auth import middleware
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.csrf import csrf_failure as refuse_form

UNSAVED_COOKIE = "hark_unsaved"


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        return _back_to_the_form(request) or super().handle_no_permission(request, view_func)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Lead back to the form, since signing in again outdates the token of an open page."""
    return _back_to_the_form(request) or refuse_form(request, reason)


def _back_to_the_form(request: HttpRequest) -> HttpResponseRedirect | None:
    page = request.headers.get("Referer", "")
    is_from_here = url_has_allowed_host_and_scheme(page, {request.get_host()})
    is_harks_form = request.resolver_match and not request.path.startswith("/accounts/")
    is_a_page = "text/html" in request.headers.get("Accept", "")
    if not (request.method == "POST" and is_from_here and is_harks_form and is_a_page):
        return None
    messages.warning(request, "You had been signed out, so that was not saved. Send it again.")
    response = HttpResponseRedirect(page)
    response.set_cookie(UNSAVED_COOKIE, "1", max_age=60, samesite="Lax")
    return response
