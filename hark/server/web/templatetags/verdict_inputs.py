"""The hidden inputs of a verdict's form. They are tags, since an inbox has a hundred forms."""

from urllib.parse import urlencode

from django import template
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from hark.server.records.models import Revision

register = template.Library()

_INPUT = '<input type="hidden" name="{}" value="{}">'


@register.simple_tag(takes_context=True)
def revision_inputs(context: template.Context, revision: Revision) -> SafeString:
    """Name the revision that the page shows, and the page to come back to."""
    inputs = format_html(
        _INPUT * 3,
        *("csrfmiddlewaretoken", context["csrf_token"]),
        *("revision", revision.number),
        *("back", _way_back(context["request"])),
    )
    return inputs + format_html(_INPUT, "asked", "on") if revision.requested_changes else inputs


@register.simple_tag
def shown_inputs(revision: Revision) -> SafeString:
    """Name all else that the page shows. `records.writing.shown` compares it with what is there."""
    return format_html(_INPUT * 2, "beside", revision.shown_beside, "digest", revision.text_digest)


def _way_back(request: HttpRequest) -> str:
    """Return the page's address, less the parameters that choose one item of its list."""
    kept = [(name, value) for name, value in request.GET.items() if name not in ("item", "unless")]
    return f"{request.path}?{urlencode(kept)}" if kept else request.path
