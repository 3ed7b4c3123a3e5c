"""The full forms that write a record or a check. A refused form keeps what was typed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_POST

from hark.common.checks.definition import with_paths
from hark.common.errors import NotFound
from hark.common.text.plain import items
from hark.server.accounts.actor import Right
from hark.server.records.checking import trying
from hark.server.records.fields import QUICK_EDIT, Content
from hark.server.records.history.past import position_at
from hark.server.records.kinds import BRIEFED_RULES, KINDS, PERSONAL, RULES, get_kind
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.reading import queries
from hark.server.records.review import verdicts
from hark.server.records.review.inbox import keeping_cards_true, read_card
from hark.server.records.writing import edits
from hark.server.records.writing.request import WriteRequest
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.shown import Shown
from hark.server.records.writing.writer import write_record
from hark.server.repos.names import repos_of
from hark.server.web import confirmations
from hark.server.web.check_form import CheckForm
from hark.server.web.outcomes import announce
from hark.server.web.record_forms import RecordForm, VerdictForm, read_shown
from hark.server.web.rule_preview import preview_of
from hark.server.web.visit import Visit, project_view
from hark.server.work.plan.steps import add_checklist, read_checklist

_WRITTEN_BY_PEOPLE = [kind for kind in KINDS.values() if kind.has_a_form]


@dataclass(frozen=True)
class Editing:
    """The revision that a full form edits, and what its page shows beside the form.

    With `?pending` in its address, a form edits the proposal and not the text in force. Its value
    may be the number of the revision that the person was reading when they followed the link.
    """

    visit: Visit
    record: Record

    @property
    def wants_pending(self) -> bool:
        return "pending" in self.visit.request.GET

    @property
    def base(self) -> Revision:
        record = self.record
        return record.pending if self.wants_pending and record.pending else record.revision

    @property
    def is_accepting(self) -> bool:
        return Right.REVIEW in self.visit.access.rights and self.base.state == Acceptance.PROPOSED

    def shown(self, revision: int | None) -> Shown:
        posted = self.visit.request.POST
        awaited_a_verdict = self.wants_pending or "accepting" in posted
        return read_shown(posted, revision or 0, awaited_a_verdict=awaited_a_verdict)

    def context(self) -> dict[str, Any]:
        return {
            "record": self.record,
            "revision": read_card(self.base),
            "accepting": self.is_accepting,
            "last_read": self._last_read(),
        }

    def _last_read(self) -> Revision | None:
        """Return the revision that the person had read, if another has since taken its place."""
        request = self.visit.request
        number = request.GET.get("pending", "")
        if request.method == "POST" or not (number.isdecimal() and len(number) < 10):
            return None
        return self.record.revisions.exclude(pk=self.base.pk).filter(number=number).first()


@project_view(Right.PROPOSE, or_memory=True)
def new(visit: Visit) -> HttpResponse:
    kind = get_kind(visit.request.GET.get("kind", "decision"))
    project = visit.project
    offered = [other for other in _WRITTEN_BY_PEOPLE if other.page == kind.page]
    if not project.is_ordinary:
        offered = [KINDS[name] for name in (PERSONAL if project.is_personal else RULES)]
    parent = visit.request.GET.get("parent", "") if kind.name == "next_up" else ""
    posted = visit.request.POST
    existing = queries.find_only_record(project, kind) if kind.only_one else None
    if existing and not posted:
        return redirect("edit", project.code, existing.ref)
    if "switch" in posted:
        form = RecordForm.for_another_kind(posted, kind)
    else:
        form = RecordForm(posted or None, kind, Content(parent=parent), None)

    def write(content: Content) -> WriteResult:
        return write_record(visit.access, WriteRequest(kind=kind, content=content))

    if saved := _save(visit, form, write):
        return saved
    heading = "New rule" if kind.is_rule else f"New {kind.noun}"
    return _page(visit, form, heading=heading, kind=kind, kinds=offered, replaced=existing)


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

    def write(content: Content) -> WriteResult:
        shown = editing.shown(form.cleaned_data["base_revision"])
        steps = form.cleaned_data.get("steps", [])
        with keeping_cards_true(visit.actor, record):
            return verdicts.edit(visit.actor, record, content, shown, steps=steps)

    to_queue = editing.is_accepting and record.kind != "handoff"
    if saved := _save(visit, form, write, before=base, to_queue=to_queue):
        return saved
    context: dict[str, Any] = {**editing.context(), "heading": heading}
    is_judged = editing.wants_pending and not record.pending
    if old := _outdated_base(form, record, base, even_if_same=is_judged):
        context["action"] = visit.request.path if is_judged else ""
        return _rebased(visit, form, old, base, attrgetter("content"), **context)
    return _page(visit, form, **context)


def _carried_from_card(visit: Visit, record: Record, newest: Revision) -> RecordForm:
    """Return the full form, with what had been typed and ticked on a proposal's card."""
    sent = VerdictForm(visit.request.POST).cleaned_or_refused()
    seen = record.revisions.filter(number=sent["revision"]).first() or newest
    form = RecordForm(None, record.spec, seen.content, seen.number)
    if visit.request.POST.get("digest") in (None, seen.text_digest):
        form.initial.update({name: sent[name] for name in QUICK_EDIT if name in sent})
    else:
        messages.warning(visit.request, "A secret was erased from this, so its text is read anew.")
    if record.kind == "handoff":
        steps = enumerate(items(seen.whats_next))
        form.offer_steps([step for index, step in steps if index in sent["next_steps"]])
    return form


