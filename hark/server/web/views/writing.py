"""The full forms that write a record. One that is refused keeps its text, and can be sent again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from hark.common.text.plain import items
from hark.server.accounts.actor import Right
from hark.server.records.fields import QUICK_EDIT, Content
from hark.server.records.kinds import KINDS, PERSONAL, RULES, Kind, get_kind
from hark.server.records.models import Record, Revision
from hark.server.records.reading import queries
from hark.server.records.review import verdicts
from hark.server.records.review.inbox import keeping_cards_true
from hark.server.records.writing import edits
from hark.server.records.writing.request import WriteRequest
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.writer import write_record
from hark.server.repos.names import repos_of
from hark.server.web.editing import Editing
from hark.server.web.outcomes import written_message
from hark.server.web.record_forms import RecordForm, VerdictForm, read_shown
from hark.server.web.visit import Visit, project_view

_WRITTEN_BY_PEOPLE = [kind for kind in KINDS.values() if kind.has_a_form]


@project_view(Right.PROPOSE, or_memory=True)
def new(visit: Visit) -> HttpResponse:
    kind = get_kind(visit.request.GET.get("kind", "decision"))
    project = visit.project
    names = PERSONAL if project.is_personal else RULES if project.holds_workspace_rules else ()
    offered = [KINDS[name] for name in names] or _WRITTEN_BY_PEOPLE
    parent = visit.request.GET.get("parent", "") if kind.name == "next_up" else ""
    posted = visit.request.POST
    existing = queries.the_only(project, kind) if kind.only_one else None
    if existing and not posted:
        return redirect("edit", project.code, existing.ref)
    if "switch" in posted:
        form = RecordForm.for_another_kind(posted, kind)
    else:
        form = RecordForm(posted or None, kind, Content(parent=parent), None)
    saved = _save(
        visit,
        form,
        lambda: write_record(visit.access, WriteRequest(kind=kind, content=form.content)),
    )
    heading = f"New {kind.noun}"
    return saved or _page(visit, form, heading=heading, kind=kind, kinds=offered, replaced=existing)


@project_view(Right.PROPOSE, or_memory=True)
def edit(visit: Visit, ref: str) -> HttpResponse:
    record = queries.get_record(visit.access, ref)
    editing = Editing(visit, record)
    base = editing.base
    heading = f"Edit {record.ref}"
    if "carry" in visit.request.POST:
        form = _carried_from_card(visit, record, base)
        return _page(visit, form, heading=heading, **editing.context())
    form = RecordForm(visit.request.POST or None, record.spec, base.content, base.number)
    if record.kind == "handoff" and editing.wants_pending and Right.REVIEW in visit.access.rights:
        form.offer_steps([])

    def write() -> WriteResult:
        shown = editing.shown(form.cleaned_data["base_revision"])
        steps = form.cleaned_data.get("steps", [])
        with keeping_cards_true(visit.actor, record):
            return verdicts.edit(visit.actor, record, form.content, shown, steps=steps)

    to_queue = editing.is_accepting and record.kind != "handoff"
    if saved := _save(visit, form, write, to_queue=to_queue):
        return saved
    context: dict[str, Any] = {**editing.context(), "heading": heading}
    is_judged = editing.wants_pending and not record.pending
    if old := _outdated_base(form, record, base, even_if_same=is_judged):
        context["action"] = visit.request.path if is_judged else ""
        return _rebased(visit, form, record.spec, old, base, lambda each: each.content, **context)
    return _page(visit, form, **context)


def _carried_from_card(visit: Visit, record: Record, newest: Revision) -> RecordForm:
    """The full form, with what had been typed and ticked on a proposal's card."""
    sent = VerdictForm(visit.request.POST).cleaned_or_refused()
    seen = record.revisions.filter(number=sent["revision"]).first() or newest
    form = RecordForm(None, record.spec, seen.content, seen.number)
    if visit.request.POST.get("erasures") in (None, str(seen.erasures)):
        form.initial.update({name: sent[name] for name in QUICK_EDIT if name in sent})
    else:
        messages.warning(visit.request, "A secret was erased from this, so its text is read anew.")
    if record.kind == "handoff":
        steps = enumerate(items(seen.whats_next))
        form.offer_steps([step for at, step in steps if at in sent["next_steps"]])
    return form


@project_view(Right.PROPOSE)
def supersede(visit: Visit, ref: str) -> HttpResponse:
    old = queries.get_record(visit.access, ref)
    inherited = edits.inheriting(old, Content())
    form = RecordForm(visit.request.POST or None, old.spec, inherited, old.revision.number)

    def write() -> WriteResult:
        shown = read_shown(visit.request.POST, form.cleaned_data["base_revision"] or 0)
        return verdicts.supersede(visit.actor, old, form.content, shown)

    def scope_of(revision: Revision) -> Content:
        names = ("scope_paths", "scope_area", "scope_repos")
        return replace(inherited, **{name: getattr(revision, name) for name in names})

    context: dict[str, Any] = {
        "heading": f"Supersede {old.ref}",
        "record": old,
        "revision": old.revision,
        "superseding": True,
    }
    if saved := _save(visit, form, write):
        return saved
    if seen := _outdated_base(form, old, old.revision):
        return _rebased(visit, form, old.spec, seen, old.revision, scope_of, **context)
    return _page(visit, form, **context)


def _save(
    visit: Visit, form: RecordForm, write: Callable[[], WriteResult], *, to_queue: bool = False
) -> HttpResponse | None:
    if form.is_valid():
        with form.showing_refusals():
            written = write()
            messages.success(visit.request, written_message(written))
            if visit.project.is_personal:
                return redirect(visit.project)
            if to_queue:
                return redirect("review", visit.project.code)
            if parent := written.revision.parent:
                return redirect("record", visit.project.code, parent)
            return redirect(written.record)
    return None


def _outdated_base(
    form: RecordForm, record: Record, now: Revision, *, even_if_same: bool = False
) -> Revision | None:
    """The revision that a refused form began with, if the record has moved on and can be edited."""
    is_refused = form.is_bound and [*form.errors] == ["__all__"]
    if not is_refused or record.is_erased or record.superseded_by_id:
        return None
    seen = form.cleaned_data["base_revision"]
    is_outdated = seen and (even_if_same or seen != now.number)
    return record.revisions.filter(number=seen).first() if is_outdated else None


def _rebased(
    visit: Visit,
    refused: RecordForm,
    kind: Kind,
    old: Revision,
    now: Revision,
    start: Callable[[Revision], Content],
    **context: Any,
) -> HttpResponse:
    """The person's changes over the newer text, beside what changed in that meanwhile."""
    typed = refused.typed_over(start(old))
    form = RecordForm(None, kind, replace(start(now), **typed), now.number)
    if "steps" in refused.fields and not context.get("action"):
        form.offer_steps(refused.cleaned_data["steps"])
    meanwhile = {"refusal": refused.non_field_errors()[0], "old": old, "now": now}
    return _page(visit, form, status=400, meanwhile=meanwhile, **context)


def _page(visit: Visit, form: RecordForm, status: int = 0, **context: Any) -> HttpResponse:
    form.offer_repositories([each.name for each in repos_of(visit.project)])
    return visit.render("project/write.html", status=status or form.status, form=form, **context)
