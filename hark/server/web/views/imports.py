"""Bringing files in: uploads, the batch that comes of them, and restoring an archive."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from hark.common.errors import Forbidden, NotFound
from hark.common.formats.documents.parsed import READ_AS
from hark.common.formats.importable import count_skipped
from hark.server.accounts.actor import Right
from hark.server.projects.access import list_memberships
from hark.server.records.reach import reach_of
from hark.server.repos.actions import linked_repositories
from hark.server.repos.names import repo_with_key, repos_of
from hark.server.transfer.archives.restoring import start_restore
from hark.server.transfer.imports import accepting, questions, receiving
from hark.server.transfer.imports.models import Batch, Item
from hark.server.web.forms import RestoreForm
from hark.server.web.visit import Visit, person, project_view
from hark.server.work.sessions.lifecycle import CallInfo, locate

MAX_ROWS = 100


@project_view()
def imports(visit: Visit) -> HttpResponse:
    request = visit.request
    project = visit.project
    if "repository" in request.POST:
        key = repo_with_key(project, request.POST["repository"]).key
        return redirect(receiving.import_repository(replace(visit.access, repo=key)))
    if request.method == "POST":
        visit.access.require(Right.PROPOSE)
        if files := [(file.name or "", file.read()) for file in request.FILES.getlist("files")]:
            read_as = request.POST["read_as"] if request.POST.get("read_as") in READ_AS else ""
            repo = request.POST.get("repo", "")
            access = locate(visit.access, CallInfo(), repo=repo, joins=False)
            return redirect(receiving.start_batch(access, files, [], more=False, read_as=read_as))
        messages.error(request, "Choose at least one file.")
    batches = project.batches.select_related("author", "project").order_by("-created_at")
    batches = batches.exclude(way=Batch.Way.COMMIT)  # those are in the queue, and in each history
    items = Item.objects.filter(batch=OuterRef("pk"), is_personal=False).order_by("pk")
    records = items.exclude(revision=None).order_by().values("batch").annotate(total=Count("pk"))
    batches = batches.annotate(
        first_path=Subquery(items.values("path")[:1]), records=Subquery(records.values("total"))
    )
    return visit.render(
        "project/imports.html",
        may_restore=list_memberships(visit.actor, Right.MANAGE).exists(),
        page=visit.page(batches, 20),
        read_as=READ_AS,
        repos=repos_of(project),
        unanswered=set(questions.batches_with_questions(visit.actor, [project])),
        shared=reach_of(project).shared,
        repositories=linked_repositories(project),
    )


@dataclass(frozen=True)
class _Section:
    group: accepting.Group
    items: list[Item]
    total: int
    can_be_ticked: bool

    @property
    def is_all_ticked(self) -> bool:
        return self.group.starts_ticked and not any(item.is_left_out for item in self.items)

    @property
    def more(self) -> int:
        return self.total - len(self.items)


@project_view()
def batch(visit: Visit, id: UUID) -> HttpResponse:
    batch = receiving.get_batch(visit.actor, id)
    if batch.project != visit.project:
        raise NotFound("This project has no such import.")
    if visit.request.method == "POST":
        _judge(visit, batch)
        return redirect(batch)
    items = accepting.visible_items(visit.actor, batch).select_related("revision__record__project")
    limit = None if "all" in visit.request.GET else MAX_ROWS
    sections = [] if batch.is_at_work else _sections(visit, batch, limit)
    open_questions = [] if batch.is_at_work else list(questions.questions(items, MAX_ROWS))
    can_tick = any(section.can_be_ticked for section in sections)
    exported_files = visit.project.exported_files.filter(imported_in=batch.pk)
    settled = items.exclude(revision=None).exclude(revision__state="proposed")
    skipped = items.filter(outcome=Item.Outcome.SKIPPED)
    reasons = [(path, "; ".join(notes)) for path, notes in skipped.values_list("path", "notes")]
    return visit.render(
        "project/batch.html",
        batch=batch,
        counts=dict(items.order_by().values_list("outcome").annotate(Count("pk"))),
        groups=sections,
        questions=open_questions,
        may_answer=questions.may_answer(visit.actor, batch),
        can_accept=can_tick or (open_questions and Right.REVIEW in visit.access.rights),
        held_file=exported_files.exclude(foreign="").first(),
        held=items.filter(outcome=Item.Outcome.HELD).select_related("updates__project")[:limit],
        skipped=skipped[:limit],
        skipped_count=count_skipped(reasons),
        settled=settled.order_by("rank", "pk")[:limit],
        settled_count=settled.count(),
    )


def _sections(visit: Visit, batch: Batch, limit: int | None) -> list[_Section]:
    undecided = accepting.undecided(visit.actor, batch).select_related(
        "revision__record__project", "revision__record__revision", "revision__supersedes"
    )
    sections = []
    for group in accepting.GROUPS:
        items = undecided.filter(group.match).order_by("rank", "pk")
        if total := items.count():
            can_be_ticked = accepting.may_tick(visit.access, group)
            sections.append(_Section(group, list(items[:limit]), total, can_be_ticked))
    return sections


def _judge(visit: Visit, batch: Batch) -> None:
    posted = visit.request.POST
    ticks = _ticks(posted)
    names = [name.removeprefix("answer-") for name in posted if name.startswith("answer-")]
    answers = {pk: posted.get(f"answer-{pk}", "") for pk in sorted(_numbers(names))[:MAX_ROWS]}
    if answers:
        _say_which_are_late(visit, batch, answers)
        as_shown = questions.answer(visit.actor, batch, answers)
        ticks["ticked"] |= {*as_shown}
        ticks["unticked"] |= answers.keys() - as_shown
        may_accept_own = accepting.may_accept_own(visit.actor, batch)
        if Right.REVIEW not in visit.access.rights and not may_accept_own:
            return
    if not accepting.accept_batch(visit.actor, batch, **ticks) and not answers:
        messages.error(visit.request, "Nothing that still awaits a verdict was selected.")


def _say_which_are_late(visit: Visit, batch: Batch, answers: dict[int, str]) -> None:
    answered = accepting.visible_items(visit.actor, batch).filter(pk__in=answers)
    if late := answered.exclude(outcome=Item.Outcome.UNSURE):
        paths = ", ".join(dict.fromkeys(item.path for item in late))
        messages.warning(
            visit.request, f"Someone answered first, so your answer was not taken: {paths}"
        )


def _ticks(form: QueryDict) -> dict[str, Any]:
    """Read the boxes. "All" only decides for rows that are not shown, or if no row is ticked."""
    ticked = set[int]()
    unticked = set[int]()
    for group in accepting.GROUPS:
        shown = _numbers(form.get(f"shown-{group.name}", "").split())
        chosen = _numbers(form.getlist(group.name))
        ticked |= chosen
        if chosen or group.starts_ticked:  # without a script, "All" ticks no other box
            unticked |= shown - chosen
    return {"groups": form.getlist("groups"), "ticked": ticked, "unticked": unticked}


def _numbers(values: list[str]) -> set[int]:
    return {int(value) for value in values if value.isdecimal() and len(value) < 18}


def restore(request: HttpRequest) -> HttpResponse:
    actor = person(request)
    memberships = list_memberships(actor, Right.MANAGE)
    if not memberships:
        raise Forbidden("Only the owner of a workspace may restore an archive.")
    form = RestoreForm(request.POST or None, memberships, request.FILES or None)
    if form.is_valid():
        with form.showing_refusals():
            data = form.cleaned_data
            project, warning = start_restore(
                actor, data["archive"].file, workspace_id=data["workspace"], name=data["name"]
            )
            messages.success(request, f"The archive is sound, and will be {project.code}.")
            if warning:
                messages.warning(request, warning)
            return redirect("projects")
    return render(request, "restore.html", {"form": form}, status=form.status)
