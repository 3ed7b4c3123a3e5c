"""Since you last looked: what needs a person, and then what has happened. Also the daily digest."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import (
    Case,
    Exists,
    OuterRef,
    Q,
    QuerySet,
    Value,
    When,
    prefetch_related_objects,
)
from django.utils.text import capfirst

from hark.common.text.plain import excerpt
from hark.server.accounts.actor import Actor
from hark.server.core import clock
from hark.server.core.ledger.models import Verification
from hark.server.notices.models import LastLook
from hark.server.projects.access import find_memory, list_with_workspace_rules
from hark.server.projects.models import Project, State
from hark.server.records import brief_groups
from hark.server.records.kinds import PLAN_LISTS, RULES
from hark.server.records.models import (
    Applicability,
    Change,
    Record,
    RecordQuerySet,
    Revision,
    prefetch_citations,
)
from hark.server.records.policy import Acceptance
from hark.server.records.reading.evidence import visible_content
from hark.server.records.reading.present import label
from hark.server.records.reading.queries import capped_count
from hark.server.records.review import inbox
from hark.server.records.review.staleness import stale_rules
from hark.server.transfer.imports.questions import batches_with_questions
from hark.server.work.reports.lessons import list_lessons

ONE_VISIT = timedelta(minutes=30)  # within which a reload shows the same
FIRST_VISIT_SPAN = timedelta(days=14)
LESSONS_WITHIN = timedelta(days=30)
MAX_LINES = 4


class Line(NamedTuple):
    project: Project
    ref: str
    text: str
    url: str
    label: str
    remark: str = ""


class Section(NamedTuple):
    heading: str
    lines: list[Line]
    total: int
    route: str  # of the project's page that has them all

    @property
    def more(self) -> int:
        return self.total - len(self.lines)


class Summary(NamedTuple):
    at: datetime
    since: datetime | None
    needs: list[Section]
    happened: list[Section]


def followed_by(actor: Actor) -> list[Project]:
    return [
        *list_with_workspace_rules(actor).filter(state=State.ACTIVE),
        *filter(None, [find_memory(actor)]),
    ]


def look(actor: Actor, projects: Sequence[Project]) -> Summary:
    """Return the summary, and note the visit."""
    looks = _last_looks(actor, projects)
    cutoff = clock.now() - ONE_VISIT / 10  # so that a quick reload writes nothing
    due = [last for last in looks if last.pk is None or last.at < cutoff]
    _note_visit(actor, {last.project_id: last.since for last in due})
    return _summary(actor, projects, looks)


def peek(actor: Actor, projects: Sequence[Project]) -> Summary:
    """Return the summary, without counting as a visit."""
    return _summary(actor, projects, _last_looks(actor, projects))


def mark_seen(actor: Actor, projects: Sequence[Project], *, until: datetime) -> None:
    _note_visit(actor, {project.pk: min(until, clock.now()) for project in projects})


def _last_looks(actor: Actor, projects: Sequence[Project]) -> list[LastLook]:
    """Return a look for each project, unsaved if it is the first, with `since` as of this visit."""
    now = clock.now()
    at_first = now - FIRST_VISIT_SPAN
    looks = {project.pk: LastLook(project=project, since=at_first) for project in projects}
    for last in LastLook.objects.filter(user=actor.user, project__in=projects):
        if now - last.at > ONE_VISIT:
            last.since = last.at
        looks[last.project_id] = last
    return list(looks.values())


def _note_visit(actor: Actor, since: dict[UUID, datetime]) -> None:
    now = clock.now()
    LastLook.objects.bulk_create(
        [LastLook(user=actor.user, project_id=pk, at=now, since=since[pk]) for pk in since],
        update_conflicts=True,
        unique_fields=["user", "project"],
        update_fields=["at", "since"],
    )


def _summary(actor: Actor, projects: Sequence[Project], looks: list[LastLook]) -> Summary:
    at = clock.now()
    if not projects:
        return Summary(at, None, [], [])
    since = {last.project_id: last.since for last in looks}
    needs = [section for section in _needs(actor, projects) if section.lines]
    happened = [section for section in _happened(since) if section.lines]
    return Summary(at, min(since.values()), needs, happened)


def _needs(actor: Actor, projects: Sequence[Project]) -> Iterator[Section]:
    records = Record.objects.filter(project__in=projects).order_by("-occurred_at", "-number")
    yield _of_records("Blockers", records.filter(brief_group="blocker"), "overview")
    decided_in = list(inbox.reviewed_by(actor).filter(pk__in=[project.pk for project in projects]))
    waiting = inbox.waiting(actor, decided_in)
    asked = waiting.filter(record__kind="open_question", base=None).values_list("record", flat=True)
    questions = Q(brief_group="open_question") | Q(pk__in=list(asked[:99]))
    yield _of_records("Questions", records.filter(questions), "overview")
    if not decided_in:
        return
    lines = list(_unverified(decided_in))
    yield Section("Records that disagree with the ledger", lines, len(lines), "overview")
    lines = list(_unanswered(actor, decided_in))
    yield Section("Imports with questions", lines, len(lines), "overview")
    listed_above = Q(record__kind__in=["blocker", "open_question"], base=None)
    yield _of_proposals("Proposals", waiting.filter(finishes=False).exclude(listed_above))
    yield _of_proposals("Reported done", waiting.filter(finishes=True))
    stale = stale_rules(*decided_in).select_related("record__project", "record__revision")
    lines = [_line(rule.record)._replace(remark=rule.reason) for rule in stale[: MAX_LINES + 1]]
    yield _section("Rules that may be out of date", lines, stale, "review")
    lessons = list(_recurring_lessons(decided_in))
    yield Section("Lessons that keep coming back", lessons[:MAX_LINES], len(lessons), "lessons")


def _unverified(projects: Sequence[Project]) -> Iterator[Line]:
    by_chain = {project.chain_id: project for project in projects if not project.is_personal}
    for verification in Verification.objects.filter(chain__in=by_chain).exclude(problems=[]):
        project = by_chain[verification.chain_id]
        url = f"{project.get_absolute_url()}ledger/"
        yield Line(project, "Ledger", excerpt(verification.problems[0], 140), url, "Observed")


def _unanswered(actor: Actor, projects: Sequence[Project]) -> Iterator[Line]:
    for batch in batches_with_questions(actor, projects)[:MAX_LINES]:
        text = "Say which files update a record, and which are new"
        yield Line(batch.project, "Import", text, batch.get_absolute_url(), "Proposed")


def _recurring_lessons(projects: Sequence[Project]) -> Iterator[Line]:
    cutoff = clock.now() - LESSONS_WITHIN
    recent = Record.objects.filter(project__in=projects, kind="handoff", occurred_at__gt=cutoff)
    with_lessons = set(recent.exclude(revision__lessons=[]).values_list("project", flat=True))
    for project in projects:
        for lesson in list_lessons(project) if project.pk in with_lessons else ():
            handoff = lesson.handoff
            if lesson.earlier and handoff.occurred_at > cutoff and not lesson.promoted_to:
                text = excerpt(lesson.text, 140)
                url = f"{project.get_absolute_url()}lessons/"
                remark = f"Learned {lesson.times} times"
                yield Line(project, handoff.ref, text, url, label(handoff), remark)


def _happened(since: dict[UUID, datetime]) -> Iterator[Section]:
    moments = Case(*(When(project=pk, then=Value(moment)) for pk, moment in since.items()))

    def changed(kinds: list[str], *verbs: str) -> RecordQuerySet:
        """Find records by their kinds first, since most changes are to reports."""
        changes = Change.objects.filter(record=OuterRef("pk"), verb__in=verbs)
        records = Record.objects.filter(project__in=since, kind__in=kinds).annotate(since=moments)
        records = records.filter(Exists(changes.filter(at__gt=OuterRef("since"))))
        return records.order_by("-changed_position")

    in_force = Q(applicability=Applicability.CURRENT) & ~Q(acceptance=Acceptance.REJECTED)
    is_shipped = Q(kind="feature", revision__feature_status="shipped")
    decided = changed([*RULES, "feature", "phase"], "accepted", "retired", "reinstated")
    decided = decided.filter(~is_shipped, acceptance=Acceptance.ACCEPTED)
    yield _of_records("Decided", decided.not_erased(), "changes")
    finished = changed(
        [*PLAN_LISTS, "feature", "ship"], "done", "accepted", "auto_approved", "observed"
    )
    is_over = Q(done=True) | (in_force & (is_shipped | Q(kind="ship")))
    yield _of_records("Finished", finished.filter(is_over), "timeline")
    written = Q(*(Q(project=pk, occurred_at__gt=at) for pk, at in since.items()), _connector=Q.OR)
    handoffs = Record.objects.filter(written, brief_group__in=["handoff", brief_groups.DRAFT])
    yield _of_records("Handed off", handoffs.order_by("-occurred_at", "-number"), "feed")


def _of_records(heading: str, records: RecordQuerySet, route: str) -> Section:
    first = Record.objects.filter(
        pk__in=records.values("pk")[: MAX_LINES + 1]
    )  # few, to sort whole
    whole = first.select_related("project", "revision", "superseded_by")
    rows = list(whole.order_by(*records.query.order_by))
    observed = [record for record in rows if record.acceptance == Acceptance.OBSERVED]
    prefetch_related_objects(observed, prefetch_citations())
    return _section(heading, [_line(record) for record in rows], records, route)


def _of_proposals(heading: str, revisions: QuerySet[Revision]) -> Section:
    first = revisions.select_related("record__project")[: MAX_LINES + 1]
    return _section(heading, [_proposal_line(revision) for revision in first], revisions, "review")


def _proposal_line(revision: Revision) -> Line:
    record = revision.record
    text = excerpt(revision.title, 140)
    page = "/inbox/" if record.is_personal else f"{record.project.get_absolute_url()}review/"
    url = f"{page}?item={revision.pk}"
    conflicts = ", ".join(revision.likely_conflicts)
    remark = f"May conflict with {conflicts}" if conflicts else ""
    return Line(record.project, record.ref, text, url, label(record, revision), remark)


def _section(heading: str, lines: list[Line], rows: QuerySet[Any], route: str) -> Section:
    total = capped_count(rows) if len(lines) > MAX_LINES else len(lines)
    return Section(heading, lines[:MAX_LINES], total, route)


def _line(record: Record) -> Line:
    is_observed = record.acceptance == Acceptance.OBSERVED
    title = visible_content(record.revision).title if is_observed else record.revision.title
    url = record.get_absolute_url()
    fate = "" if record.applicability == Applicability.CURRENT or record.done else record.fate
    return Line(record.project, record.ref, excerpt(title, 140), url, label(record), capfirst(fate))
