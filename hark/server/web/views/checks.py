"""Add, change, remove or try one check of a rule."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from hark.common.checks.definition import with_paths
from hark.common.errors import NotFound
from hark.server.accounts.actor import Right
from hark.server.records.checking import trying
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Revision
from hark.server.records.reading import queries
from hark.server.records.review import verdicts
from hark.server.records.review.inbox import keeping_cards_true
from hark.server.web.check_form import CheckForm
from hark.server.web.editing import Editing
from hark.server.web.outcomes import written_message
from hark.server.web.visit import Visit, project_view


@project_view(Right.PROPOSE)
def check(visit: Visit, ref: str, number: int | None = None) -> HttpResponse:
    posted = visit.request.POST
    record = queries.get_record(visit.access, ref)
    editing = Editing(visit, record)
    base = editing.base
    old = dict(enumerate(base.checks, 1)).get(number or 0, {})
    if record.kind not in BRIEFED_RULES or record.is_erased:
        raise NotFound(f"{record.ref} takes no checks.")
    if number is not None and not (old or posted):  # it was removed, and this is the way back
        return redirect(record)
    form = CheckForm(posted or None, old, base.number)
    tried = None
    if form.is_valid():
        data = form.cleaned_data
        with form.showing_refusals():
            if "try" in posted:
                [scoped] = with_paths([form.check()], base.scope_paths)
                tried = trying.try_check(base, scoped, data["sample_path"].strip(), data["sample"])
            else:
                new = None if "remove" in posted else form.check()
                shown = editing.shown(data["base_revision"])
                at = number - 1 if number else None
                with keeping_cards_true(visit.actor, record):
                    written = verdicts.edit_check(visit.actor, record, new, shown, at=at)
                messages.success(visit.request, written_message(written))
                return redirect(record)
    context = editing.context() | {"form": form, "tried": tried, "is_new": not number}
    if began_with := _outdated_base(form, base):
        # Its check may have another place by now. If it is gone, the form adds it anew.
        own = began_with.checks[number - 1 : number] if number else []
        place = [base.checks.index(own[0]) + 1] if own and own[0] in base.checks else []
        route = reverse("check" if place else "new_check", args=[visit.project.code, ref, *place])
        form.data = posted.copy()
        form.data["base_revision"] = str(base.number)
        context |= {"last_read": began_with, "is_new": not place}
        context["action"] = f"{route}?{visit.request.GET.urlencode()}"
    return visit.render("project/check.html", status=form.status, **context)


def _outdated_base(form: CheckForm, now: Revision) -> Revision | None:
    """The revision that the form began with, if there is a newer one."""
    seen = form.cleaned_data.get("base_revision") if form.is_bound else None
    return now.record.revisions.exclude(pk=now.pk).filter(number=seen).first() if seen else None
