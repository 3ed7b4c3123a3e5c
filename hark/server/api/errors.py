from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from hark.common.errors import Invalid, OverLimit, ReadOnly, Refusal
from hark.server.accounts.bearer import ask_for_writing


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    """Give a refusal the shape of DRF's own errors."""
    if isinstance(error, Invalid) and error.field:
        return Response({"detail": str(error), error.field: [str(error)]}, status=error.status)
    if isinstance(error, OverLimit):
        headers = {"Retry-After": str(error.retry_after)}
        return Response({"detail": str(error)}, status=error.status, headers=headers)
    if isinstance(error, ReadOnly):
        return Response({"detail": str(error)}, status=error.status, headers=ask_for_writing())
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=error.status)
    return exception_handler(error, context)
