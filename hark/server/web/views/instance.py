"""Routes of the installation itself: set-up, health, metrics and forges' webhooks."""

import sys
from dataclasses import asdict
from uuid import UUID

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST

from hark.common.errors import Forbidden, NotFound
from hark.common.names import VERSION
from hark.server.accounts import first_owner
from hark.server.core.database import explain_outage
from hark.server.core.jobs.health import check_health, failing_jobs
from hark.server.ops.metrics import CONTENT_TYPE, exposition, may_read
from hark.server.repos.deliveries import receive_webhook
from hark.server.web.forms import SetupForm
from hark.server.web.visit import person


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    """Only the database decides the status: without the broker, agents still read and write."""
    state = check_health()
    return JsonResponse(asdict(state), status=200 if state.database == "ok" else 503)


@login_not_required
@require_GET
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.HARK_METRICS_TOKEN:
        raise NotFound("Metrics are off. HARK_METRICS_TOKEN turns them on.")
    if not may_read(request.headers.get("Authorization", "")):
        advice = "Send HARK_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(advice, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), CONTENT_TYPE)


def status(request: HttpRequest) -> HttpResponse:
    if not person(request).user.is_administrator:
        raise Forbidden("Only this Hark's administrator may see its status.")
    context = {
        "health": check_health(),
        "failing": failing_jobs()[:100],
        "engine": connection.display_name,
        "version": VERSION,
    }
    return render(request, "status.html", context)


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


def server_error(request: HttpRequest) -> HttpResponse:
    """Answer a crash without reading from the database, which may be what failed."""
    outage = explain_outage(sys.exception())
    status = 503 if outage else 500
    message = outage or "Hark ran into an error. The server’s log has the details."
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    page = render_to_string("refusal.html", {"status": status, "message": message})
    return HttpResponse(page, status=status)


@csrf_exempt
@login_not_required
@require_POST
def webhook(request: HttpRequest, id: UUID) -> HttpResponse:
    """Take a forge's word that something has happened in a repository."""
    return JsonResponse({"queued": receive_webhook(id, request.headers, request.body)}, status=202)
