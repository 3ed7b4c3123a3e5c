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
from hark.server.records.brief_groups import REPORTED, STEP
from hark.server.records.fields import Content
from hark.server.records.kinds import KINDS
from hark.server.records.models import Applicability, Record, is_in_force
from hark.server.records.policy import Acceptance
from hark.server.records.reading.queries import find_feature, get_feature
from hark.server.records.reading.refs import find_record, parse_ref
from hark.server.records.writing import transitions
from hark.server.records.writing.request import (
    ValidatedWrite,
    WriteRequest,
    validate_write,
)
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.writer import Writer, find_retried, write_record
from hark.server.work.plan.closing import Proof, close_refs
from hark.server.work.sessions import lifecycle
from hark.server.work.sessions.lifecycle import CallInfo

MAX_HANDOFFS_READ = 100  # of the newest, for the features that they name


class Progress(NamedTuple):
    done: int = 0
    reported_done: int = 0
    total: int = 0
    is_handed_off: bool = False  # a handoff names it

    def status_of(self, feature: Record) -> str:
        """A planned feature is in progress once work is logged on it, with no new revision."""
        status = feature.revision.feature_status
        is_worked_on = self.done or self.reported_done or self.is_handed_off
        return "in_progress" if status == "planned" and is_worked_on else status

    @property
    def in_words(self) -> str:
        reported = f", {self.reported_done} more reported done" if self.reported_done else ""
        return f"{self.done} of {self.total} steps done{reported}" if self.total else "no steps"


def progress_of_features(project: Project) -> dict[int, Progress]:
    """Return the progress of each feature that has any, by the feature's number."""
    is_listed = Q(done=True) | Q(brief_group__in=[STEP, REPORTED])
    by_feature = project.records.filter(feature__isnull=False).values_list("feature")
    rows: QuerySet[Record, Any] = by_feature.annotate(
        finished=Count("feature", filter=Q(done=True)),
        reported=Count("feature", filter=Q(brief_group=REPORTED)),
        total=Count("feature", filter=is_listed),
    )
    progress = {number: Progress(*counts) for number, *counts in rows}
    for refs in _named_by_handoffs(project.shows_unreviewed, project=project.pk):
        for ref in filter(None, map(parse_ref, refs)):
            if ref.kind == "feature":  # a handoff keeps whatever names it was sent
                so_far = progress.get(ref.number, Progress())
                progress[ref.number] = so_far._replace(is_handed_off=True)
    return progress


@compiled_query
def _named_by_handoffs(unreviewed: bool, project: Param) -> QuerySet[Record, list[str]]:
    handoffs = Record.objects.briefed(unreviewed=unreviewed)
    newest = handoffs.filter(project=project, brief_group="handoff").order_by("-occurred_at")
    return newest.values_list("revision__features_touched", flat=True)[:MAX_HANDOFFS_READ]


def with_progress(project: Project, features: Iterable[Record]) -> list[tuple[Record, Progress]]:
    listed = list(features)
    progress = progress_of_features(project) if listed else {}
    return [(feature, progress.get(feature.number, Progress())) for feature in listed]


def checklist(access: Access, feature: str = "") -> QuerySet[Record]:
    """Return the steps that are in force or done, of one feature or of the whole project."""
    access.require(Right.READ)
    steps = access.project.records.with_revisions().filter(kind="next_up")
    steps = steps.filter(is_in_force() | Q(done=True))
    if feature:
        return steps.filter(feature=get_feature(access.project, feature).number).in_plan_order()
    return steps.order_by("done", *steps.in_plan_order().query.order_by)


