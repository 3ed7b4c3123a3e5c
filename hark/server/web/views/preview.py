"""What an agent would be told."""

from dataclasses import replace

from django.http import HttpResponse

from hark.server.records.search.finding import check_change
from hark.server.repos.names import repos_of
from hark.server.telling.brief import preview as compose_preview
from hark.server.telling.request import BriefRequest
from hark.server.web.forms import PreviewForm
from hark.server.web.visit import Visit, project_view


@project_view()
def preview(visit: Visit) -> HttpResponse:
    form = PreviewForm(visit.request.GET, {each.key: each.name for each in repos_of(visit.project)})
    context = {}
    if form.is_valid():
        with form.showing_refusals():
            access = replace(visit.access, repo=form.cleaned_data.pop("repo", ""))
            wanted = BriefRequest(
                **{name: value for name, value in form.cleaned_data.items() if value}
            )
            brief = compose_preview(access, wanted)
            served = {item.told.revision for item in brief.items if item.told}
            bearing = []
            if wanted.task or wanted.paths:
                bearing = check_change(access, paths=wanted.paths, intent=wanted.task)
            context = {
                "brief": brief,
                "limit": wanted.sizes.characters,
                "tokens": round(len(brief.text) / 4),
                "bearing": [(rule, rule.revision_id in served) for rule in bearing],
            }
    return visit.render("project/preview.html", status=form.status, form=form, **context)
