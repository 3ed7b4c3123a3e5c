"""A form that is sent twice acts once, and both requests get its answer.

Django masks the CSRF token anew for each page, so that token already tells one page from another.
"""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from django.contrib import auth, messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.template.response import SimpleTemplateResponse
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from hark.common.errors import Conflict, Refusal
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.core.sealing import seal, unseal
from hark.server.web.middleware import refusal_page
from hark.server.web.models import Submission
from hark.server.web.refusals import for_a_person

KEPT_FOR = timedelta(hours=1)
DOUBLE_CLICK_WINDOW = timedelta(seconds=30)
WAIT_SECONDS = 30
HEADER = "Hark-Page"  # by which a script sends the token that a form would

_SIGN_UPS = ("account_signup", "socialaccount_signup")
_KEPT_HEADERS = ("Location", "Content-Type", "Cache-Control")
_ALREADY_SENT = "That form had already been sent, so nothing was done a second time."


def as_outcome(response: HttpResponse) -> HttpResponse:
    """Mark a page that shows what a form did. Other forms answer with a redirect."""
    vars(response)["is_outcome"] = True
    return response


class SentOnce(MiddlewareMixin):
    """This middleware calls the view itself, since a dropped request reaches no later hook."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponse], args: Any, kwargs: Any
    ) -> HttpResponse | None:
        if not (token := _page_token(request, view)):
            return None
        secret = _contents(request, token)
        key = {"page": _digest(token), "request": _digest(secret)}
        try:
            if earlier := _claim(**key):
                return _repeat(request, earlier, secret)
            return _run(request, partial(view, request, *args, **kwargs), key, secret)
        except Refusal as refusal:
            return refusal_page(request, for_a_person(refusal), status=refusal.status)


def _page_token(request: HttpRequest, view: Callable[..., HttpResponse]) -> str:
    match = request.resolver_match
    if request.method != "POST" or match is None:
        return ""
    token = request.headers.get(HEADER, "")
    is_a_form = view.__module__.startswith("hark.server.web.views") or match.url_name in _SIGN_UPS
    is_a_form &= not getattr(view, "csrf_exempt", False)
    # The inbox's script keeps its page, and each of its verdicts names a revision.
    if is_a_form and request.headers.get("Accept") != "application/json":
        token = request.POST.get("csrfmiddlewaretoken", "")
    return token if len(token) == CSRF_TOKEN_LENGTH else ""


def _contents(request: HttpRequest, token: str) -> str:
    files = []
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            files.append(upload.name)
            files += [hashlib.sha256(chunk).hexdigest() for chunk in upload.chunks()]
            upload.seek(0)
    is_json = request.content_type == "application/json"
    fields = request.body.decode("latin-1") if is_json else sorted(request.POST.lists())
    match = request.resolver_match
    may_sign_in = match and match.url_name in (*_SIGN_UPS, "setup")
    sender = "" if may_sign_in else str(request.user.pk)
    return json.dumps([token, sender, request.get_full_path(), fields, files])


def _digest(text: str) -> str:
    return salted_hmac("hark.submission", text, algorithm="sha256").hexdigest()


def _claim(page: str, request: str) -> Submission | None:
    """Return None if this request is to act. Else wait for the first, and return its row."""
    Submission.objects.filter(at__lt=clock.now() - KEPT_FOR).delete()
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        row, is_new = Submission.objects.get_or_create(page=page, defaults={"request": request})
        if is_new:
            return None
        if row.request != request:
            Submission.objects.filter(page=page, request=row.request).delete()
        elif row.outcome:
            return row
        else:
            time.sleep(0.05)
    raise Conflict("Hark is still at work on this form. See what came of it before you try again.")


def _run(
    request: HttpRequest, view: Callable[[], HttpResponse], key: dict[str, str], secret: str
) -> HttpResponse:
    row = Submission.objects.filter(**key)
    was_signed_in = request.user.is_authenticated
    outcome = None
    try:
        response = view()
        if response.status_code in (202, 302, 303) or vars(response).get("is_outcome"):
            outcome = _outcome(request, response, has_signed_in=not was_signed_in)
        return response
    finally:
        with suppress(DatabaseError):  # the form's own answer matters more
            if outcome:
                row.update(outcome=seal(json.dumps(outcome), key=secret))
            else:
                row.delete()


def _outcome(request: HttpRequest, response: HttpResponse, *, has_signed_in: bool) -> object:
    if isinstance(response, SimpleTemplateResponse):
        response.render()
    store: Any = messages.get_messages(request)
    queued = store._queued_messages
    user = request.user
    return {
        "status": response.status_code,
        "headers": {name: response[name] for name in _KEPT_HEADERS if name in response},
        "content": response.content.decode(),
        "messages": [(message.level, message.message, message.extra_tags) for message in queued],
        "signed_in": str(user.pk) if has_signed_in and user.is_authenticated else None,
    }


def _repeat(request: HttpRequest, earlier: Submission, secret: str) -> HttpResponse:
    outcome = json.loads(unseal(earlier.outcome, key=secret))
    if clock.now() - earlier.at > DOUBLE_CLICK_WINDOW:
        messages.warning(request, _ALREADY_SENT)
    else:  # the cookies of the first answer may never have arrived
        if user := User.objects.filter(pk=outcome["signed_in"], is_active=True).first():
            auth.login(request, user)
        for level, text, tags in outcome["messages"]:
            messages.add_message(request, level, text, extra_tags=tags)
    headers = outcome["headers"]
    if "Location" in headers:
        return HttpResponseRedirect(headers["Location"])
    return HttpResponse(outcome["content"], status=outcome["status"], headers=headers)
