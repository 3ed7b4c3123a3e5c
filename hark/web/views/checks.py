"""Add, change, remove or try one check of a rule."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from hark.accounts.actor import Right
from hark.base.errors import NotFound
from hark.checks.definition import with_paths
from hark.checks.samples import try_check
from hark.records.kinds import BRIEFED_RULES
from hark.records.policy import Acceptance
from hark.records.reading import queries
from hark.records.review import verdicts
from hark.web.check_form import CheckForm
from hark.web.outcomes import written_message
from hark.web.visit import Visit, project_view


@project_view(Right.PROPOSE)
def check(visit: Visit, ref: str, number: int | None = None) -> HttpResponse:
    posted = visit.request.POST
    record = queries.get_record(visit.access, ref)
    wants_pending = "pending" in visit.request.GET
    base = record.pending if wants_pending and record.pending else record.revision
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
                tried = try_check(scoped, data["sample_path"].strip(), data["sample"])
            else:
                written = verdicts.edit_check(
                    visit.actor,
                    record,
                    None if "remove" in posted else form.check(),
                    at=number - 1 if number else None,
                    revision=data["base_revision"],
                    of_proposal=wants_pending,
                )
                messages.success(visit.request, written_message(written))
                return redirect(record)
    accepting = base.state == Acceptance.PROPOSED
    context = {"form": form, "record": record, "base": base, "tried": tried, "is_new": not number}
    return visit.render("project/check.html", status=form.status, accepting=accepting, **context)
