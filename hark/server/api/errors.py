from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from hark.common.errors import Invalid, OverLimit, ReadOnly, Refusal
from hark.server.accounts.bearer import ask_for_writing


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    """Give a refusal the shape of DRF's own errors."""
    if not isinstance(error, Refusal):
        return exception_handler(error, context)
    body: dict[str, object] = {"detail": str(error)}
    headers = {}
    if isinstance(error, Invalid) and error.field:
        body[error.field] = [str(error)]
    elif isinstance(error, OverLimit):
        headers = {"Retry-After": str(error.retry_after)}
    elif isinstance(error, ReadOnly):
        headers = ask_for_writing()
    return Response(body, status=error.status, headers=headers)
