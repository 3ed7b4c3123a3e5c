from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from hark.errors import Refusal


class RefusalPages(MiddlewareMixin):
    """Show an action's refusal as a page, where no form has a better place for it."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        context = {"status": error.status, "message": str(error)}
        return render(request, "refusal.html", context, status=error.status)
