"""Since you last looked: what needs a person, and then what has happened. Also the daily digest."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from hark.server.accounts.actor import Actor
from hark.server.core import clock
from hark.server.notices.happenings import Effect, effects, happenings
from hark.server.notices.models import LastLook
from hark.server.notices.needs import what_needs
from hark.server.notices.sections import Section
from hark.server.projects.access import find_memory, list_with_workspace_rules
from hark.server.projects.models import Project, State

ONE_VISIT = timedelta(minutes=30)  # within which a reload shows the same
FIRST_VISIT_SPAN = timedelta(days=14)


class Summary(NamedTuple):
    at: datetime
    since: datetime | None
    needs: list[Section]
    effects: list[Effect]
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
    looks = {
        project.pk: LastLook(project=project, since=max(now - FIRST_VISIT_SPAN, project.created_at))
        for project in projects
    }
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
        return Summary(at, None, [], [], [])
    since = {last.project_id: last.since for last in looks}
    needs = [section for section in what_needs(actor, projects) if section.lines]
    of_rules = effects(since)
    sections = [*(effect.section for effect in of_rules), *happenings(since)]
    happened = [section for section in sections if section.lines]
    return Summary(at, min(since.values()), needs, of_rules, happened)
