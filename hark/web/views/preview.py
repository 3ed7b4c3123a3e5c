"""What an agent would be told."""

from django.http import HttpResponse

from hark.briefs.brief import preview as compose_preview
from hark.briefs.request import BriefRequest
from hark.records.search.finding import check_change
from hark.web.forms import PreviewForm
from hark.web.visit import Visit, project_view


@project_view()
def preview(visit: Visit) -> HttpResponse:
    form = PreviewForm(visit.request.GET)
    context = {}
    if form.is_valid():
        with form.showing_refusals():
            wanted = BriefRequest(
                **{name: value for name, value in form.cleaned_data.items() if value}
            )
            brief = compose_preview(visit.access, wanted)
            served = {item.revision for item in brief.items}
            bearing = []
            if wanted.task or wanted.paths:
                bearing = check_change(visit.access, paths=wanted.paths, intent=wanted.task)
            context = {
                "brief": brief,
                "limit": wanted.sizes.characters,
                "tokens": round(len(brief.text) / 4),
                "bearing": [(rule, rule.revision_id in served) for rule in bearing],
            }
    return visit.render("project/preview.html", status=form.status, form=form, **context)
