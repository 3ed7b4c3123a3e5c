"""Rules that are proposed in a conversation: by the user's own words, or by the agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID, uuid4

from django.db.models import Q, QuerySet

from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import Access
from hark.server.records.models import Record, Revision, Urgency
from hark.server.records.policy import Acceptance
from hark.server.records.reading.remarks import likeness_of
from hark.server.work.models import Saying, Session

MAX_READ = 50  # of one person's newest sayings
MAX_COMPARED = 200  # of the project's
MIN_LIKENESS = 0.7


@dataclass
class Sayings:
    """Where a proposal was first said, and once for each other conversation that said it again."""

    first: Saying | None = None
    again: list[Saying] = field(default_factory=list)

    def add(self, saying: Saying, *, is_a_repeat: bool) -> None:
        sessions = [known.session_id for known in [self.first, *self.again] if known]
        if not is_a_repeat:
            self.first = self.first or saying
        elif saying.session_id not in sessions:
            self.again.append(saying)


def note_saying(
    session: Session,
    revision: Revision,
    *,
    is_repeat: bool,
    is_typed: bool = False,
    pk: UUID | None = None,
    at: datetime | None = None,
) -> None:
    """Note that the conversation proposed this revision, if it is a rule's and awaits review."""
    if not (revision.record.spec.is_rule and revision.state == Acceptance.PROPOSED):
        return
    repeat_of = revision.record if is_repeat else _earlier_in_close_words(session, revision)
    session.sayings.create(
        pk=pk or uuid4(),
        project=session.project,
        user=session.user,
        revision=revision,
        repeat_of=repeat_of,
        is_typed=is_typed,
        at=at or clock.now(),
    )
    if repeat_of:
        count_repeats(repeat_of)


def _earlier_in_close_words(session: Session, revision: Revision) -> Record | None:
    """Find the proposal that a new rule says again. Two agents seldom choose the same words."""
    if revision.number > 1 or revision.supersedes_id:
        return None
    recent = Saying.objects.of_new_rules().filter(project=session.project).order_by("-at")
    earlier = [saying.revision for saying in recent.select_related("revision")[:MAX_COMPARED]]
    alike = [other for other in earlier if likeness_of(revision, other) >= MIN_LIKENESS]
    return alike[-1].record if alike else None


def count_repeats(record: Record) -> None:
    """Store how many other conversations have proposed it again, which moves it up the queue."""
    sayings = sayings_about([record])[record.pk]
    if count := len(sayings.again):
        pending = record.revisions.pending()
        pending.update(times_repeated=count)
        pending.filter(urgency=Urgency.RULE).update(urgency=Urgency.FIRST)


def sayings_about(records: Sequence[Record]) -> dict[UUID, Sayings]:
    """Return, by the ids of rules, where their pending proposals were said."""
    found = {record.pk: Sayings() for record in records}
    revisions = Revision.objects.filter(record__in=records)
    sayings = Saying.objects.filter(Q(revision__in=revisions) | Q(repeat_of__in=records))
    sayings = sayings.select_related("project", "session__user", "revision__record__project")
    for saying in sayings.order_by("at"):
        for record in records:
            is_since_in_force = not record.was_approved or saying.revision_id == record.pending_id
            if is_since_in_force and record.pk in (saying.repeat_of_id, saying.revision.record_id):
                found[record.pk].add(saying, is_a_repeat=saying.repeat_of_id == record.pk)
    return found


def attach_sayings(revisions: Sequence[Revision]) -> None:
    """Give each proposed rule what its card says of conversations."""
    pending = [revision for revision in revisions if revision.state == Acceptance.PROPOSED]
    rules = [revision for revision in pending if revision.record.spec.is_rule]
    sayings = sayings_about([revision.record for revision in rules]) if rules else {}
    for revision in rules:
        revision.said = sayings[revision.record_id]


def own_new_rules(access: Access) -> list[Saying]:
    """Return the new rules that the person's conversations proposed, and that await review."""
    project, actor = access.project, access.actor
    if actor.service or not project.shows_unreviewed:
        return []
    sayings = _newest(project=project.pk, user=actor.user.pk)
    if actor.only_project:  # of the workspace's rules, its token reaches only those in force
        return [saying for saying in sayings if saying.revision.project_id == project.pk]
    return sayings


@compiled_query
def _newest(project: Param, user: Param) -> QuerySet[Saying]:
    sayings = Saying.objects.of_new_rules().filter(project=project, user=user)
    sayings = sayings.filter(session__first_user="")  # not a service's, nor one from an archive
    return sayings.select_related("revision__record").order_by("-at")[:MAX_READ]
