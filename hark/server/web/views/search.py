"""Search across all of a person's projects."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hark.server.projects.access import Access, access_to, find_memory, list_with_workspace_rules
from hark.server.records.models import Record
from hark.server.records.search.finding import search_for_a_person
from hark.server.web.paging import paged
from hark.server.web.visit import person


def search(request: HttpRequest) -> HttpResponse:
    """Each project is ranked by its own words, so the results stay apart."""
    actor = person(request)
    query = request.GET.get("q", "").strip()
    projects = (
        [*list_with_workspace_rules(actor), *filter(None, [find_memory(actor)])] if query else []
    )
    page = paged(request, projects, 20)
    found = [(each, _own_matches(access_to(actor, each), query)) for each in page]
    context = {"query": query, "page": page, "results": [pair for pair in found if pair[1]]}
    return render(request, "search.html", context)


def _own_matches(access: Access, query: str) -> list[Record]:
    """A workspace's rules are listed once, and not under each project."""
    found = search_for_a_person(access, query, limit=15)
    return [each for each in found if each.project_id == access.project.pk][:5]
