"""Features and their checklists."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from hark.common import limits
from hark.common.errors import Conflict, Invalid, NotFound
from hark.common.text.plain import line_key
from hark.server.accounts.actor import Right
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records import brief_groups
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.models import Applicability, Record, is_in_force
from hark.server.records.policy import Acceptance
from hark.server.records.reading.queries import find_feature, get_feature
from hark.server.records.reading.refs import find_record
from hark.server.records.writing import transitions
from hark.server.records.writing.request import (
    ValidatedWrite,
    WriteRequest,
    validate_write,
    validate_writes,
)
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.writer import Writer, find_retried, write_record
from hark.server.work.plan.closing import Proof, close_refs
from hark.server.work.sessions import lifecycle
from hark.server.work.sessions.lifecycle import CallInfo


class Progress(NamedTuple):
    done: int = 0
    reported_done: int = 0
    total: int = 0

    @property
    def in_words(self) -> str:
        reported = f", {self.reported_done} more reported done" if self.reported_done else ""
        return f"{self.done} of {self.total} steps done{reported}" if self.total else "no steps"


def progress_of_features(project: Project) -> dict[int, Progress]:
    """By the feature's number."""
    counts: dict[int, list[int]] = {}
    for feature, group, is_done, count in _counts(project=project.pk):
        if is_done or group in (brief_groups.STEP, brief_groups.REPORTED):
            own = counts.setdefault(feature, [0, 0, 0])
            own[0] += count * is_done
            own[1] += count * (group == brief_groups.REPORTED)
            own[2] += count
    return {feature: Progress(*own) for feature, own in counts.items()}


def with_progress(project: Project, features: Iterable[Record]) -> list[tuple[Record, Progress]]:
    listed = list(features)
    progress = progress_of_features(project) if listed else {}
    return [(each, progress.get(each.number, Progress())) for each in listed]


@compiled_query
def _counts(project: Param) -> QuerySet[Any, tuple[Any, ...]]:
    steps = Record.objects.filter(project=project, feature__isnull=False)
    counted = steps.values("feature", "brief_group", "done").annotate(n=Count("*"))
    return counted.values_list("feature", "brief_group", "done", "n")


def checklist(access: Access, feature: str = "") -> QuerySet[Record]:
    """The steps in force and those that are done: of one feature, or all."""
    access.require(Right.READ)
    steps = access.project.records.filter(
        is_in_force() | Q(done=True), kind="next_up"
    ).with_revisions()
    if feature:
        return steps.filter(feature=get_feature(access.project, feature).number).order_by("number")
    return steps.order_by("done", "number")


def add_feature(
    access: Access, content: Content, steps: list[str], call_info: CallInfo
) -> list[WriteResult]:
    """The feature, then its steps. A name that is taken revises that feature, and adds to them."""
    session = lifecycle.for_writing(access, call_info)
    origin = lifecycle.origin(access, session, call_info, call="feature")
    limits.check_list("checklist", steps)
    known = find_feature(access.project, content.title)
    request = _revision_of(access, known, replace(content, title="")) if known else None
    feature = validate_write(
        access, request or WriteRequest(kind=KINDS["feature"], content=content)
    )
    requests = [
        WriteRequest(kind=KINDS["next_up"], content=Content(body=text), untitled=True)
        for text in steps
        if text.strip()
    ]
    validated = validate_writes(access, requests)
    with access.gate(Right.PROPOSE) as gate:
        if earlier := find_retried(access, origin):
            return earlier
        if find_feature(access.project, content.title) != known:
            raise Conflict("Another call has just added that feature. Send this one again.")
        new = _not_yet_listed(known, validated)
        if new and known and known.pending and not known.was_approved:
            # Its reviewer must see these too, so the verdict has a new revision to name.
            more = replace(feature.request, change_note="Its checklist has grown.")
            feature = replace(feature, request=more)
        writer = Writer(gate, access, origin)
        written = writer.write(feature)
        if written.revision.state == Acceptance.REJECTED:
            return [written]
        is_bound = written.revision.state == Acceptance.PROPOSED and not written.is_repeat
        return [
            written,
            *(writer.write(_as_step(step, written.record, is_bound)) for step in new),
        ]


