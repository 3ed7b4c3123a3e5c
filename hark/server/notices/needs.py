"""What needs a person: blockers, questions, proposals, and rules that are broken or stale."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db.models import Q, QuerySet

from hark.common.limits import MAX_COUNTED
from hark.common.text.plain import excerpt
from hark.server.accounts.actor import Actor
from hark.server.core import clock
from hark.server.core.ledger.models import Verification
from hark.server.notices.sections import MAX_LINES, Line, Section, line_of, of_records, of_rows
from hark.server.projects.models import Project
from hark.server.records.checking.breaches import being_broken
from hark.server.records.models import CheckWatch, Record, Revision, StaleRule, Verdict
from hark.server.records.review import authors, inbox
from hark.server.records.review.staleness import stale_rules
from hark.server.transfer.imports.models import Batch
from hark.server.transfer.imports.questions import batches_with_questions
from hark.server.work.plan.steps import left_open
from hark.server.work.reports.lessons import list_lessons

LESSONS_WITHIN = timedelta(days=30)


def what_needs(actor: Actor, projects: Sequence[Project]) -> Iterator[Section]:
    records = Record.objects.filter(project__in=projects).order_by("-occurred_at", "-number")
    yield of_records("Blockers", records.filter(brief_group="blocker"), "plan/#blocker", "Open")

    decided_in = list(inbox.reviewed_by(actor).filter(pk__in=[project.pk for project in projects]))
    waiting = inbox.waiting(actor, decided_in)
    questions = Record.objects.open().filter(project__in=projects, kind="open_question")
    is_asked = Q(
        pending__in=waiting.filter(record__kind="open_question", base=None, finishes=False)
    )
    questions = questions.filter(Q(brief_group="open_question") | is_asked).order_by("-number")
    yield of_records("Questions", questions, "plan/#open_question", "Open")

    sent_back = authors.to_revise(actor).filter(project__in=projects)
    yield of_rows("Changes requested", sent_back, _to_revise, "review/?asked")

    broken = being_broken(*projects)
    yield of_rows("Rules that are broken now", broken, _broken, "rules/?sort=broken", "Decided")
    if not decided_in:
        return

    checks = Verification.objects.filter(chain__project__in=decided_in, chain__project__person=None)
    failed = checks.exclude(problems=[]).select_related("chain__project")
    yield of_rows("Records that disagree with the ledger", failed, _unverified, "ledger/")
    batches = batches_with_questions(actor, decided_in)
    yield of_rows("Imports with questions", batches, _unanswered, "imports/")

    asked = Record.objects.filter(project__in=decided_in, kind__in=["blocker", "open_question"])
    listed_above = Q(record__in=asked, base=None)
    yield _of_proposals("Proposals", waiting.filter(finishes=False).exclude(listed_above))
    yield _of_proposals("Reported done", inbox.reported_done(actor, decided_in))

    stale = stale_rules(*decided_in).select_related("record__project", "record__revision")
    yield of_rows("Rules that may be out of date", stale, _stale, "review/", "Decided")
    steps = left_open(*decided_in).order_by("number")
    yield of_records("Open steps of features that have ended", steps, "plan/", "Open")
    lessons = list(_recurring_lessons(decided_in))
    heading = "Lessons that keep coming back"
    yield Section(heading, lessons[:MAX_LINES], len(lessons), "activity/?only=lessons")


def _to_revise(request: Verdict) -> Line:
    record = request.revision.record
    text = excerpt(request.revision.title, 140)
    return Line(record.project, record.ref, text, record.get_absolute_url())


def _broken(watch: CheckWatch) -> Line:
    more = " and more" if len(watch.broken_at) > 3 else ""
    return line_of(watch.record, f"In {', '.join(watch.broken_at[:3])}{more}")


def _unverified(verification: Verification) -> Line:
    project = verification.chain.project
    url = f"{project.get_absolute_url()}ledger/"
    return Line(project, "Ledger", excerpt(verification.problems[0], 140), url)


def _unanswered(batch: Batch) -> Line:
    text = "Say which files update a record, and which are new"
    return Line(batch.project, "Import", text, batch.get_absolute_url())


def _stale(rule: StaleRule) -> Line:
    return line_of(rule.record, rule.reason)


def _recurring_lessons(projects: Sequence[Project]) -> Iterator[Line]:
    cutoff = clock.now() - LESSONS_WITHIN
    recent = Record.objects.filter(project__in=projects, kind="handoff", occurred_at__gt=cutoff)
    newest = recent.order_by("-occurred_at").values("pk")[:200]
    learned = Record.objects.filter(pk__in=newest).exclude(revision__lessons=[])
    with_lessons = set(learned.values_list("project", flat=True))
    for project in projects:
        for lesson in list_lessons(project) if project.pk in with_lessons else ():
            handoff = lesson.handoff
            if lesson.earlier and handoff.occurred_at > cutoff and not lesson.promoted_to:
                url = f"{project.get_absolute_url()}activity/?only=lessons"
                remark = f"Learned {lesson.times} times"
                yield Line(project, handoff.ref, excerpt(lesson.text, 140), url, remark=remark)


def _of_proposals(heading: str, revisions: QuerySet[Revision]) -> Section:
    ids = list(revisions.values_list("pk", flat=True)[:MAX_COUNTED])
    first = Revision.objects.select_related("record__project").in_bulk(ids[:MAX_LINES])
    lines = [_proposal_line(first[pk]) for pk in ids if pk in first]
    return Section(heading, lines, len(ids), "review/", "Proposed")


def _proposal_line(revision: Revision) -> Line:
    record = revision.record
    text = excerpt(revision.title, 140)
    page = "/inbox/" if record.is_personal else f"{record.project.get_absolute_url()}review/"
    conflicts = ", ".join(revision.likely_conflicts)
    remark = "A change" if record.was_approved and not revision.finishes else ""
    if conflicts:
        remark = f"May conflict with {conflicts}"
    return Line(record.project, record.ref, text, f"{page}?item={revision.pk}", "Proposed", remark)
