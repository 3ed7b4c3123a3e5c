"""Areas, their timelines, and merging their names."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.server.accounts.actor import Right
from hark.server.records.reading import areas as actions
from hark.server.web.views.history import older_than
from hark.server.web.visit import Visit, project_view
from hark.server.work import timelines


@project_view()
def areas(visit: Visit) -> HttpResponse:
    every = actions.list_areas(visit.project)
    if name := visit.request.GET.get("name", "").strip():
        area = actions.get_area(visit.project, name)
        return visit.render(
            "project/area.html",
            area=area,
            others=[each for each in every[: actions.COMPARED] if each.key != area.key],
            timeline=timelines.of_area(visit.project, name, before=older_than(visit)),
        )
    offers = list(actions.likely_the_same(every))[:10]
    return visit.render("project/areas.html", page=visit.page(every, 50), offers=offers)


@require_POST
@project_view(Right.REVIEW)
def merge(visit: Visit) -> HttpResponse:
    name, into = (visit.request.POST.get(field, "") for field in ("name", "into"))
    if into:
        actions.merge(visit.access, name, into=into)
        messages.success(visit.request, f"Merged into {into}. Its page can split them again.")
    else:
        actions.unmerge(visit.access, name)
        messages.success(visit.request, f"{name} is an area of its own again.")
    return redirect("areas", visit.project.code)
