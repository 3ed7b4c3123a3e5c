"""A project's areas, which a reviewer can merge and split."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.records.reading import areas
from hark.server.web.visit import Visit, project_view


@project_view()
def area_list(visit: Visit) -> HttpResponse:
    all_areas = areas.list_areas(visit.project)
    return visit.render(
        "project/areas.html",
        page=visit.page(all_areas, 50),
        offers=list(areas.likely_the_same(all_areas))[:10],
        choices=all_areas[: areas.COMPARED],
    )


@require_POST
@project_view(Right.REVIEW)
def merge(visit: Visit) -> HttpResponse:
    name = visit.request.POST.get("name", "")
    if into := visit.request.POST.get("into"):
        areas.merge(visit.access, name, into=into)
        messages.success(visit.request, f"Merged into {into}. You can split them again here.")
    else:
        areas.unmerge(visit.access, name)
        messages.success(visit.request, f"{name} is an area of its own again.")
    return redirect("areas", visit.project.code)