def add_feature(
    access: Access, content: Content, steps: list[str], call_info: CallInfo
) -> list[WriteResult]:
    """Write a feature and its steps. A name that is taken revises that feature, and adds steps."""
    session = lifecycle.for_writing(access, call_info)
    origin = lifecycle.origin(access, session, call_info, call="feature")
    limits.check_list("checklist", steps)
    known = find_feature(access.project, content.title)
    if known:
        request = _revision_of(access, known, replace(content, title=""))
    else:
        request = WriteRequest(kind=KINDS["feature"], content=content)
    feature = validate_write(access, request)
    validated = validate_steps(access, steps)
    with access.gate(Right.PROPOSE) as gate:
        if earlier := find_retried(access, origin):
            return earlier
        if find_feature(access.project, content.title) != known:
            raise Conflict("Another call has just added that feature. Send this one again.")
        new = not_yet_listed(known, validated)
        if new and known and known.pending and not known.was_approved:
            # Its reviewer must see these too, so the verdict has a new revision to name.
            more = replace(feature.request, change_note="Its checklist has grown.")
            feature = replace(feature, request=more)
        writer = Writer(gate, access, origin)
        written = writer.write(feature)
        if written.revision.state == Acceptance.REJECTED:
            return [written]
        return [written, *write_steps(writer, written, new)]


def validate_steps(access: Access, steps: list[str]) -> list[ValidatedWrite]:
    requests = [
        WriteRequest(kind=KINDS["next_up"], content=Content(body=text), untitled=True)
        for text in steps
        if text.strip()
    ]
    return [validate_write(access, request) for request in requests]


def write_steps(
    writer: Writer, feature: WriteResult, steps: list[ValidatedWrite]
) -> list[WriteResult]:
    """Write a feature's steps. If the feature has just been proposed, they are judged with it."""
    is_bound = feature.revision.state == Acceptance.PROPOSED and not feature.is_repeat
    return [writer.write(_as_step(step, feature.record, is_bound)) for step in steps]


def not_yet_listed(feature: Record | None, steps: list[ValidatedWrite]) -> list[ValidatedWrite]:
    listed = feature.project.records.filter(feature=feature.number) if feature else []
    keys = {step.step_key for step in listed if step.is_open or step.done}
    new = {line_key(step.request.content.title): step for step in steps}
    if len(new.keys() | keys) > limits.LIST_ITEMS:
        raise Invalid(f"A checklist has at most {limits.LIST_ITEMS} steps.", field="checklist")
    return [step for key, step in new.items() if key not in keys]


def _as_step(step: ValidatedWrite, feature: Record, is_bound: bool) -> ValidatedWrite:
    content = replace(step.request.content, parent=feature.ref)
    return replace(step, request=replace(step.request, content=content, with_feature=is_bound))


def move_status(access: Access, feature: str, status: str, call_info: CallInfo) -> WriteResult:
    session = lifecycle.for_writing(access, call_info)
    record = get_feature(access.project, feature)
    request = _revision_of(access, record, Content(feature_status=status))
    return write_record(access, request, lifecycle.origin(access, session, call_info, call="move"))


def _revision_of(access: Access, feature: Record, changes: Content) -> WriteRequest:
    """Revise a feature, building on its author's own pending revision lest that be lost."""
    if not feature.is_open:
        fate = "rejected" if feature.acceptance == Acceptance.REJECTED else feature.fate
        raise Conflict(f"{feature.ref} was {fate}. To reinstate it, revise it.")
    pending = None if feature.pending_is_stale else feature.pending
    is_own = pending and pending.is_by(access.actor)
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
        if evidence:
            proof = Proof.of(access.project, evidence, access.repo)
        else:
            proof = Proof.of_session(session)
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
    known = [step for step in same if step.is_open or step.applicability == Applicability.RETIRED]
    if not known:
        raise NotFound("No step says that. Send its ref, or its text as the checklist has it.")
    to_change = [step for step in known if (step.is_open and not step.is_reported_done) == to_close]
    if len(to_change) > 1:
        refs = [f"{step.ref} ({step.revision.parent or 'no feature'})" for step in to_change]
        raise Invalid(f"Several steps say that. Send one of: {', '.join(refs)}.", field="label")
    return (to_change or known)[0]
