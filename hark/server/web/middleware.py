import time
from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from hark.common.errors import Refusal
from hark.server.ops.metrics import count_call
from hark.server.web.refusals import for_a_person


class RefusalPages(MiddlewareMixin):
    """Show an action's refusal as a page, where no form has a better place for it."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 405 or request.method != "GET" or response.content:
            return response
        page = refusal_page(request, "This address takes a form, and has no page.", status=405)
        page["Allow"] = response["Allow"]
        return page

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refusal):
            return refusal_page(request, for_a_person(error), status=error.status)
        return None


def refusal_page(request: HttpRequest, message: str, *, status: int) -> HttpResponse:
    return render(request, "refusal.html", {"status": status, "message": message}, status=status)


def counted(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    if not settings.HARK_METRICS_TOKEN:
        raise MiddlewareNotUsed

    def respond(request: HttpRequest) -> HttpResponse:
        began = time.perf_counter()
        response = get_response(request)
        interface = "rest" if request.path.startswith("/api/") else "web"
        route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
        outcome = {4: "refused", 5: "failed"}.get(response.status_code // 100, "ok")
        count_call(interface, route, outcome, began=began)
        return response

    return respond


def local_time(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Show and read times in the browser's zone, which a script leaves in a cookie."""

    def respond(request: HttpRequest) -> HttpResponse:
        name = "" if request.path.startswith("/api/") else request.COOKIES.get("hark_zone", "")
        with timezone.override(name if name and name in _zones() else None):
            return get_response(request)

    return respond


_zones = cache(available_timezones)
