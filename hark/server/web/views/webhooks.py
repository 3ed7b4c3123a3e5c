"""A forge says that something has happened."""

from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from hark.server.repos.deliveries import receive_webhook


@csrf_exempt
@login_not_required
@require_POST
def webhook(request: HttpRequest, id: UUID) -> HttpResponse:
    return JsonResponse({"queued": receive_webhook(id, request.headers, request.body)}, status=202)
