"""What a feature's page shows besides its text: its steps, sessions, commits and rules."""

from itertools import compress
from typing import NamedTuple

from django.db.models import Q

from hark.common import limits
from hark.common.text import globs
from hark.server.records.kinds import RULES
from hark.server.records.models import Applicability, Record
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of, repositories_of
from hark.server.repos.activity import commits_touching
from hark.server.repos.models import Commit
from hark.server.work.models import Session
from hark.server.work.plan.features import Progress, with_progress
from hark.server.work.sessions.log import sessions_editing

SHOWN = 20


class Surroundings(NamedTuple):
    progress: Progress
    steps: list[Record]
    sessions: list[Session]
    commits: list[Commit]
    rules: list[Record]


def surroundings_of(feature: Record) -> Surroundings:
    project = feature.project
    scope = feature.revision.scope_paths
    [(_, progress)] = with_progress(project, [feature])
    steps = project.records.filter(feature=feature.number).with_revisions()
    steps = steps.filter(Q(done=True) | Q(applicability=Applicability.CURRENT))
    steps = steps.exclude(acceptance=Acceptance.REJECTED).order_by("number")

    own = Q(record=feature) | Q(record__feature=feature.number)
    said_so = Q(record__kind="handoff", features_touched__icontains=f'"{feature.ref}"')
    wrote = project.revisions.filter(own | said_so).values("session_id")
    sessions = project.sessions.filter(Q(pk__in=wrote) | Q(pk__in=sessions_editing(project, scope)))

    reach = reach_of(project, next(iter(feature.repos or []), None))
    scoped = (
        Record.objects.whole()
        .in_force()
        .reaching(reach)
        .filter(kind__in=RULES)
        .exclude(revision__scope_paths=[])
    )
    rules = list(scoped.order_by("-pinned", "-changed_position")) if scope else []
    overlaps = globs.overlapping([each.revision.scope_paths for each in rules], scope)
    return Surroundings(
        progress,
        list(steps[: limits.LIST_ITEMS * 2]),
        list(sessions.select_related("user", "handoff__revision").order_by("-started_at")[:SHOWN]),
        commits_touching(
            repositories_of(project, feature.revision.content), scope, since=limits.EARLIEST
        )[:SHOWN]
        if scope
        else [],
        list(compress(rules, overlaps))[:SHOWN],
    )
