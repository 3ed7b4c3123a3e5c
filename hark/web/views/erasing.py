"""Erasing a record, and looking for what may be left of its text."""

from itertools import islice

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from hark.base import limits
from hark.imports.copies import copies_elsewhere
from hark.records.reading import queries
from hark.records.review import erasure
from hark.records.review.copies import Sought, find_copies
from hark.web.forms import EraseForm, SecretForm
from hark.web.visit import Visit, project_view


@project_view(or_memory=True)
def erase(visit: Visit, ref: str) -> HttpResponse:
    visit.access.require(erasure.right_to_erase(visit.project))
    posted = visit.request.POST
    record = queries.get_record(visit.access, ref)
    if record.is_erased:
        return redirect(record)
    form = EraseForm(posted if visit.request.method == "POST" else None)
    if form.is_valid():
        with form.showing_refusals():
            erasure.erase_with_others(
                visit.actor,
                record,
                posted.getlist("also"),
                reason=form.cleaned_data["reason"],
                reinstating=posted.getlist("reinstate"),
            )
            return redirect(record)
    return visit.render(
        "project/erase.html",
        status=form.status,
        form=form,
        record=record,
        derived=erasure.derived_from(record),
        predecessors=erasure.left_without_successor(record),
    )


@never_cache
@project_view(or_memory=True)
def find(visit: Visit) -> HttpResponse:
    """By POST, so that the text is in no address, log or browser history."""
    visit.access.require(erasure.right_to_erase(visit.project))
    form = SecretForm(visit.request.POST or None)
    found: dict[str, object] = {}
    if form.is_valid():
        sought = Sought([form.cleaned_data["secret"]])
        copies = find_copies(visit.project, sought)
        found = {
            "copies": copies[: limits.LIST_ITEMS],
            "more": len(copies[limits.LIST_ITEMS :]),
            "elsewhere": list(islice(copies_elsewhere(visit.access, sought), limits.LIST_ITEMS)),
        }
    return visit.render("project/find_text.html", status=form.status, form=form, found=found)
