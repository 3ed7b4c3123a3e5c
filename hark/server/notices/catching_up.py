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
AT_FIRST = timedelta(days=14)
LESSONS_WITHIN = timedelta(days=30)
LISTED = 4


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
    """Summarise, and note the visit."""
    now = clock.now()
    looks = _looks(actor, projects)
    due = [each for each in looks.values() if each._state.adding or now - each.at > ONE_VISIT / 10]
    for each in due:
        each.at = now
    _store(due)
    return _summary(actor, projects, {pk: each.since for pk, each in looks.items()})


def peek(actor: Actor, projects: Sequence[Project]) -> Summary:
    """What the page would say, without counting as a visit."""
    return _summary(
        actor, projects, {pk: each.since for pk, each in _looks(actor, projects).items()}
    )


def mark_seen(actor: Actor, projects: Sequence[Project], *, until: datetime) -> None:
    now = clock.now()
    _store(
        [
            LastLook(user=actor.user, project=each, at=now, since=min(until, now))
            for each in projects
        ]
    )


def _looks(actor: Actor, projects: Sequence[Project]) -> dict[UUID, LastLook]:
    now = clock.now()
    looks = {
        each.pk: LastLook(user=actor.user, project=each, at=now, since=now - AT_FIRST)
        for each in projects
    }
    for known in LastLook.objects.filter(user=actor.user, project__in=projects):
        known.since = known.at if now - known.at > ONE_VISIT else known.since
        looks[known.project_id] = known
    return looks


def _store(looks: list[LastLook]) -> None:
    rows = [
        LastLook(user_id=e.user_id, project_id=e.project_id, at=e.at, since=e.since) for e in looks
    ]
    LastLook.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["user", "project"],
        update_fields=["at", "since"],
    )


def _summary(actor: Actor, projects: Sequence[Project], since: dict[UUID, datetime]) -> Summary:
    at = clock.now()
    if not projects:
        return Summary(at, None, [], [])
    needs = [each for each in _needs(actor, projects) if each.lines]
    happened = [each for each in _happened(since) if each.lines]
    return Summary(at, min(since.values()), needs, happened)


def _needs(actor: Actor, projects: Sequence[Project]) -> Iterator[Section]:
    records = Record.objects.filter(project__in=projects).order_by("-occurred_at", "-number")
    yield _of_records("Blockers", records.filter(brief_group="blocker"), "overview")
    decided_in = list(inbox.reviewed_by(actor).filter(pk__in=[each.pk for each in projects]))
    waiting = inbox.waiting(actor, decided_in)
    asked = list(waiting.filter(record__kind="open_question", base=None).values_list("record")[:99])
    questions = Q(brief_group="open_question") | Q(pk__in=[pk for [pk] in asked])
    yield _of_records("Questions", records.filter(questions), "overview")
    if not decided_in:
        return
    for heading, lines in [
        ("Records that disagree with the ledger", [*_unverified(decided_in)]),
        ("Imports with questions", [*_unanswered(actor, decided_in)]),
    ]:
        yield Section(heading, lines, len(lines), "overview")
    told_above = Q(record__kind__in=["blocker", "open_question"], base=None)
    yield _of_proposals("Proposals", waiting.filter(finishes=False).exclude(told_above))
    yield _of_proposals("Reported done", waiting.filter(finishes=True))
    stale = stale_rules(*decided_in).select_related("record__project", "record__revision")
    lines = [_line(each.record)._replace(remark=each.reason) for each in stale[: LISTED + 1]]
    yield _section("Rules that may be out of date", lines, stale, "review")
    lessons = list(_recurring_lessons(decided_in))
    yield Section("Lessons that keep coming back", lessons[:LISTED], len(lessons), "lessons")


def _unverified(projects: Sequence[Project]) -> Iterator[Line]:
    by_chain = {project.chain_id: project for project in projects if not project.is_personal}
    for found in Verification.objects.filter(chain__in=by_chain).exclude(problems=[]):
        project = by_chain[found.chain_id]
        url = f"{project.get_absolute_url()}ledger/"
        yield Line(project, "Ledger", excerpt(found.problems[0], 140), url, "Observed")


def _unanswered(actor: Actor, projects: Sequence[Project]) -> Iterator[Line]:
    for batch in batches_with_questions(actor, projects)[:LISTED]:
        text = "Say which files update a record, and which are new"
        yield Line(batch.project, "Import", text, batch.get_absolute_url(), "Proposed")


def _recurring_lessons(projects: Sequence[Project]) -> Iterator[Line]:
    recent = Record.objects.filter(
        project__in=projects, kind="handoff", occurred_at__gt=clock.now() - LESSONS_WITHIN
    )
    taught = set(recent.exclude(revision__lessons=[]).values_list("project", flat=True))
    for project in (each for each in projects if each.pk in taught):
        for lesson in list_lessons(project):
            is_recent = lesson.handoff.occurred_at > clock.now() - LESSONS_WITHIN
            if lesson.earlier and is_recent and not lesson.promoted_to:
                url = f"{project.get_absolute_url()}lessons/"
                facts = (label(lesson.handoff), f"Learned {lesson.times} times")
                yield Line(project, lesson.handoff.ref, excerpt(lesson.text, 140), url, *facts)


def _happened(since: dict[UUID, datetime]) -> Iterator[Section]:
    moments = Case(*(When(project=pk, then=Value(moment)) for pk, moment in since.items()))

    def changed(kinds: list[str], *verbs: str) -> RecordQuerySet:
        """By way of the kinds, since most changes are to reports."""
        changes = Change.objects.filter(record=OuterRef("pk"), verb__in=verbs)
        records = Record.objects.filter(project__in=since, kind__in=kinds).annotate(since=moments)
        return records.filter(Exists(changes.filter(at__gt=OuterRef("since")))).order_by(
            "-changed_position"
        )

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
    first = Record.objects.filter(pk__in=records.values("pk")[: LISTED + 1])  # few, to sort whole
    whole = first.select_related("project", "revision", "superseded_by")
    read = list(whole.order_by(*records.query.order_by))
    observed = [each for each in read if each.acceptance == Acceptance.OBSERVED]
    prefetch_related_objects(observed, prefetch_citations())
    return _section(heading, [*map(_line, read)], records, route)


def _of_proposals(heading: str, revisions: QuerySet[Revision]) -> Section:
    lines = [
        Line(
            each.record.project,
            each.record.ref,
            excerpt(each.title, 140),
            f"/inbox/?item={each.pk}"
            if each.record.is_personal
            else f"{each.record.project.get_absolute_url()}review/?item={each.pk}",
            label(each.record, each),
            f"May conflict with {', '.join(each.likely_conflicts)}"
            if each.likely_conflicts
            else "",
        )
        for each in revisions.select_related("record__project")[: LISTED + 1]
    ]
    return _section(heading, lines, revisions, "review")


def _section(heading: str, lines: list[Line], rows: QuerySet[Any], route: str) -> Section:
    total = capped_count(rows) if lines[LISTED:] else len(lines)
    return Section(heading, lines[:LISTED], total, route)


def _line(record: Record) -> Line:
    remark = "" if record.applicability == Applicability.CURRENT or record.done else record.fate
    text = excerpt(record.revision.title, 140)
    url = record.get_absolute_url()
    if record.acceptance == Acceptance.OBSERVED:
        text = excerpt(visible_content(record.revision).title, 140)
    return Line(
        record.project, record.ref, text, url, label(record), remark[:1].upper() + remark[1:]
    )
