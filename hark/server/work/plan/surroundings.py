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
from hark.server.work.plan.features import Progress, progress_of_features
from hark.server.work.plan.steps import left_open
from hark.server.work.sessions.log import sessions_editing

MAX_SHOWN = 20


class Surroundings(NamedTuple):
    progress: Progress
    status: str
    left_open: list[Record]  # its open steps, if it has shipped or left the plan
    steps: list[Record]
    sessions: list[Session]
    commits: list[Commit]
    rules: list[Record]


def surroundings_of(feature: Record) -> Surroundings:
    project = feature.project
    scope = feature.revision.scope_paths
    steps = project.records.filter(feature=feature.number).with_revisions()
    steps = steps.filter(Q(done=True) | Q(applicability=Applicability.CURRENT))
    steps = steps.exclude(acceptance=Acceptance.REJECTED).in_plan_order()

    in_feature = Q(record=feature) | Q(record__feature=feature.number)
    names_it = Q(record__kind="handoff", features_touched__icontains=f'"{feature.ref}"')
    wrote = project.revisions.filter(in_feature | names_it).values("session_id")
    sessions = project.sessions.filter(Q(pk__in=wrote) | Q(pk__in=sessions_editing(project, scope)))
    sessions = sessions.select_related("user", "handoff__revision").order_by("-started_at")

    repos = repositories_of(project, feature.revision.content)
    progress = progress_of_features(project).get(feature.number, Progress())
    still_open = left_open(project).filter(feature=feature.number)
    return Surroundings(
        progress=progress,
        status=progress.status_of(feature),
        left_open=list(still_open.with_revisions().in_plan_order()[: limits.LIST_ITEMS]),
        steps=list(steps[: limits.LIST_ITEMS * 2]),
        sessions=list(sessions[:MAX_SHOWN]),
        commits=commits_touching(repos, scope, since=limits.EARLIEST)[:MAX_SHOWN] if scope else [],
        rules=_rules_covering(feature)[:MAX_SHOWN] if scope else [],
    )


def _rules_covering(feature: Record) -> list[Record]:
    reach = reach_of(feature.project, feature.repos[0] if feature.repos else None)
    rules = Record.objects.whole().in_force().reaching(reach).filter(kind__in=RULES)
    rules = rules.exclude(revision__scope_paths=[]).order_by("-pinned", "-changed_position")
    scopes = [rule.revision.scope_paths for rule in rules]
    return list(compress(rules, globs.overlapping(scopes, feature.revision.scope_paths)))
