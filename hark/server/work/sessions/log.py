"""The session log: how each session went, as the agent reported it and as hooks saw it."""

from collections.abc import Sequence
from itertools import takewhile
from uuid import UUID

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery

from hark.common.text import globs
from hark.common.text.words import name_parts
from hark.server.core import fast
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.repos.models import Tag
from hark.server.work.models import Activity, Receipt, Session

SESSIONS_SEARCHED = 2000
EDITS_SEARCHED = 5000


def filled_in(content: Content, session: Session) -> Content:
    """Add to a handoff what hooks saw of its session, where the agent has not said."""
    return content.over(_observed(session))


def update(session: Session) -> None:
    """The agent names its approach and its failures. Whether it ran tests, hooks know better."""
    seen = _observed(session)
    said = session.handoff.revision if session.handoff else Content()
    tested = said.tests_before_ship if seen.tests_before_ship is None else seen.tests_before_ship
    session.approach = said.approach[:15] or seen.approach
    session.tests_before_ship = tested
    session.failure = said.failure[:15] or seen.failure
    fast.update(session, only=("approach", "tests_before_ship", "failure"))


def list_sessions(project: Project) -> QuerySet[Session]:
    return with_counts(project.sessions.all())


def with_counts(sessions: QuerySet[Session]) -> QuerySet[Session]:
    """Return the sessions, newest first, with the counts that a list of them shows."""

    def counted(kind: str) -> Subquery:
        activity = Activity.objects.filter(session=OuterRef("pk"), kind=kind).values("session")
        return Subquery(activity.order_by().annotate(n=Count("value", distinct=True)).values("n"))

    briefs = Receipt.objects.filter(session=OuterRef("pk"), characters__isnull=False)
    sessions = sessions.select_related("user", "handoff__revision").order_by("-started_at")
    return sessions.annotate(
        files=counted(Activity.Kind.EDIT),
        commits=counted(Activity.Kind.COMMIT),
        brief_characters=Subquery(briefs.values("characters")[:1]),
    )


def _observed(session: Session) -> Content:
    """Return what the captured activity shows. Hooks cannot see a redeploy."""
    steps = _work_of(session=session.pk)
    approach = _approach(session, steps)
    return Content(approach=approach, tests_before_ship=_was_tested(steps), failure=_failure(steps))


@compiled_query
def _work_of(session: Param) -> QuerySet[Activity]:
    return Activity.objects.filter(session=session, kind__in=Activity.WORK)


def _approach(session: Session, steps: Sequence[Activity]) -> str:
    kinds = [step.kind for step in steps]
    commits = {step.value for step in steps if step.kind == Activity.Kind.COMMIT}
    if commits:
        tags = Tag.objects.filter(commit__repository__project=session.project_id)
        on_commits = [Q(commit__sha__startswith=sha) for sha in sorted(commits)[:50]]
        if tags.filter(Q(*on_commits, _connector=Q.OR)).exists():
            return "release"
    if Activity.Kind.EDIT not in kinds:
        return ""
    before_first_run = takewhile(lambda step: step.kind != Activity.Kind.TEST, steps)
    if Activity.Kind.TEST in kinds and all(map(_edits_a_test, before_first_run)):
        return "test"
    return "batch" if len(commits) > 1 else "direct"


def _edits_a_test(step: Activity) -> bool:
    is_a_test = not {"test", "tests", "spec"}.isdisjoint(name_parts(step.value))
    return step.kind == Activity.Kind.EDIT and is_a_test


def _was_tested(steps: Sequence[Activity]) -> bool | None:
    """Say whether each commit came after a test run that did not fail, with no edit between."""
    is_tested = False
    commits = []
    for step in steps:
        if step.kind == Activity.Kind.COMMIT:
            commits.append(is_tested)
        else:
            is_tested = step.kind == Activity.Kind.TEST and step.result != "failed"
    return all(commits) if commits else None


def _failure(steps: Sequence[Activity]) -> str:
    """A fix was wrong if the tests failed on it once it was committed."""
    is_committed = False
    last = ""
    for step in steps:
        if step.kind != Activity.Kind.TEST:
            is_committed = step.kind == Activity.Kind.COMMIT
        elif (last := step.result) == "failed" and is_committed:
            return "wrong-fix"
    return "none" if last == "passed" else ""


def sessions_editing(project: Project, patterns: list[str]) -> set[UUID]:
    sessions = project.sessions.order_by("-started_at").values("pk")[:SESSIONS_SEARCHED]
    edits = Activity.objects.filter(session__in=sessions, kind=Activity.Kind.EDIT)
    newest = edits.order_by("-at").values_list("session", "value")
    rows = newest[:EDITS_SEARCHED] if patterns else []
    covered = globs.Paths(path for _, path in rows).covered_by(patterns)
    return {session for session, path in rows if path in covered}