@project_view(Right.PROPOSE)
def supersede(visit: Visit, ref: str) -> HttpResponse:
    old = queries.get_record(visit.access, ref)
    inherited = edits.inheriting(old, Content())
    form = RecordForm(visit.request.POST or None, old.spec, inherited, old.revision.number)

    def write(content: Content) -> WriteResult:
        shown = read_shown(visit.request.POST, form.cleaned_data["base_revision"] or 0)
        return verdicts.supersede(visit.actor, old, content, shown)

    def scope_of(revision: Revision) -> Content:
        names = ("scope_paths", "scope_area", "scope_repos")
        return replace(inherited, **{name: getattr(revision, name) for name in names})

    context: dict[str, Any] = {"record": old, "revision": old.revision, "superseding": True}
    context["heading"] = f"Supersede {old.ref}"
    if saved := _save(visit, form, write):
        return saved
    if seen := _outdated_base(form, old, old.revision):
        return _rebased(visit, form, seen, old.revision, scope_of, **context)
    return _page(visit, form, **context)


def _save(
    visit: Visit,
    form: RecordForm,
    write: Callable[[Content], WriteResult],
    *,
    before: Revision | None = None,
    to_queue: bool = False,
) -> HttpResponse | None:
    """Write what a valid form holds, and lead on. Return None if the form must be shown again."""
    if not form.is_valid():
        return None
    project = visit.project
    position = position_at(project, None)
    with form.showing_refusals():
        if form.kind.name == "feature":
            written, steps = _write_with_steps(visit, form.content, write)
        else:
            written, steps = write(form.content), (0, 0)
        outcome = confirmations.of_a_write(written, before=before, steps=steps)
        announce(visit.request, outcome, after=position)
        if project.is_personal:
            return redirect(project)
        if to_queue:
            return redirect("review", project.code)
        if parent := written.revision.parent:
            return redirect("record", project.code, parent)
        return redirect(written.record)
    return None


@transaction.atomic
def _write_with_steps(
    visit: Visit, content: Content, write: Callable[[Content], WriteResult]
) -> tuple[WriteResult, tuple[int, int]]:
    checklist = read_checklist(content.body)
    feature = write(replace(content, body=checklist.description))
    return feature, add_checklist(visit.access, feature, checklist) if checklist.steps else (0, 0)


def _outdated_base(
    form: RecordForm, record: Record, now: Revision, *, even_if_same: bool = False
) -> Revision | None:
    """Return the revision that a refused form began with, if an editable record has moved on."""
    is_refused = form.is_bound and [*form.errors] == ["__all__"]
    if not is_refused or record.is_erased or record.superseded_by_id:
        return None
    seen = form.cleaned_data["base_revision"]
    is_outdated = seen and (even_if_same or seen != now.number)
    return record.revisions.filter(number=seen).first() if is_outdated else None


def _rebased(
    visit: Visit,
    refused: RecordForm,
    old: Revision,
    now: Revision,
    initial_of: Callable[[Revision], Content],
    **context: Any,
) -> HttpResponse:
    """Show the person's changes on top of the newer text, beside what changed meanwhile."""
    typed = refused.typed_over(initial_of(old))
    form = RecordForm(None, refused.kind, replace(initial_of(now), **typed), now.number)
    if "steps" in refused.fields and not context.get("action"):
        form.offer_steps(refused.cleaned_data["steps"])
    meanwhile = {"refusal": refused.non_field_errors()[0], "old": old, "now": now}
    return _page(visit, form, status=400, meanwhile=meanwhile, **context)


def _page(visit: Visit, form: RecordForm, **context: Any) -> HttpResponse:
    form.offer_repositories([repo.name for repo in repos_of(visit.project)])
    edited = None if context.get("superseding") else context.get("revision")
    preview = preview_of(form, visit.project, edited)
    return visit.render("project/write.html", form=form, preview=preview, edited=edited, **context)


@require_POST
@project_view(Right.PROPOSE)
def preview(visit: Visit) -> HttpResponse:
    """Answer the form's script with what agents would be told of the rule as it is typed."""
    query = visit.request.GET
    edited = None
    if ref := query.get("ref"):
        edited = Editing(visit, queries.get_record(visit.access, ref)).base
    form = RecordForm(visit.request.POST, get_kind(query.get("kind", "")), Content(), None)
    context = {"preview": preview_of(form, visit.project, edited)}
    return JsonResponse({"html": render_to_string("parts/rule_preview.html", context)})


@project_view(Right.PROPOSE)
def check(visit: Visit, ref: str, number: int | None = None) -> HttpResponse:
    """Add, change, remove or try one check of a rule."""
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
                messages.success(visit.request, confirmations.of_a_write(written).message)
                return redirect(record)
    context = editing.context()
    context |= {"form": form, "tried": tried, "is_new": not number}
    seen = form.cleaned_data.get("base_revision") if form.is_bound else None
    if seen and (began_with := record.revisions.exclude(pk=base.pk).filter(number=seen).first()):
        # Its check may have another place by now. If it is gone, the form adds it anew.
        edited = began_with.checks[number - 1 : number] if number else []
        place = [base.checks.index(check) + 1 for check in edited if check in base.checks]
        route = reverse("check" if place else "new_check", args=[visit.project.code, ref, *place])
        form.data = posted.copy()
        form.data["base_revision"] = str(base.number)
        context |= {"last_read": began_with, "is_new": not place}
        context["action"] = f"{route}?{visit.request.GET.urlencode()}"
    return visit.render("project/check.html", **context)