def _not_yet_listed(feature: Record | None, steps: list[ValidatedWrite]) -> list[ValidatedWrite]:
    listed = feature.project.records.filter(feature=feature.number) if feature else []
    keys = {each.step_key for each in listed if each.is_open or each.done}
    new = {line_key(each.request.content.title): each for each in steps}
    if len(new.keys() | keys) > limits.LIST_ITEMS:
        raise Invalid(f"A checklist has at most {limits.LIST_ITEMS} steps.", field="checklist")
    return [each for key, each in new.items() if key not in keys]


def _as_step(step: ValidatedWrite, feature: Record, is_bound: bool) -> ValidatedWrite:
    content = replace(step.request.content, parent=feature.ref)
    return replace(step, request=replace(step.request, content=content, with_feature=is_bound))


def move_status(access: Access, feature: str, status: str, call_info: CallInfo) -> WriteResult:
    session = None if access.actor.is_person else lifecycle.for_writing(access, call_info)
    record = get_feature(access.project, feature)
    request = _revision_of(access, record, Content(feature_status=status))
    return write_record(access, request, lifecycle.origin(access, session, call_info, call="move"))


def _revision_of(access: Access, feature: Record, changes: Content) -> WriteRequest:
    """It builds on its author's own pending revision, which would otherwise be lost."""
    if not feature.is_open:
        fate = "rejected" if feature.acceptance == Acceptance.REJECTED else feature.fate
        raise Conflict(f"{feature.ref} was {fate}. To bring it back, revise it.")
    pending = None if feature.pending_is_stale else feature.pending
    is_own = pending and pending.is_by(access.actor) and not access.actor.is_person
    base = pending if pending and is_own and not pending.retires else feature.revision
    content = changes.over(base.content)
    number = base.number if feature.was_approved or is_own else None
    return WriteRequest(kind=feature.spec, content=content, revises=feature, base_revision=number)


def toggle(
    access: Access, label: str, *, done: bool, evidence: list[str], call_info: CallInfo
) -> WriteResult:
    session = lifecycle.for_writing(access, call_info)
    origin = lifecycle.origin(access, session, call_info, call="toggle")
    step = _step_named(access.project, label, to_close=done)
    if done:
        proof = (
            Proof.of(access.project, evidence, access.repo)
            if evidence
            else Proof.of_session(session)
        )
        [closed] = close_refs(access, origin, [step.ref], proof)
        written = closed.written or WriteResult(step.revision, is_repeat=True)
        return replace(written, closed=[closed])
    with access.gate(Right.PROPOSE) as gate:
        step = access.project.records.get(pk=step.pk)
        report = step.pending if step.is_reported_done else None
        if report and (not report.is_by(access.actor) or report.first_author != report.service):
            raise Conflict(f"{report.author_name} reports {step.ref} done, so a person decides.")
        if report:
            transitions.take_back(gate, report)
            return WriteResult(report)
        if step.is_open:
            return WriteResult(step.revision, is_repeat=True)
    content = replace(step.revision.content, evidence=[])
    request = WriteRequest(kind=step.spec, content=content, revises=step)
    return write_record(access, request, origin)


def _step_named(project: Project, label: str, *, to_close: bool) -> Record:
    steps = project.records.filter(kind="next_up")
    if len(label) <= limits.TITLE and (named := find_record(steps, label)):
        return named
    same = steps.filter(step_key=line_key(label), step_key__gt="").order_by("number")
    found = [each for each in same if each.is_open or each.applicability == Applicability.RETIRED]
    to_change = [each for each in found if (each.is_open and not each.is_reported_done) == to_close]
    if len(to_change) > 1:
        refs = ", ".join(
            f"{each.ref} ({each.revision.parent or 'no feature'})" for each in to_change
        )
        raise Invalid(f"Several steps say that. Send one of: {refs}.", field="label")
    if not found:
        raise NotFound("No step says that. Send its ref, or its text as the checklist has it.")
    return (to_change or found)[0]
