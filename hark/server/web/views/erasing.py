"""Erasing a record, and replacing a secret wherever it is."""

from itertools import islice
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.text.sought import Sought
from hark.server.core.sealing import Unsealable, seal, unseal
from hark.server.erasure import records as erasure
from hark.server.erasure import replacing
from hark.server.erasure.places import find_places
from hark.server.ops import kept_copies
from hark.server.records.reading import queries
from hark.server.web.forms import EraseForm, SecretForm
from hark.server.web.sent_once import as_outcome
from hark.server.web.visit import Visit, project_view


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
    derived = [
        (copy, places, erasure.name_of(copy, beside=record))
        for copy, places in erasure.derived_from(visit.actor, record)
    ]
    return visit.render(
        "project/erase.html",
        form=form,
        record=record,
        derived=derived,
        predecessors=erasure.left_without_successor(record),
    )


@never_cache
@project_view(or_memory=True)
def secret(visit: Visit) -> HttpResponse:
    """Find and replace a secret. It is sent by POST, so no address, log or history holds it."""
    visit.access.require(erasure.right_to_erase(visit.project))
    posted = visit.request.POST
    if "sealed" in posted:
        return as_outcome(_replace(visit))
    form = SecretForm(posted or None)
    if form.is_valid():
        with form.showing_refusals():
            text = form.cleaned_data["secret"]
            sought = replacing.as_secret(text)
            return _places_page(visit, sought, seal(text, key=_sealing_key(visit)))
    return visit.render("project/secret.html", form=form)


def _replace(visit: Visit) -> HttpResponse:
    posted = visit.request.POST
    try:
        sought = replacing.as_secret(unseal(posted["sealed"], key=_sealing_key(visit)))
    except Unsealable:
        raise Invalid("That page has expired. Look for the secret again.") from None
    replaced = replacing.replace_secret(visit.access, sought, set(posted.getlist("places")))
    deleted = kept_copies.delete_kept_copies(visit.actor, posted.getlist("backups"))
    done = {"replaced": replaced, "deleted": deleted}
    return _places_page(visit, sought, posted["sealed"], done=done)


def _places_page(visit: Visit, sought: Sought, sealed: str, **context: Any) -> HttpResponse:
    actor = visit.actor
    projects = replacing.projects_searched(visit.access)
    may_replace = {project: replacing.may_replace_in(actor, project) for project in projects}
    places = list(islice(find_places(actor, projects, sought), limits.LIST_ITEMS + 1))
    if actor.user.is_administrator:
        context["backups"] = kept_copies.search_kept_copies(actor, sought.is_in)
    else:
        context["unread_backups"] = len(kept_copies.kept_copies())
    return visit.render(
        "project/secret.html",
        sealed=sealed,
        searched=projects,
        places=[(place, may_replace[place.project]) for place in places[: limits.LIST_ITEMS]],
        has_more=len(places) > limits.LIST_ITEMS,
        **context,
    )


def _sealing_key(visit: Visit) -> str:
    """Return the key with which the page holds the secret sealed, for this sign-in alone."""
    return f"secret {visit.request.session.session_key}"
