"""Search across all of a person's projects."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hark.projects.access import access_to, find_memory, list_projects
from hark.records.search.finding import search_for_a_person
from hark.web.paging import paged
from hark.web.visit import person


def search(request: HttpRequest) -> HttpResponse:
    """Each project is ranked by its own words, so the results stay apart."""
    actor = person(request)
    query = request.GET.get("q", "").strip()
    projects = [*list_projects(actor), *filter(None, [find_memory(actor)])] if query else []
    page = paged(request, projects, 20)
    found = [(each, search_for_a_person(access_to(actor, each), query, limit=5)) for each in page]
    context = {"query": query, "page": page, "results": [pair for pair in found if pair[1]]}
    return render(request, "search.html", context)
