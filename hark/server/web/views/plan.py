"""The plan: its lists, features, warnings and ideas, and what a person does to them in place."""

from dataclasses import replace
from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from hark.common import limits
from hark.common.errors import Invalid
from hark.server.accounts.actor import Actor, Right
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS, Kind
from hark.server.records.models import Record
from hark.server.records.reading import queries
from hark.server.records.review import verdicts
from hark.server.records.writing.request import WriteRequest
from hark.server.records.writing.shown import Shown
from hark.server.records.writing.writer import write_record
from hark.server.web import confirmations
from hark.server.web.outcomes import Outcome, RevisionKey, judge_items, respond
from hark.server.web.record_forms import PlanItemForm
from hark.server.web.visit import Visit, project_view
from hark.server.work.plan import steps, warnings
from hark.server.work.plan.features import with_progress

FIRST_ROWS = 200  # of a list, until a person asks for all of it
MAX_ROWS = 2000
_LISTS = {
    "next_up": ("Next steps", "Add a step"),
    "blocker": ("Blockers", "Add a blocker"),
    "open_question": ("Questions", "Ask a question"),
    "in_progress": ("Work in progress", "Say what is under way"),
    "spark": ("Ideas", "Add an idea"),
}
_STATUS_ORDER = ("in_progress", "planned", "shipped")


class PlanList(NamedTuple):
    kind: Kind
    heading: str
    prompt: str
    items: list[Record]
    has_more: bool


@project_view()
def plan(visit: Visit) -> HttpResponse:
    project = visit.project
    if not project.is_ordinary:
        return redirect(project)
    current = project.records.with_revisions().open()
    features = current.filter(kind="feature").order_by("-number")[: limits.LIST_ITEMS * 2]
    rows = [
        (feature, progress, progress.status_of(feature))
        for feature, progress in with_progress(project, features)
    ]
    rows.sort(key=lambda row: (_STATUS_ORDER.index(row[2] or "planned"), row[0].number))
    left_open = steps.left_open(project).with_revisions().in_plan_order()
    standing = warnings.standing(project).select_related("handoff__project")[: limits.LIST_ITEMS]
    return visit.render(
        "project/plan.html",
        phase=current.filter(kind="phase").first(),
        lists={kind: _list(visit, kind) for kind in _LISTS},
        features=[row for row in rows if row[2] != "shipped"],
        shipped=[row for row in reversed(rows) if row[2] == "shipped"],
        left_open=sorted(left_open[: limits.LIST_ITEMS], key=lambda step: step.feature or 0),
        warnings=warnings.distinct(standing),
    )


def _list(visit: Visit, kind: str) -> PlanList:
    items = visit.project.records.with_revisions().open().filter(kind=kind, feature=None)
    items = items.order_by("-number") if kind == "spark" else items.in_plan_order()
    size = MAX_ROWS if visit.request.GET.get("all") == kind else FIRST_ROWS
    first = list(items[: size + 1])
    return PlanList(KINDS[kind], *_LISTS[kind], first[:size], len(first) > size)


@require_POST
@project_view(Right.PROPOSE)
def add(visit: Visit) -> HttpResponse:
    def act() -> Outcome:
        data = PlanItemForm(visit.request.POST).cleaned_or_refused()
        content = Content(title=data["title"], parent=data["parent"])
        request = WriteRequest(kind=KINDS[data["kind"]], content=content)
        return confirmations.of_a_write(write_record(visit.access, request))

    return respond(visit.request, act)


@require_POST
@project_view(Right.REVIEW)
def order(visit: Visit) -> HttpResponse:
    ref, _, direction = visit.request.POST.get("move", "").partition(" ")
    step = queries.get_record(visit.access, ref)

    def act() -> Outcome:
        if steps.move_step(visit.access, step, to=direction):
            return Outcome(f"Moved {step.ref}.")
        return Outcome(f"{step.ref} is {'last' if direction == 'down' else 'first'} already.")

    return respond(visit.request, act, step)


@require_POST
@project_view(Right.REVIEW)
def settle_steps(visit: Visit) -> HttpResponse:
    """Tick an item done, or say what becomes of the steps that a feature has left open."""
    verbs = {"done": "Done:", "retire": "Retired", "keep": "Moved to the next steps:"}
    fate = visit.request.POST.get("fate", "")
    if fate not in verbs:
        raise Invalid("Say what becomes of the steps.")

    def settle(actor: Actor, step: Record, key: RevisionKey) -> RevisionKey:
        shown = Shown(key.revision, was_in_force=True)
        if fate == "done":
            written = verdicts.mark_done(actor, step, shown)
        elif fate == "retire":
            written = verdicts.retire(
                actor, step, shown, reason="Its feature has shipped, or left the plan."
            )
        else:
            written = verdicts.edit(actor, step, replace(step.revision.content, parent=""), shown)
        return RevisionKey.of(written.revision)

    request = visit.request
    return respond(request, lambda: judge_items(request, settle, verb=verbs[fate], noun="steps"))


@require_POST
@project_view(Right.REVIEW)
def warning(visit: Visit) -> HttpResponse:
    posted = visit.request.POST
    ref = posted.get("ref", "")
    choice = posted.get("choice", "")

    def act() -> Outcome:
        if record := warnings.judge(visit.access, ref, key=posted.get("key", ""), choice=choice):
            return Outcome(f"{ref} is now {record.ref}.")
        if choice == "keep":
            return Outcome(f"{ref} still stands.")
        handoff, _, line = ref.partition(".")
        undo = RevisionKey(queries.get_record(visit.access, handoff).pk, int(line), "warning")
        return Outcome(f"{ref} is dismissed.", [undo])

    return respond(visit.request, act)
