"""How far a new project has come towards an agent that is told its first rule."""

from dataclasses import dataclass

from django.db.models import Q

from hark.server.accounts.models import User
from hark.server.projects.models import Project
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Record
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.work.models import Session, Told

SESSIONS_SEARCHED = 200


@dataclass(frozen=True)
class FirstSteps:
    is_connected: bool
    is_linked: bool  # and has not failed at its first reading
    rule: Record | None  # one that was accepted, or else one that awaits review
    told_to: Session | None

    @property
    def has_a_rule(self) -> bool:
        return bool(self.rule and self.rule.was_approved)

    @property
    def done(self) -> int:
        return sum([self.is_connected, self.is_linked, self.has_a_rule, bool(self.told_to)])

    @property
    def are_finished(self) -> bool:
        return self.done == 4


def first_steps(project: Project, user: User) -> FirstSteps:
    projects = reach_of(project).projects
    rules = Record.objects.filter(project__in=projects, kind__in=BRIEFED_RULES)
    rules = rules.select_related("revision", "project")
    accepted = rules.filter(acceptance=Acceptance.ACCEPTED)[:1]
    rule = next(iter(accepted or rules.open()[:1]), None)

    # Any rule counts. A long run of sessions that heard none is searched only at its two ends.
    sessions = project.sessions.order_by("started_at").values("pk")
    told = Told.objects.filter(revision__state=Acceptance.ACCEPTED, record__kind__in=BRIEFED_RULES)
    told = told.order_by().select_related("receipt__session")
    ends = (sessions.reverse(), sessions)
    tellings = (
        telling
        for end in ends
        for telling in told.filter(receipt__session__in=end[:SESSIONS_SEARCHED])[:1]
    )
    telling = next(tellings, None) if accepted else None

    linked = project.repositories.exclude(location="")
    used_tokens = user.tokens.exclude(last_used_at=None)
    return FirstSteps(
        is_connected=sessions.exists() or user.grants.exists() or used_tokens.exists(),
        is_linked=linked.filter(Q(sync_error="") | Q(refs__isnull=False)).exists(),
        rule=rule,
        told_to=telling.receipt.session if telling else None,
    )
